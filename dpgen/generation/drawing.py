"""From a spec and its clusters' weights to the mixture that its rows are drawn from."""

from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from numpy.random import Generator

from dpgen.arrays import Floats, Ints
from dpgen.errors import SpecError
from dpgen.generation.streams import Stream, stream
from dpgen.model.components import Components
from dpgen.model.mixture import Mixture

if TYPE_CHECKING:
    from dpgen.generation.spec import Spec

COARSEST_ROUNDING = 0.01
"""The largest step between floating-point numbers, as a share of the clusters' extent in a column."""


class Drawing:
    """The drawing of one spec's mixture, and all that an option may use in it."""

    def __init__(self, spec: "Spec") -> None:
        self.spec = spec
        self.spread_scale = 1.0
        """The factor by which the clusters have been widened."""

    def rng(self, purpose: int) -> Generator:
        """A stream from its start."""
        return stream(self.spec.seed, purpose)

    @cached_property
    def numbers_per_cluster(self) -> int:
        """What one cluster adds to the table. Drawing none also lets the base and shape refuse a dim."""
        spec, rng = self.spec, self.rng(Stream.PILOT)
        own = spec.shape.clusters(rng, spec.base.draw(rng, 0, spec.dim)).numbers_each
        return own + sum(option.numbers_per_cluster(spec) for option in spec.options)

    def given_components(self, count: int) -> Ints:
        """Which of a given mixture's components each cluster is."""
        assert self.spec.mixture
        return self.spec.mixture.order(self.rng(Stream.STICKS))[:count]

    def mixture(self, weights: Floats) -> Mixture:
        spec = self.spec
        mixture = Mixture(weights, spec.shape.clusters(self.rng(Stream.SHAPES), self._components(len(weights))))
        for option in spec.options:
            mixture = option.apply(mixture, self)
        return mixture

    def _components(self, count: int) -> Components:
        spec = self.spec
        components: Components
        if spec.mixture:
            components = spec.mixture.components(self.given_components(count))
        else:
            components = spec.base.draw(self.rng(Stream.COMPONENTS), count, spec.dim)
        if spec.shape.continuous:
            _check_precision(components, given=bool(spec.mixture))
        return components

    def widen(self, mixture: Mixture, by: float) -> Mixture:
        self.spread_scale *= by
        return replace(mixture, clusters=mixture.clusters.scaled(by))

    def base_rows(self) -> Floats:
        """Rows from fresh clusters of the base. What is sized by them never depends on the data."""
        spec, rng = self.spec, self.rng(Stream.PILOT)
        count = min(256, max(8, 2**23 // self.numbers_per_cluster))
        clusters = spec.shape.clusters(rng, spec.base.draw(rng, count, spec.dim)).scaled(self.spread_scale)
        rows = np.empty((max(count, min(1024, 2**22 // spec.dim)), spec.dim))
        clusters.sample(rng, np.arange(len(rows)) % count, range(len(rows)), rows)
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
