"""Where clusters lie and how they spread: the affine maps from a standard point to a row."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.random import Generator

from dpgen.arrays import Columns, Floats, Ints
from dpgen.errors import SpecError
from dpgen.model.grouped_product import map_by_label, multiply_by_label

MAX_FULL_DIM = 2000


@dataclass(frozen=True, eq=False)
class Components(ABC):
    """x = means[k] + factors[k] z, for K clusters."""

    means: Floats  # (K, dim)

    if TYPE_CHECKING:  # one kind has it as a field, and the others work it out

        @property
        def factors(self) -> Floats: ...

    @property
    @abstractmethod
    def numbers_each(self) -> int:
        """Numbers that describe one cluster, and about the work of placing one row."""

    @property
    @abstractmethod
    def sds(self) -> Floats:
        """(K, dim) standard deviations of the columns."""

    @property
    @abstractmethod
    def log_determinants(self) -> Floats:
        """(K,) of the factors."""

    @abstractmethod
    def stretch(self, Z: Floats, labels: Ints) -> None:
        """Multiply each row of Z (n, dim) by its cluster's factor, in place."""

    @abstractmethod
    def whiten(self, offsets: Floats) -> Floats:
        """The standard points that lie at ``offsets`` (K, n, dim) from each cluster's mean."""

    @abstractmethod
    def scaled(self, by: float | Floats) -> "Components":
        """Wider by one factor, or by one for each cluster."""

    @abstractmethod
    def take(self, index: Ints) -> "Components": ...

    @abstractmethod
    def columns(self) -> Columns: ...

    def place(self, Z: Floats, labels: Ints) -> None:
        """Move each standard point of Z (n, dim) into its cluster, in place."""
        self.stretch(Z, labels)
        Z += self.means.take(labels, axis=0, mode="clip")

    def squared_distances(self, X: Floats) -> Floats:
        """(K, n) squared Mahalanobis distances."""
        return squared_lengths(self.whiten(X - self.means[:, None]))


@dataclass(frozen=True, eq=False)
class Spherical(Components):
    """x = means[k] + sigma z."""

    sigma: float | Floats  # one for all, or (K,)

    @property
    def numbers_each(self) -> int:
        return self.means.shape[1]

    @cached_property
    def sigmas(self) -> Floats:
        return np.full(len(self.means), self.sigma)

    @property
    def sds(self) -> Floats:
        return np.broadcast_to(self.sigmas[:, None], self.means.shape)

    @property
    def factors(self) -> Floats:
        return self.sigmas[:, None, None] * np.eye(self.means.shape[1])

    @cached_property
    def log_determinants(self) -> Floats:
        return self.means.shape[1] * np.log(self.sigmas)

    def stretch(self, Z: Floats, labels: Ints) -> None:
        Z *= self.sigmas.take(labels, mode="clip")[:, None] if np.ndim(self.sigma) else self.sigma

    def whiten(self, offsets: Floats) -> Floats:
        return offsets / self.sigmas[:, None, None]

    def squared_distances(self, X: Floats) -> Floats:
        from scipy.spatial.distance import cdist

        return cdist(self.means, X, "sqeuclidean") / self.sigmas[:, None] ** 2

    def scaled(self, by: float | Floats) -> "Spherical":
        return Spherical(self.means, self.sigma * by)

    def take(self, index: Ints) -> "Spherical":
        return Spherical(self.means[index], self.sigmas[index] if np.ndim(self.sigma) else self.sigma)

    def columns(self) -> Columns:
        return {"mean": self.means, "sigma": self.sigmas}


@dataclass(frozen=True, eq=False)
class Elliptical(Components):
    """x = means[k] + factors[k] z."""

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

    def stretch(self, Z: Floats, labels: Ints) -> None:
        multiply_by_label(Z, self.factors, labels)

    def whiten(self, offsets: Floats) -> Floats:
        return offsets @ self._whiteners

    def scaled(self, by: float | Floats) -> "Elliptical":
        return Elliptical(self.means, self.factors * np.reshape(by, (-1, 1, 1)))

    def take(self, index: Ints) -> "Elliptical":
        return Elliptical(self.means[index], self.factors[index])

    def columns(self) -> Columns:
        return {"mean": self.means, "covariance": self.factors @ self.factors.mT, "factor": self.factors}


@dataclass(frozen=True, eq=False)
class Factored(Components):
    """Covariances of low rank plus a diagonal: loadings[k]' loadings[k] + diag(residual_sds[k]**2).

    The factor is diag(residual_sds) (I + B'B)**0.5, with B = loadings / residual_sds. Any power of I + B'B is
    I + B' C B for a small matrix C, so a row costs dim * rank.
    """

    loadings: Floats  # (K, rank, dim)
    residual_sds: Floats  # (K, dim)

    @property
    def numbers_each(self) -> int:
        return self.means.shape[1] * (2 + self.loadings.shape[1])

    @property
    def sds(self) -> Floats:
        return np.sqrt((self.loadings**2).sum(axis=1) + self.residual_sds**2)

    @cached_property
    def _whitened(self) -> Floats:
        return self.loadings / self.residual_sds[:, None]

    @cached_property
    def _spectrum(self) -> tuple[Floats, Floats]:
        """The square roots of the eigenvalues of I + B B', and its eigenvectors."""
        values, vectors = np.linalg.eigh(self._whitened @ self._whitened.mT)
        return np.sqrt(1 + np.maximum(values, 0)), vectors

    @cached_property
    def _root(self) -> Floats:
        """C B for the power 1/2."""
        roots, vectors = self._spectrum
        return (vectors / (1 + roots)[:, None]) @ vectors.mT @ self._whitened

    @cached_property
    def _inverse_root(self) -> Floats:
        roots, vectors = self._spectrum
        return -(vectors / (roots * (1 + roots))[:, None]) @ vectors.mT @ self._whitened

    @property
    def factors(self) -> Floats:
        return self.residual_sds[:, :, None] * (np.eye(self.means.shape[1]) + self._whitened.mT @ self._root)

    @cached_property
    def log_determinants(self) -> Floats:
        return np.log(self.residual_sds).sum(axis=1) + np.log(self._spectrum[0]).sum(axis=1)

    def stretch(self, Z: Floats, labels: Ints) -> None:
        def multiply(tiles: Floats, clusters: Ints, out: Floats) -> None:
            np.matmul(tiles @ self._whitened[clusters, None].mT, self._root[clusters, None], out=out)
            out += tiles
            out *= self.residual_sds[clusters, None, None]

        # A block of wide rows holds few of each cluster, and would be mostly padding in large tiles.
        map_by_label(Z, labels, len(self.means), multiply, tile=4 if Z.shape[1] > 128 else 32)

    def whiten(self, offsets: Floats) -> Floats:
        Z = offsets / self.residual_sds[:, None]
        Z += Z @ self._whitened.mT @ self._inverse_root
        return Z

    def scaled(self, by: float | Floats) -> "Factored":
        by = np.reshape(by, (-1, 1))
        return Factored(self.means, self.loadings * by[:, None], self.residual_sds * by)

    def take(self, index: Ints) -> "Factored":
        return Factored(self.means[index], self.loadings[index], self.residual_sds[index])

    def columns(self) -> Columns:
        return {"mean": self.means, "loadings": self.loadings, "residual_sd": self.residual_sds}


@dataclass(frozen=True, eq=False)
class Shifted(Components):
    """Equally many subclusters of each cluster in ``whole``. Each has its own mean, and a multiple of its factor."""

    scales: Floats  # (subclusters,)
    whole: Components

    @cached_property
    def _owners(self) -> Ints:
        return np.arange(len(self.whole.means)).repeat(len(self.means) // len(self.whole.means))

    def _by_owner(self, values: Floats) -> Floats:
        return values.reshape(len(self.whole.means), -1, self.means.shape[1])

    @property
    def numbers_each(self) -> int:
        return self.means.shape[1] + self.whole.numbers_each * len(self.whole.means) // len(self.means)

    @property
    def sds(self) -> Floats:
        return self.whole.sds[self._owners] * self.scales[:, None]

    @cached_property
    def log_determinants(self) -> Floats:
        return self.whole.log_determinants[self._owners] + self.means.shape[1] * np.log(self.scales)

    def stretch(self, Z: Floats, labels: Ints) -> None:
        Z *= self.scales.take(labels, mode="clip")[:, None]
        self.whole.stretch(Z, self._owners.take(labels, mode="clip"))

    def whiten(self, offsets: Floats) -> Floats:
        return self.whole.whiten(self._by_owner(offsets)).reshape(offsets.shape) / self.scales[:, None, None]

    @cached_property
    def _whitened_means(self) -> Floats:
        return self.whole.whiten(self._by_owner(self.means) - self.whole.means[:, None])

    def squared_distances(self, X: Floats) -> Floats:
        # Each row is whitened once for a cluster, not once for each of its subclusters.
        Z, centres = self.whole.whiten(X - self.whole.means[:, None]), self._whitened_means
        squares = squared_lengths(Z)[:, None] - 2 * centres @ Z.mT + squared_lengths(centres)[..., None]
        return np.maximum(squares, 0).reshape(-1, len(X)) / self.scales[:, None] ** 2

    def scaled(self, by: float | Floats) -> "Shifted":
        centres = self.whole.means[self._owners]
        return Shifted(centres + (self.means - centres) * np.reshape(by, (-1, 1)), self.scales * by, self.whole)

    def take(self, index: Ints) -> "Shifted":
        return Shifted(self.means[index], self.scales[index], self.whole.take(self._owners[index]))

    def columns(self) -> Columns:
        return self.whole.columns() | {"centre": self.whole.means, "mean": self.means, "scale": self.scales}


def components_from(columns: Columns) -> Components:
    """The inverse of ``columns()``."""
    if "scale" in columns:
        whole = {name: values for name, values in columns.items() if name != "scale"}
        whole["mean"] = columns["centre"]
        return Shifted(columns["mean"], columns["scale"], components_from(whole))
    if "loadings" in columns:
        return Factored(columns["mean"], columns["loadings"], columns["residual_sd"])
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
