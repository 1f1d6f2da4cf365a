"""From a spec and its clusters' weights to the mixture that its rows are drawn from."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from itertools import takewhile
from typing import TYPE_CHECKING

import numpy as np
from numpy.random import Generator

from dpgen.arrays import Floats, Ints
from dpgen.errors import SpecError
from dpgen.generation.streams import Stream, stream
from dpgen.model.components import Components
from dpgen.model.mixture import Mixture
from dpgen.model.seating import seat

if TYPE_CHECKING:
    from dpgen.generation.options import Option
    from dpgen.generation.spec import Spec

PILOT_ROWS = 1024
COARSEST_ROUNDING = 0.01
"""The largest step between floating-point numbers, as a share of the clusters' extent in a column."""


class Drawing:
    """The drawing of one spec's mixture, and all that an option may use in it."""

    def __init__(self, spec: "Spec") -> None:
        self.spec = spec
        self._dim = spec.dim - sum(option.taken_columns(spec.dim) for option in spec.options)
        self._factors: dict[str, float] = {}
        self._pilots: dict[str, tuple[Floats, Floats]] = {}

    def rng(self, purpose: int) -> Generator:
        """A stream from its start."""
        return stream(self.spec.seed, purpose)

    @cached_property
    def numbers_per_cluster(self) -> int:
        """What one cluster adds to the table. Drawing none also lets the base and shape refuse a dim."""
        spec, rng = self.spec, self.rng(Stream.PILOT)
        own = spec.shape.clusters(rng, spec.base.draw(rng, 0, self._dim)).numbers_each
        return max(own, 1) + sum(option.numbers_per_cluster(spec) for option in spec.options)

    def given_components(self, count: int) -> Ints:
        """Which of a given mixture's components each cluster is."""
        assert self.spec.mixture
        return self.spec.mixture.order(self.rng(Stream.STICKS), self.spec.value("outliers"))[:count]

    def mixture(self, weights: Floats, before: "Option | None" = None) -> Mixture:
        """With all the options, or with those that come before one."""
        spec, count = self.spec, len(weights)
        if spec.mixture:
            components = spec.mixture.components(self.given_components(count))
        else:
            components = spec.base.draw(self.rng(Stream.COMPONENTS), count, self._dim)
        if spec.shape.continuous:
            _check_precision(components, given=bool(spec.mixture))
        mixture = Mixture(weights, spec.shape.clusters(self.rng(Stream.SHAPES), components))
        if spec.mixture:
            mixture = spec.mixture.completed(mixture, self.given_components(count))
        for option in takewhile(lambda option: option is not before, spec.options):
            mixture = option.apply(mixture, self)
        return mixture

    def widen(self, option: "Option", mixture: Mixture, factor: Callable[[], float]) -> Mixture:
        """By a factor that is worked out once, for the dataset's own clusters, and then holds for pilots too."""
        if option.name not in self._factors:
            self._factors[option.name] = factor()
        return mixture.scaled(self._factors[option.name])

    @property
    def spread_scale(self) -> float:
        """The factor by which the clusters have been widened so far."""
        return math.prod(self._factors.values(), start=1.0)

    def pilot(self, option: "Option") -> tuple[Floats, Floats]:
        """Continuous rows as they reach an option, and the mean of each one's subcluster before any transform.

        They are new rows of the clusters that the dataset's first rows open, so what they size does not depend on n.
        """
        if option.name not in self._pilots:
            spec, rng = self.spec, self.rng(Stream.PILOT)
            opened = seat(spec.prior, PILOT_ROWS, self.rng(Stream.STICKS), PILOT_ROWS, spec.value("outliers")).weights
            weights = opened[: min(64, self._pilot_clusters)] if len(opened) else np.ones(1)
            mixture = replace(self.mixture(weights, option), outlier_share=0.0, outliers=None, discrete=None)
            size = max(32, min(PILOT_ROWS, 2**22 // spec.columns))
            labels = np.searchsorted(np.cumsum(weights)[:-1], (np.arange(size) + 0.5) / size * weights.sum())
            rows = np.empty((size, mixture.dim))
            own = mixture.sample(lambda part: rng, labels, range(size), rows)
            self._pilots[option.name] = rows, mixture.clusters.means[own]
        return self._pilots[option.name]

    @property
    def _pilot_clusters(self) -> int:
        return min(256, max(8, 2**23 // self.numbers_per_cluster))

    def typical_rows(self, option: "Option") -> Floats:
        """Rows from fresh clusters of the base, or the pilot where the shape makes those unlike the dataset's own."""
        spec, rng, count = self.spec, self.rng(Stream.PILOT), self._pilot_clusters
        if not spec.shape.independent:
            return self.pilot(option)[0]
        clusters = spec.shape.clusters(rng, spec.base.draw(rng, count, self._dim))
        count, dim = clusters.means.shape
        rows = np.empty((max(count, min(1024, 2**22 // spec.dim)), dim))
        clusters.scaled(self.spread_scale).sample(rng, np.arange(len(rows)) % count, range(len(rows)), rows)
        return rows


def _check_precision(components: Components, given: bool) -> None:
    """Refuse clusters that lie so far from 0 that rounding would merge them."""
    means = components.means
    distances, sizes = np.ptp(means, axis=0), abs(means).max(axis=0)
    lost = np.spacing(sizes) > COARSEST_ROUNDING * np.maximum(distances, components.sds.max(axis=0))
    if given and not lost.all():
        lost &= distances > 0  # a given mixture may have constant columns
    if lost.any():
        raise SpecError(
            f"the clusters lie at {sizes[lost].max():.3g}, too far from 0 for their spread: rounding would destroy "
            f"them. Bring {'mixture.means' if given else 'base.mu0'} nearer to 0, or widen the clusters"
        )
