"""Fitted clusters, each one Gaussian or several, as they meet rows in the user's units."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from dpgen.arrays import Floats, Ints
from dpgen.inference.gaussians import Gaussians, Weighed
from dpgen.inference.units import Units

NEGLIGIBLE = 40.0
"""A term smaller than the largest by this much, in logs, is lost to rounding."""


@dataclass(frozen=True, eq=False)
class Clusters:
    units: Units
    gaussians: Gaussians
    owner: Ints
    """The cluster of each Gaussian."""

    @property
    def count(self) -> int:
        return int(self.owner.max()) + 1

    def ranked(self, labels: Ints) -> tuple["Clusters", Ints]:
        """Numbered from the most rows down, without those that have none; and the labels to match."""
        sizes = np.bincount(labels, minlength=self.count)
        ranks = np.argsort(np.argsort(-sizes, kind="stable"))
        kept = np.argsort(ranks[self.owner], kind="stable")[: np.count_nonzero(sizes[self.owner])]
        return Clusters(self.units, self.gaussians.take(kept), ranks[self.owner[kept]]), ranks[labels]

    def label(self, X: Floats, threads: int) -> Ints:
        if self.count == len(self.owner):
            return self._scan(X, 0.0, threads, lambda weighed: self.owner[weighed.labels])
        return self._scan(X, NEGLIGIBLE / 2, threads, lambda weighed: weighed.probabilities(self.owner).argmax(axis=1))

    def probabilities(self, X: Floats, threads: int) -> Floats:
        return self._scan(X, NEGLIGIBLE, threads, lambda weighed: weighed.probabilities(self.owner))

    def log_densities(self, X: Floats, threads: int) -> Floats:
        log_volume = self.gaussians.prior.log_volume + np.log(self.units.scales).sum()
        return self._scan(X, NEGLIGIBLE, threads, lambda weighed: weighed.log_densities - log_volume)

    def _scan(self, X: Floats, slack: float, threads: int, use: Callable[[Weighed], Any]) -> Any:
        parts = self.gaussians.scan(X, self.units, slack, threads, lambda _, weighed: use(weighed))
        return np.concatenate(list(parts))

    def pooled(self, weights: Floats, means: Floats, covariances: Floats) -> tuple[Floats, Floats, Floats]:
        """Each cluster's weight, mean and covariance, from its Gaussians'. Further Gaussians stay alone."""
        owner = np.append(self.owner, self.count + np.arange(len(weights) - len(self.owner)))
        totals = np.bincount(owner, weights).astype(float)
        parts = weights / totals[owner]
        centres, spreads = np.zeros((len(totals), *means.shape[1:])), np.zeros((len(totals), *covariances.shape[1:]))
        np.add.at(centres, owner, parts[:, None] * means)
        for k, part, offset, covariance in zip(owner, parts, means - centres[owner], covariances, strict=True):
            spreads[k] += part * (covariance + np.outer(offset, offset))
        return totals, centres, spreads
