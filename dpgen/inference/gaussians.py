"""A finite mixture of Gaussians: what a fit ends with, and what labels every row."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, TypeVar

import numpy as np
from scipy.special import chdtri, fdtri

from dpgen.arrays import Floats, Ints
from dpgen.errors import SpecError
from dpgen.inference import kernels
from dpgen.inference.conjugate import Prior
from dpgen.inference.indexing import group
from dpgen.inference.units import Units
from dpgen.machine import threaded

Made = TypeVar("Made")

BLOCK = 2**17
"""Rows times (clusters + columns) in a block, which then stays in the processor's cache."""
BLOCKS_IN_RUN = 4


class Shares(NamedTuple):
    """Row ``rows[j]`` belongs to cluster ``clusters[j]`` by ``amounts[j]``."""

    rows: Ints
    clusters: Ints
    amounts: Floats


class Weighed(NamedTuple):
    labels: Ints
    distances: Floats
    """Squared, from the row's cluster."""
    log_densities: Floats
    shares: Shares

    def probabilities(self, owner: Ints) -> Floats:
        """(n, clusters), where Gaussian k is part of cluster ``owner[k]``."""
        n, count = len(self.labels), int(owner.max()) + 1
        cells = self.shares.rows * count + owner[self.shares.clusters]
        return np.bincount(cells, self.shares.amounts, n * count).astype(float, copy=False).reshape(n, count)


@dataclass(frozen=True, eq=False)
class Gaussians:
    """Each cluster's posterior, in the prior's whitened coordinates.

    A cluster predicts a Student's t. Its Gaussian has that law's centre and scale matrix.
    """

    prior: Prior
    sizes: Floats  # (K,) rows in the whole dataset
    counts: Floats  # (K,) rows that the estimates rest on
    means: Floats  # (K, dim)
    scatters: Floats  # (K, dim, dim) the posterior's, over its degrees of freedom; no rows if shared

    @classmethod
    def fit(cls, Z: Floats, shares: Shares, prior: Prior, stands_for: Floats | None = None) -> "Gaussians":
        """From whitened rows, each of which may stand for several. A cluster with no share is left out."""
        amounts = shares.amounts if stands_for is None else shares.amounts * stands_for[shares.rows]
        groups = [part for part in group(shares.clusters, shares.clusters.max() + 1) if amounts[part].sum() > 1e-9]
        dim = 0 if prior.shared else Z.shape[1]
        sizes, counts = np.empty((2, len(groups)))
        means, scatters = np.empty((len(groups), Z.shape[1])), np.empty((len(groups), dim, dim))
        for k, entries in enumerate(groups):
            weights, rows = amounts[entries], Z.take(shares.rows[entries], axis=0)
            sizes[k], counts[k] = weights.sum(), shares.amounts[entries].sum()
            weights *= counts[k] / sizes[k]
            total = weights @ rows
            # The prior lets go of a cluster that lies far beyond its reach.
            kappa = min(prior.kappa, 10 * len(total) * counts[k] ** 2 / (total @ total + 1e-30))
            means[k] = total / (kappa + counts[k])
            if dim:
                rows -= means[k]
                rows *= np.sqrt(weights)[:, None]
                scatters[k] = rows.T @ rows + kappa * np.outer(means[k], means[k])
        if dim:
            diagonal = np.arange(dim)
            scatters[:, diagonal, diagonal] = scatters[:, diagonal, diagonal] * (1 + 1e-12) + prior.nu
            scatters /= (prior.nu + counts - dim + 1)[:, None, None]
        return cls(prior, sizes, counts, means, scatters)

    def take(self, clusters: Ints) -> "Gaussians":
        fields = {name: getattr(self, name)[clusters] for name in ("sizes", "counts", "means", "scatters")}
        return replace(self, **fields)

    def at(self, means: Floats) -> "Gaussians":
        """The same Gaussians, of unshared covariances, moved."""
        moved = replace(self, means=means)
        vars(moved).update(_shapes=self._shapes._replace(means=means), factors=self.factors)
        return moved

    @cached_property
    def factors(self) -> Floats:
        return np.asarray(np.linalg.cholesky(self.scatters), dtype=float)

    @property
    def weights(self) -> Floats:
        return self.sizes / self.sizes.sum()

    @property
    def widening(self) -> Floats:
        """What doubt about each mean multiplies its covariance by."""
        return 1 + 1 / (self.prior.kappa + self.counts)

    def moments(self) -> tuple[Floats, Floats]:
        """Means and covariances, no longer whitened."""
        factor = self.prior.factor
        covariances = self.prior.covariance if self.prior.shared else factor @ self.scatters @ factor.T
        return self.prior.mean + self.means @ factor.T, self.widening[:, None, None] * covariances

    def bhattacharyya(self, first: Ints, second: Ints) -> Floats:
        """The Bhattacharyya distance within each pair, of unshared covariances."""
        gaps = self.means[first] - self.means[second]
        between = (self.scatters[first] + self.scatters[second]) / 2
        log_volumes = np.log(np.diagonal(self.factors, axis1=1, axis2=2)).sum(axis=1)
        unlike = np.linalg.slogdet(between)[1] - log_volumes[first] - log_volumes[second]
        return (gaps * np.linalg.solve(between, gaps[..., None])[..., 0]).sum(axis=1) / 8 + unlike / 2

    def reach(self, chance: float) -> Floats:
        """The squared distance that a row of each cluster exceeds with this chance."""
        dim = self.means.shape[1]
        if self.prior.shared:
            return np.full(len(self.means), chdtri(dim, chance))
        return dim * fdtri(dim, self.prior.nu + self.counts - dim + 1, 1 - chance)

    @cached_property
    def _shapes(self) -> kernels.Shapes:
        dim, precisions = self.means.shape[1], 1 / self.widening
        log_peaks = np.log(self.weights) + dim / 2 * np.log(precisions / (2 * math.pi))
        roots, least = self.scatters, precisions
        if not self.prior.shared:
            roots = np.ascontiguousarray(np.linalg.inv(self.factors.mT).mT)
            log_peaks -= np.log(np.diagonal(self.factors, axis1=1, axis2=2)).sum(axis=1)
            least = precisions / _largest_eigenvalues(self.scatters)
        return kernels.Shapes(self.means.copy(), roots.copy(), precisions, least, log_peaks, np.empty((3, dim)))

    def weigh(self, Z: Floats, slack: float) -> Weighed:
        """For a block of whitened rows. Clusters less likely than the best by ``slack``, in logs, get no share."""
        shapes = self._shapes._replace(work=np.empty((3, Z.shape[1])))
        room = len(Z) * len(self.means)
        labels, results = np.empty(len(Z), dtype=np.int64), np.empty((3, len(Z)))
        entries, amounts = np.empty((2, room), dtype=np.int64), np.empty(room)
        end = kernels.weigh(shapes, Z, shapes.means @ Z.T, slack, labels, results, entries, amounts)
        if not np.isfinite(results[1]).all():
            raise SpecError("X holds a row so far from every cluster that its distance overflows")
        return Weighed(labels, results[0], results[1], Shares(entries[0, :end], entries[1, :end], amounts[:end]))

    def log_densities(self, Z: Floats) -> Floats:
        """Of whitened rows, to a few digits."""
        return np.concatenate(list(self.scan(Z, None, 7.0, 1, lambda _, weighed: weighed.log_densities)))

    def scan(
        self, X: Floats, units: Units | None, slack: float, threads: int, use: Callable[[slice, Weighed], Made]
    ) -> Iterator[Made]:
        """``use`` each block of X in turn, on threads. X is in the user's ``units``, or else whitened."""
        step = max(64, BLOCK // (len(self.means) + X.shape[1]))
        whiten = _whitening(units, self.prior, min(step, len(X))) if units else lambda rows: rows
        self._shapes  # noqa: B018  (once, not on every thread)

        def run(first: int) -> list[Made]:
            starts = range(first, min(first + step * BLOCKS_IN_RUN, len(X)), step)
            return [use(slice(at, at + step), self.weigh(whiten(X[at : at + step]), slack)) for at in starts]

        for made in threaded(run, range(0, len(X), step * BLOCKS_IN_RUN), threads):
            yield from made


def _largest_eigenvalues(matrices: Floats) -> Floats:
    """A close bound from above, far cheaper than the value: the 16th root of the trace of the 16th power."""
    traces = np.trace(matrices, axis1=1, axis2=2)
    powers = np.linalg.matrix_power(matrices / traces[:, None, None], 8)
    return traces * np.einsum("kab,kab->k", powers, powers) ** (1 / 16)


def _whitening(units: Units, prior: Prior, rows: int) -> Callable[[Floats], Floats]:
    """``prior.whiten(units.standard(X))`` as one subtraction and one product."""
    centres = np.tile(units.means(prior.mean), (rows, 1))  # NumPy broadcasts slowly over short rows
    if len(units.columns) == len(units.centre) and not np.triu(prior.covariance, 1).any():
        factors = np.tile(np.diag(prior.whitener) / units.scales, (rows, 1))
        return lambda X: np.multiply(
            offsets := np.subtract(X, centres[: len(X)], order="C"), factors[: len(X)], offsets
        )
    matrix = np.zeros((len(units.centre), len(prior.mean)))
    matrix[units.columns] = prior.whitener / units.scales[:, None]
    return lambda X: (X - centres[: len(X)]) @ matrix
