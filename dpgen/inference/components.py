"""A finite mixture of Gaussians: what the search ends with, and what labels every row."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.random import Generator
from scipy.special import chdtri, fdtri

from dpgen.arrays import Flags, Floats, Ints
from dpgen.errors import SpecError
from dpgen.inference import kernels
from dpgen.inference.conjugate import ConjugatePrior
from dpgen.inference.coordinates import Coordinates
from dpgen.inference.indexing import group
from dpgen.machine import threaded

Made = TypeVar("Made")

BLOCK = 2**17
"""Rows times (components + columns) in a block, which then stays in the processor's cache."""
BLOCKS_IN_TASK = 4
ARRAYS = ("sizes", "counts", "means", "scatters", "scales")


class Responsibilities(NamedTuple):
    """Row ``rows[j]`` belongs to component ``components[j]`` with probability ``shares[j]``."""

    rows: Ints
    components: Ints
    shares: Floats

    @classmethod
    def of(cls, labels: Ints) -> "Responsibilities":
        return cls(np.arange(len(labels)), labels, np.ones(len(labels)))


class Assignment(NamedTuple):
    """Some rows, as a mixture sees them."""

    labels: Ints
    distances: Floats
    """Squared, from the row's component."""
    log_densities: Floats
    responsibilities: Responsibilities


@dataclass(frozen=True, eq=False)
class Components:
    """Each component's posterior, in the prior's whitened coordinates.

    A component predicts a Student's t. Its Gaussian has that law's centre and scale matrix.
    """

    prior: ConjugatePrior
    sizes: Floats  # (K,) rows in the whole dataset
    counts: Floats  # (K,) rows that the estimates rest on
    means: Floats  # (K, dim)
    scatters: Floats  # (K, dim, dim) the posterior's, over its degrees of freedom; no rows if shared
    scales: Floats  # (K,) a factor on the covariance: 1 unless it is the background or one row

    @classmethod
    def fit(cls, Z: Floats, weights: Floats, responsibilities: Responsibilities, prior: ConjugatePrior) -> "Components":
        """From whitened rows and their sample weights. A component with no share in any is left out."""
        positions, components, shares = responsibilities
        groups = [entries for entries in group(components, components.max() + 1) if shares[entries].sum() > 1e-9]
        dim = 0 if prior.shared else Z.shape[1]
        sizes, counts = np.empty((2, len(groups)))
        means, scatters = np.empty((len(groups), Z.shape[1])), np.empty((len(groups), dim, dim))
        for k, entries in enumerate(groups):
            amounts, rows = shares[entries] * weights[positions[entries]], Z.take(positions[entries], axis=0)
            sizes[k], counts[k] = amounts.sum(), shares[entries].sum()
            amounts *= counts[k] / sizes[k]
            total = amounts @ rows
            # The prior does not pull at a component that lies far outside it.
            kappa = min(prior.kappa, 10 * len(total) * counts[k] ** 2 / (total @ total + 1e-30))
            means[k] = total / (kappa + counts[k])
            if dim:
                rows -= means[k]
                rows *= np.sqrt(amounts)[:, None]
                scatters[k] = rows.T @ rows + kappa * np.outer(means[k], means[k])
        if dim:
            diagonal = np.arange(dim)
            scatters[:, diagonal, diagonal] = scatters[:, diagonal, diagonal] * (1 + 1e-12) + prior.nu
            scatters /= (prior.nu + counts - dim + 1)[:, None, None]
        return cls(prior, sizes, counts, means, scatters, np.ones(len(groups)))

    def with_background(self, Z: Floats, size: float) -> "Components":
        """These, and last a broad one for scattered rows: the prior's covariance, widened until it spans them."""
        mean = np.median(Z, axis=0)
        scale = max(float(np.median(((Z - mean) ** 2).mean(axis=1))), 2.0)
        return self.extended(mean[None], size, len(Z), scale)

    def extended(self, means: Floats, size: float, count: float, scale: float) -> "Components":
        """These, and one more at each of ``means``, with the prior's covariance times ``scale``."""
        ones = np.ones(len(means))
        more = size * ones, count * ones, means, ones[:, None, None] * np.eye(self.scatters.shape[1]), scale * ones
        arrays = (np.concatenate([getattr(self, name), array]) for name, array in zip(ARRAYS, more, strict=True))
        return Components(self.prior, *arrays)

    def without_background(self) -> "Components":
        return self.take(np.flatnonzero(~self.is_background))

    def take(self, components: Ints) -> "Components":
        return replace(self, **{name: getattr(self, name)[components] for name in ARRAYS})

    def __len__(self) -> int:
        return len(self.sizes)

    @property
    def is_background(self) -> Flags:
        return self.scales > 1

    @property
    def weights(self) -> Floats:
        return self.sizes / self.sizes.sum()

    def moments(self) -> tuple[Floats, Floats]:
        """Means and covariances, no longer whitened."""
        factor = self.prior.factor
        covariances = self.prior.covariance if self.prior.shared else factor @ self.scatters @ factor.T
        return self.prior.mean + self.means @ factor.T, covariances / self._densities.precisions[:, None, None]

    def draw(self, components: Ints, rng: Generator) -> Floats:
        """A whitened row from each of these components."""
        Z = rng.standard_normal((len(components), self.means.shape[1]))
        if not self.prior.shared:
            for rows, factor in zip(group(components, len(self)), np.linalg.cholesky(self.scatters), strict=True):
                Z[rows] = Z[rows] @ factor.T
        return self.means[components] + Z / np.sqrt(self._densities.precisions[components, None])

    def squared_radii(self, chance: float) -> Floats:
        """The squared distance that a row of each component exceeds with this chance."""
        dim = self.means.shape[1]
        if self.prior.shared:
            return np.full(len(self), chdtri(dim, chance))
        return dim * fdtri(dim, self.prior.nu + self.counts - dim + 1, 1 - chance)

    def assign(self, Z: Floats, slack: float = 7.0, threads: int = 1) -> Assignment:
        """For whitened rows. Components less likely than the best by ``slack``, in logs, get no share."""

        def flat(block: slice, assignment: Assignment) -> tuple[Floats | Ints, ...]:
            rows, components, shares = assignment.responsibilities
            return *assignment[:3], rows + block.start, components.copy(), shares.copy()

        labels, distances, log_densities, *rest = map(
            np.concatenate, zip(*self.scan(Z, None, slack, threads, flat), strict=True)
        )
        return Assignment(labels, distances, log_densities, Responsibilities(*rest))

    def scan(
        self,
        X: Floats,
        coordinates: Coordinates | None,
        slack: float,
        threads: int,
        use: Callable[[slice, Assignment], Made],
    ) -> Iterator[Made]:
        """``use`` each block of X in turn, on threads. Without ``coordinates``, X is already whitened."""
        step = max(64, BLOCK // (len(self) + X.shape[1]))
        densities = kernels.Densities(*map(np.copy, self._densities))  # numba compiles anew for read-only arrays
        whiten = coordinates.whitening(self.prior, min(step, len(X))) if coordinates else lambda rows: rows

        def task(first: int) -> list[Made]:
            blocks = (slice(at, at + step) for at in range(first, min(first + step * BLOCKS_IN_TASK, len(X)), step))
            return [use(block, _assign(densities, whiten(X[block]), slack)) for block in blocks]

        for made in threaded(task, range(0, len(X), step * BLOCKS_IN_TASK), threads):
            yield from made

    @cached_property
    def _densities(self) -> kernels.Densities:
        precisions = 1 / (self.scales * (1 + 1 / (self.prior.kappa + self.counts)))  # doubt about the mean widens it
        log_peaks = np.log(self.weights) + self.means.shape[1] / 2 * np.log(precisions / (2 * math.pi))
        roots, least = self.scatters, precisions
        if not self.prior.shared:
            factors = np.linalg.cholesky(self.scatters)
            roots = np.linalg.inv(factors.mT).mT
            log_peaks -= np.log(np.diagonal(factors, axis1=1, axis2=2)).sum(axis=1)
            least = precisions / _largest_eigenvalues(self.scatters)
        return kernels.Densities(self.means, np.ascontiguousarray(roots), precisions, least, log_peaks)


def _assign(densities: kernels.Densities, Z: Floats, slack: float) -> Assignment:
    room = len(Z) * len(densities.means)
    labels, results = np.empty(len(Z), dtype=np.int64), np.empty((2, len(Z)))
    entries, shares = np.empty((2, room), dtype=np.int64), np.empty(room)
    end = kernels.assign(densities, Z, densities.means @ Z.T, slack, labels, results, entries, shares)
    if not np.isfinite(results[1]).all():
        raise SpecError("X holds a row so far from every cluster that its distance overflows")
    return Assignment(
        labels, results[0], results[1], Responsibilities(entries[0, :end], entries[1, :end], shares[:end])
    )


def _largest_eigenvalues(matrices: Floats) -> Floats:
    """A close bound from above, far cheaper than the value: the 16th root of the trace of the 16th power."""
    traces = np.trace(matrices, axis1=1, axis2=2)
    powers = np.linalg.matrix_power(matrices / traces[:, None, None], 8)
    return traces * np.einsum("kab,kab->k", powers, powers) ** (1 / 16)
