"""The fitted mixture of mixtures, as it meets rows in the user's columns."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.random import Generator

from dpgen.arrays import Floats, Ints
from dpgen.inference.components import Assignment, Components
from dpgen.inference.coordinates import Coordinates

NEGLIGIBLE = 40.0
"""A term smaller than the largest by this much, in logs, is lost to rounding."""


@dataclass(frozen=True, eq=False)
class FittedMixture:
    coordinates: Coordinates
    components: Components
    owner: Ints
    """The cluster of each component."""

    @property
    def count(self) -> int:
        return int(self.owner.max()) + 1

    def ranked(self, X: Floats, weights: Floats | None, threads: int) -> tuple["FittedMixture", Ints]:
        """With the clusters numbered from the most rows of X down, without those that have none; and the labels."""
        labels = self.labels(X, threads)
        sizes = np.bincount(labels, weights, self.count)
        ranks, kept = np.argsort(np.argsort(-sizes, kind="stable")), np.flatnonzero(sizes[self.owner])
        kept = kept[np.argsort(ranks[self.owner[kept]], kind="stable")]
        mixture = FittedMixture(self.coordinates, self.components.take(kept), ranks[self.owner[kept]])
        return (mixture, ranks[labels]) if sizes[labels].all() else mixture.ranked(X, weights, threads)

    def reweighted(self, totals: Floats | Ints) -> "FittedMixture":
        """With the clusters' weights in proportion to ``totals``."""
        sizes = self.components.sizes
        factors = totals / totals.sum() / np.bincount(self.owner, self.components.weights)
        return replace(self, components=replace(self.components, sizes=sizes * factors[self.owner]))

    def labels(self, X: Floats, threads: int) -> Ints:
        if self.count == len(self.owner):
            return self._scan(X, 0.0, threads, lambda _, assignment: self.owner[assignment.labels])
        return self._scan(X, NEGLIGIBLE / 2, threads, lambda _, assignment: self._summed(assignment).argmax(axis=1))

    def probabilities(self, X: Floats, threads: int) -> Floats:
        return self._scan(X, NEGLIGIBLE, threads, lambda _, assignment: self._summed(assignment))

    def log_densities(self, X: Floats, threads: int) -> Floats:
        def whole(block: slice, assignment: Assignment) -> Floats:
            return assignment.log_densities + self.coordinates.log_densities_outside(X[block])

        return self._scan(X, NEGLIGIBLE, threads, whole) - self.components.prior.log_volume

    def sample(self, n: int, rng: Generator) -> tuple[Floats, Ints]:
        prior, picks = self.components.prior, rng.choice(len(self.owner), n, p=self.components.weights)
        Y = prior.mean + self.components.draw(picks, rng) @ prior.factor.T
        noise = rng.standard_normal((n, len(self.coordinates.free))) @ self.coordinates.noise_loadings()
        return self.coordinates.means(Y) + noise, self.owner[picks]

    def pooled(self, weights: Floats, means: Floats, covariances: Floats) -> tuple[Floats, Floats, Floats]:
        """Each cluster's weight, mean and covariance, from its components'. Further components stay alone."""
        owner = np.append(self.owner, self.count + np.arange(len(weights) - len(self.owner)))
        totals = np.bincount(owner, weights).astype(float)
        parts = weights / totals[owner]
        centres, spreads = np.zeros((len(totals), *means.shape[1:])), np.zeros((len(totals), *covariances.shape[1:]))
        np.add.at(centres, owner, parts[:, None] * means)
        for k, part, offset, covariance in zip(owner, parts, means - centres[owner], covariances, strict=True):
            spreads[k] += part * (covariance + np.outer(offset, offset))
        return totals, centres, spreads

    def _scan(self, X: Floats, slack: float, threads: int, use: Callable[[slice, Assignment], Any]) -> Any:
        return np.concatenate(list(self.components.scan(X, self.coordinates, slack, threads, use)))

    def _summed(self, assignment: Assignment) -> Floats:
        """(n, clusters) the responsibilities of each cluster's components."""
        n, (rows, components, shares) = len(assignment.labels), assignment.responsibilities
        totals = np.bincount(rows * self.count + self.owner[components], shares, n * self.count)
        return totals.astype(float, copy=False).reshape(n, self.count)
