"""The Normal-inverse-Wishart prior, and a partition of rows under it."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.random import Generator
from scipy.special import gammaln

from dpgen.arrays import Floats, Ints
from dpgen.inference import kernels
from dpgen.inference.indexing import group

NO_TARGETS = np.empty(0, dtype=np.int64)


@dataclass(frozen=True, eq=False)
class Prior:
    """Sigma ~ InvWishart(nu, nu covariance) and mu ~ N(mean, Sigma / kappa), in a DP of concentration alpha.

    With ``nu`` infinite, every cluster has the same covariance.
    """

    mean: Floats  # (dim,)
    covariance: Floats  # (dim, dim)
    kappa: float
    nu: float
    alpha: float

    @property
    def shared(self) -> bool:
        return math.isinf(self.nu)

    @cached_property
    def factor(self) -> Floats:
        return np.asarray(np.linalg.cholesky(self.covariance), dtype=float)

    @cached_property
    def log_volume(self) -> float:
        """What whitening adds to a log density."""
        return float(np.log(np.diag(self.factor)).sum())

    @cached_property
    def whitener(self) -> Floats:
        return np.asarray(np.linalg.inv(self.factor.T), dtype=float)

    def whiten(self, X: Floats) -> Floats:
        """Rows in the coordinates where ``mean`` is 0 and ``covariance`` is I."""
        return (X - self.mean) @ self.whitener

    def log_heights(self, counts: Ints) -> Floats:
        """In those coordinates, the peak of the predictive density after so many rows with no scatter."""
        dim, kappa = len(self.mean), self.kappa + counts
        gaussian = dim / 2 * np.log(kappa / (kappa + 1) / (2 * math.pi))
        if self.shared:
            return gaussian
        half = (self.nu + counts + 1) / 2
        return gaussian + gammaln(half) - gammaln(half - dim / 2) - dim / 2 * math.log(self.nu / 2)


class Partition:
    """Whitened rows Z in clusters, with each cluster's posterior kept up to date. Labels may have gaps."""

    def __init__(self, Z: Floats, labels: Ints, prior: Prior) -> None:
        n, dim = Z.shape
        self.Z, self.labels, self.prior = Z, labels.astype(np.int64), prior
        self.rivals = np.full(n, -1)
        self.doubts, self.log_chances, self.log_densities = np.zeros((3, n))
        counts = np.arange(n + 1)
        tables = prior.log_heights(counts), np.log(np.maximum(counts, 1))
        self.slots = kernels.Slots(
            *self._empty(int(labels.max()) + 4), *tables, float(prior.kappa), float(prior.nu), np.empty((3, dim))
        )
        kernels.seat(self.slots, Z, counts[:n], self.labels)

    def _empty(self, count: int) -> tuple[Ints, Floats, Floats, Floats, Floats]:
        dim = self.Z.shape[1]
        roots = np.eye(0 if self.prior.shared else dim)[None].repeat(count, axis=0)
        return np.zeros(count, dtype=np.int64), np.zeros((count, dim)), roots, np.zeros(count), np.zeros(count)

    def _grow(self) -> None:
        more = self._empty(4 + len(self.slots.counts) // 4)
        self.slots = self._with([np.concatenate(pair) for pair in zip(self.slots[:5], more, strict=True)])

    def _with(self, arrays: list[Any]) -> kernels.Slots:
        arrays += self.slots[5:]
        return kernels.Slots(*arrays)

    @property
    def used(self) -> Ints:
        return np.flatnonzero(self.slots.counts)

    def members(self) -> list[Ints]:
        """The rows of each slot."""
        return group(self.labels, len(self.slots.counts))

    def log_scores(self) -> Floats:
        """Each slot's term in the log of p(rows, partition); 0 for an empty one."""
        counts = self.slots.counts
        return self._log_score(np.maximum(counts, 1), self.slots.log_evidences) * (counts > 0)

    def _log_score(self, counts: Ints, log_evidences: Floats) -> Floats:
        return log_evidences + math.log(self.prior.alpha) + gammaln(counts)

    def log_score_with(self, slot: int, rows: Ints) -> float:
        """What a slot's term would be if it took in these rows of other slots."""
        trial = self._with([field[slot : slot + 1].copy() for field in self.slots[:5]])
        kernels.seat(trial, self.Z, rows, np.zeros(len(rows), dtype=np.int64))
        return float(self._log_score(trial.counts[0], trial.log_evidences[0]))

    def sweep(
        self, rows: Ints, rng: Generator, slack: float = math.inf, twins: bool = False, targets: Ints = NO_TARGETS
    ) -> None:
        """A Gibbs step for each of ``rows``; see ``kernels.sweep``."""
        log_alpha = -math.inf if twins else math.log(self.prior.alpha)
        records = self.rivals, self.doubts, self.log_chances, self.log_densities
        while len(rows):
            work = np.empty(len(self.slots.counts), dtype=np.int64), np.empty(len(self.slots.counts))
            draws = rng.random(len(rows))
            done = kernels.sweep(
                self.slots, self.Z, self.labels, rows, draws, targets, log_alpha, slack, *records, *work
            )
            if len(rows := rows[done:]):
                self._grow()
        # No entry of a root exceeds 1, unless rounding has: a row that dwarfed its cluster's scatter has left it.
        if not abs(self.slots.roots).max(initial=0) < 1.001:
            self.slots = self._with([*self._empty(len(self.slots.counts))])
            kernels.seat(self.slots, self.Z, np.arange(len(self.Z)), self.labels)
