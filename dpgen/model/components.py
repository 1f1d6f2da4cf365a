"""Where clusters lie and how they spread: the affine maps from a standard point to a row."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.random import Generator

from dpgen.arrays import Columns, Floats, Ints
from dpgen.errors import SpecError
from dpgen.model.grouped_product import multiply_by_label

MAX_FULL_DIM = 2000


@dataclass(frozen=True, eq=False)
class Spherical:
    """x = means[k] + sigma z."""

    means: Floats  # (K, dim)
    sigma: float | Floats  # one for all, or (K,)

    @property
    def numbers_each(self) -> int:
        """Numbers that describe one cluster, and about the work of placing one row."""
        return self.means.shape[1]

    @cached_property
    def sigmas(self) -> Floats:
        return np.full(len(self.means), self.sigma)

    @property
    def sds(self) -> Floats:
        """(K, dim) standard deviations of the columns."""
        return np.broadcast_to(self.sigmas[:, None], self.means.shape)

    @property
    def factors(self) -> Floats:
        return self.sigmas[:, None, None] * np.eye(self.means.shape[1])

    @cached_property
    def log_determinants(self) -> Floats:
        return self.means.shape[1] * np.log(self.sigmas)

    def place(self, Z: Floats, labels: Ints) -> None:
        """Move each standard point of Z (n, dim) into its cluster, in place."""
        Z *= self.sigmas.take(labels, mode="clip")[:, None] if np.ndim(self.sigma) else self.sigma
        Z += self.means.take(labels, axis=0, mode="clip")

    def whiten(self, offsets: Floats) -> Floats:
        """The standard points that lie at ``offsets`` (K, n, dim) from each cluster's mean."""
        return offsets / self.sigmas[:, None, None]

    def squared_distances(self, X: Floats) -> Floats:
        """(K, n) squared Mahalanobis distances."""
        from scipy.spatial.distance import cdist

        return cdist(self.means, X, "sqeuclidean") / self.sigmas[:, None] ** 2

    def scaled(self, by: float | Floats) -> "Spherical":
        """Wider by one factor, or by one for each cluster."""
        return Spherical(self.means, self.sigma * by)

    def take(self, index: Ints) -> "Spherical":
        return Spherical(self.means[index], self.sigmas[index] if np.ndim(self.sigma) else self.sigma)

    def columns(self) -> Columns:
        return {"mean": self.means, "sigma": self.sigmas}


@dataclass(frozen=True, eq=False)
class Elliptical:
    """x = means[k] + factors[k] z."""

    means: Floats  # (K, dim)
    factors: Floats  # (K, dim, dim)

    @property
    def numbers_each(self) -> int:
        return self.means.shape[1] * (self.means.shape[1] + 1)

    @property
    def sds(self) -> Floats:
        return np.sqrt(squared_lengths(self.factors))

    # Both work on the transpose. A base's factor is then an upper triangle, which is never pivoted, so
    # that a nearly singular one loses nothing.
    @cached_property
    def log_determinants(self) -> Floats:
        return np.linalg.slogdet(self.factors.mT)[1]

    @cached_property
    def _whiteners(self) -> Floats:
        return np.asarray(np.linalg.inv(self.factors.mT), dtype=float)

    def place(self, Z: Floats, labels: Ints) -> None:
        multiply_by_label(Z, self.factors, labels)
        Z += self.means.take(labels, axis=0, mode="clip")

    def whiten(self, offsets: Floats) -> Floats:
        return offsets @ self._whiteners

    def squared_distances(self, X: Floats) -> Floats:
        return squared_lengths(self.whiten(X - self.means[:, None]))

    def scaled(self, by: float | Floats) -> "Elliptical":
        return Elliptical(self.means, self.factors * np.reshape(by, (-1, 1, 1)))

    def take(self, index: Ints) -> "Elliptical":
        return Elliptical(self.means[index], self.factors[index])

    def columns(self) -> Columns:
        return {"mean": self.means, "covariance": self.factors @ self.factors.mT, "factor": self.factors}


Components = Spherical | Elliptical


def components_from(columns: Columns) -> Components:
    """The inverse of ``columns()``."""
    if "factor" in columns:
        return Elliptical(columns["mean"], columns["factor"])
    return Spherical(columns["mean"], columns["sigma"])


def squared_lengths(Z: Floats) -> Floats:
    """Along the last axis."""
    return np.einsum("...d,...d->...", Z, Z)


def check_full_dim(dim: int, group: str) -> None:
    if dim > MAX_FULL_DIM:
        raise SpecError(f"dim must be at most {MAX_FULL_DIM:,} for a {group} with full covariances, got {dim:,}")


def random_rotations(rng: Generator, count: int, dim: int) -> Floats:
    """(count, dim, dim) uniformly random orthogonal matrices. Fixing the signs makes the QR unique."""
    q, r = np.linalg.qr(rng.standard_normal((count, dim, dim)))
    return q * np.sign(np.diagonal(r, axis1=1, axis2=2))[:, None, :]


def cholesky(key: str, matrix: Any, dim: int) -> Floats:
    """The lower-triangular factor of a matrix that a user gave."""
    matrix = np.asarray(matrix, dtype=float)
    try:
        if matrix.shape == (dim, dim) and abs(matrix - matrix.T).max() <= 1e-9 * abs(matrix).max():
            return np.linalg.cholesky(matrix)
    except np.linalg.LinAlgError:
        pass
    raise SpecError(f"{key} must be positive: as a matrix, symmetric, positive definite and {dim} by {dim}")
