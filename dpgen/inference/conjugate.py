"""The Normal-inverse-Wishart prior, and a partition of rows under it."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.random import Generator
from scipy.special import betainc, chdtr, gammaln

from dpgen.arrays import Floats, Ints
from dpgen.inference import kernels
from dpgen.inference.indexing import group, nearest

NO_TARGETS = np.empty(0, dtype=np.int64)
MAX_CANDIDATES = 256
"""With more components than this, the search offers a row only those near its own."""
NEAR_CANDIDATES = 24


@dataclass(frozen=True, eq=False)
class ConjugatePrior:
    """Sigma ~ InvWishart(nu, nu covariance) and mu ~ N(mean, Sigma / kappa), in a DP of concentration alpha.

    With ``nu`` infinite, every component has the same covariance.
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
    """Whitened rows Z in components, with each component's posterior kept up to date. Labels may have gaps."""

    def __init__(self, Z: Floats, labels: Ints, prior: ConjugatePrior) -> None:
        n = len(Z)
        self.Z, self.labels, self.prior = Z, labels.astype(np.int64), prior
        self.choices = kernels.Choices(np.full(n, -1), *np.zeros((3, n)))
        counts = np.arange(n + 1)
        tables = prior.log_heights(counts), np.log(np.maximum(counts, 1))
        self.slots = kernels.Slots(*self._empty(int(labels.max()) + 4), *tables, float(prior.kappa), float(prior.nu))
        self._add(self.slots, np.arange(n), self.labels)

    def regrouped(self, labels: Ints, rows: Ints | slice = slice(None)) -> Self:
        """Another partition of these rows, or of some of them."""
        return type(self)(self.Z[rows], labels, self.prior)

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

    def log_score_with(self, slot: int, rows: Ints) -> float:
        """What a slot's term would be if it took in these rows of other slots."""
        trial = self._with([field[slot : slot + 1].copy() for field in self.slots[:5]])
        self._add(trial, rows, np.zeros(len(rows), dtype=np.int64))
        return float(self._log_score(trial.counts[0], trial.log_evidences[0]))

    def sweep(self, rows: Ints, rng: Generator, slack: float = math.inf) -> None:
        """A Gibbs step for each of ``rows``. A finite ``slack`` skips the unlikely components, and is not exact."""
        while len(rows):
            many = slack < math.inf and len(self.used) > MAX_CANDIDATES
            candidates = self._near_components if many else np.arange(len(self.slots.counts))[None]
            rows = rows[self._sweep(rows, rng, candidates, NO_TARGETS, math.log(self.prior.alpha), slack) :]
            if len(rows):
                more = self._empty(4 + len(self.slots.counts) // 4)
                self.slots = self._with([np.concatenate(pair) for pair in zip(self.slots[:5], more, strict=True)])

    def restricted_sweep(self, rows: Ints, rng: Generator, targets: Ints = NO_TARGETS) -> float:
        """Gibbs steps between slots 2k and 2k + 1 alone. Returns the log probability of all rows' last choices.

        If there are ``targets``, the rows take those labels.
        """
        pairs = (self.labels[:, None] & ~1) + np.arange(2)
        self._sweep(rows, rng, pairs, targets, -math.inf, math.inf)
        return float(self.choices.log_probabilities.sum())

    def distance_quantiles(self, rows: Ints) -> Floats:
        """For rows of one slot: the chance that a row lies nearer than each, given the others. Uniform in theory."""
        slots, slot, dim = self.slots, self.labels[rows[0]], self.Z.shape[1]
        offsets, count = self.Z[rows] - slots.means[slot], slots.counts[slot]
        if not self.prior.shared:
            offsets = offsets @ slots.roots[slot].T
        squares = (offsets**2).sum(axis=1) * (slots.kappa + count) / (slots.kappa + count - 1)
        if self.prior.shared:
            return chdtr(dim, squares)
        return betainc(dim / 2, (slots.nu + count - dim) / 2, np.minimum(squares / slots.nu, 1))

    def _sweep(
        self, rows: Ints, rng: Generator, candidates: Ints, targets: Ints, log_alpha: float, slack: float
    ) -> int:
        uniforms = rng.random(len(rows))
        done = kernels.sweep(
            self.slots, self.Z, self.labels, rows, candidates, uniforms, targets, log_alpha, slack, self.choices
        )
        # No entry of a root exceeds 1, unless rounding has: a row that dwarfed its component's scatter has left it.
        if not abs(self.slots.roots).max(initial=0) < 1.001:
            self.slots = self._with([*self._empty(len(self.slots.counts))])
            self._add(self.slots, np.arange(len(self.Z)), self.labels)
        return done

    @cached_property
    def _near_components(self) -> Ints:
        """For each row, its component and those nearest to that."""
        used = self.used
        near = used[nearest(self.slots.means[used], NEAR_CANDIDATES)[1]]
        return np.column_stack([self.labels, near[np.searchsorted(used, self.labels)]])

    def _add(self, slots: kernels.Slots, rows: Ints, labels: Ints) -> None:
        kernels.move(slots, self.Z, rows, labels, 1, np.empty((2, self.Z.shape[1])))

    def _log_score(self, counts: Ints, log_evidences: Floats) -> Floats:
        return log_evidences + math.log(self.prior.alpha) + gammaln(counts)

    def _empty(self, count: int) -> tuple[Ints, Floats, Floats, Floats, Floats]:
        dim = self.Z.shape[1]
        roots = np.eye(0 if self.prior.shared else dim)[None].repeat(count, axis=0)
        return np.zeros(count, dtype=np.int64), np.zeros((count, dim)), roots, np.zeros(count), np.zeros(count)

    def _with(self, arrays: list[Any]) -> kernels.Slots:
        arrays += self.slots[5:]
        return kernels.Slots(*arrays)
