"""Where clusters lie and how they spread: the affine maps from a standard point to a row."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from dpgen.arrays import Columns, Floats, Ints
from dpgen.errors import SpecError
from dpgen.model.grouped_product import multiply_by_label


@dataclass(frozen=True, eq=False)
class Spherical:
    """x = means[k] + sigma z."""

    means: Floats  # (K, dim)
    sigma: float

    @property
    def numbers_each(self) -> int:
        """Numbers that describe one cluster, and about the work of placing one row."""
        return self.means.shape[1]

    @property
    def log_determinants(self) -> Floats:
        return np.full(len(self.means), self.means.shape[1] * np.log(self.sigma))

    def place(self, Z: Floats, labels: Ints) -> None:
        """Move each standard point of Z (n, dim) into its cluster, in place."""
        Z *= self.sigma
        Z += self.means.take(labels, axis=0, mode="clip")

    def squared_distances(self, X: Floats) -> Floats:
        """(K, n) squared Mahalanobis distances."""
        from scipy.spatial.distance import cdist

        return cdist(self.means, X, "sqeuclidean") / self.sigma**2

    def columns(self) -> Columns:
        return {"mean": self.means, "sigma": np.full(len(self.means), self.sigma)}


@dataclass(frozen=True, eq=False)
class Elliptical:
    """x = means[k] + factors[k] z, with lower-triangular factors."""

    means: Floats  # (K, dim)
    factors: Floats  # (K, dim, dim)

    @property
    def numbers_each(self) -> int:
        return self.means.shape[1] * (self.means.shape[1] + 1)

    @cached_property
    def log_determinants(self) -> Floats:
        return np.log(np.diagonal(self.factors, axis1=1, axis2=2)).sum(axis=1)

    @cached_property
    def _whiteners(self) -> Floats:
        # An upper triangle is inverted without pivoting, which is plain back substitution.
        return np.asarray(np.linalg.inv(self.factors.mT), dtype=float)

    def place(self, Z: Floats, labels: Ints) -> None:
        multiply_by_label(Z, self.factors, labels)
        Z += self.means.take(labels, axis=0, mode="clip")

    def squared_distances(self, X: Floats) -> Floats:
        Z = (X - self.means[:, None]) @ self._whiteners
        return np.einsum("knd,knd->kn", Z, Z)

    def columns(self) -> Columns:
        return {"mean": self.means, "covariance": self.factors @ self.factors.mT, "factor": self.factors}


Components = Spherical | Elliptical


def components_from(columns: Columns) -> Components:
    """The inverse of ``columns()``."""
    if "factor" in columns:
        return Elliptical(columns["mean"], columns["factor"])
    return Spherical(columns["mean"], float(columns["sigma"][0]))


def cholesky(key: str, matrix: Any, dim: int) -> Floats:
    """The lower-triangular factor of a matrix that a user gave."""
    matrix = np.asarray(matrix, dtype=float)
    try:
        if matrix.shape == (dim, dim) and abs(matrix - matrix.T).max() <= 1e-9 * abs(matrix).max():
            return np.linalg.cholesky(matrix)
    except np.linalg.LinAlgError:
        pass
    raise SpecError(f"{key} must be positive: as a matrix, symmetric, positive definite and {dim} by {dim}")
