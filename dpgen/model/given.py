"""A mixture whose components the user lists."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import xxhash
from numpy.random import Generator

from dpgen.arrays import Floats, Ints
from dpgen.checks import LARGEST, set_fields
from dpgen.errors import SpecError
from dpgen.fingerprint import digest
from dpgen.model.categorical import DiscreteColumns
from dpgen.model.clusters import NoCoordinates, ShapedClusters
from dpgen.model.components import Components, Elliptical, cholesky
from dpgen.model.mixture import Mixture
from dpgen.model.outliers import Outliers
from dpgen.model.priors.finite import size_biased_order
from dpgen.model.priors.fixed import Fixed, normalised
from dpgen.model.transforms import Transform


class GivenClusters(ABC):
    """A mixture whose clusters are listed, in place of a prior and a base."""

    weights: Any
    column_names: list[str] | None

    @property
    @abstractmethod
    def dim(self) -> int:
        """The stored columns."""

    @abstractmethod
    def settings(self) -> dict[str, Any]: ...

    @abstractmethod
    def components(self, index: Ints) -> Components:
        """Of these clusters, or of all their subclusters."""

    def completed(self, mixture: Mixture, index: Ints) -> Mixture:
        """The mixture of those components, with all else that is given."""
        return mixture

    @property
    def prior(self) -> Fixed:
        return Fixed(weights=self.weights)

    def order(self, rng: Generator, outliers: float) -> Ints:
        """The clusters as rows first meet them, given the same stream as ``prior.sticks``."""
        if self.order_depends_on(outliers):  # the seating draws the first cluster's row before the sticks
            rng.standard_exponential(1)
        return size_biased_order(rng, np.array(self.weights))

    def order_depends_on(self, outliers: float) -> bool:
        """Among equal weights, any order is right."""
        return outliers > 0 and len(set(self.weights)) > 1

    def draw(self, rng: Generator, count: int, dim: int) -> Components:
        """As a base measure: clusters picked by weight."""
        return self.components(np.searchsorted(np.cumsum(self.weights)[:-1], rng.random(count)))


@dataclass(frozen=True, eq=False)
class GivenMixture(GivenClusters):
    """``means`` is (K, dim). ``covariances`` is one variance for all, or lists for each component a variance,
    a diagonal or a matrix. ``weights`` are equal when unset.
    """

    means: Any
    covariances: Any = 1.0
    weights: Any = None
    name: str = "given"
    origin: dict[str, Any] | None = None
    """What stands for the numbers in the spec, where they follow from something shorter."""
    column_names: list[str] | None = None

    def __post_init__(self) -> None:
        means = _array("mixture.means", self.means)
        if means.ndim not in (1, 2) or not means.size:
            raise SpecError("mixture.means must list one point a component, such as [[0, 0], [4, 1]]")
        means = means.reshape(len(means), -1)
        k, dim = means.shape
        listed: Any = (
            self.covariances
            if np.iterable(self.covariances) and not isinstance(self.covariances, str)
            else [self.covariances] * k
        )
        weights = (1 / k,) * k if self.weights is None else normalised("mixture.weights", self.weights)
        for key, values in (("covariances", listed), ("weights", weights)):
            if len(values) != k:
                raise SpecError(f"mixture.{key} must have an entry for each of the {k} means, and has {len(values)}")
        covariances = np.stack([_matrix(f"mixture.covariances[{i}]", entry, dim) for i, entry in enumerate(listed)])
        set_fields(self, means=means, covariances=covariances, weights=weights, name=str(self.name))

    @classmethod
    def from_fitted(cls, model: Any) -> "GivenMixture":
        """From a fitted GaussianMixture, BayesianGaussianMixture or DirichletProcessMixture."""
        if not all(hasattr(model, name) for name in ("means_", "covariances_", "weights_")):
            raise SpecError(
                f"mixture must be a YAML file, a dict, a dpgen.GivenMixture or a fitted mixture model, got {model!r}"
            )
        used = np.flatnonzero(model.weights_ > 0)
        tied = getattr(model, "covariance_type", None) == "tied"
        covariances = [model.covariances_] * len(used) if tied else model.covariances_[used]
        weights = model.weights_[used].astype(float)
        return cls(model.means_[used], covariances, weights / weights.sum())

    @property
    def dim(self) -> int:
        return self.means.shape[1]

    def settings(self) -> dict[str, Any]:
        numbers = [self.means.tolist(), self.covariances.tolist(), self.weights]
        return self.origin or {"k": len(self.means), "hash": digest(numbers)[:16]}

    def components(self, index: Ints) -> Elliptical:
        return Elliptical(self.means[index], np.linalg.cholesky(self.covariances[index]))


@dataclass(frozen=True, eq=False, kw_only=True)
class GivenParts(GivenClusters):
    """A mixture with any of the parts that ``Mixture`` describes, such as a fit gives. Nothing is checked."""

    name: str
    origin: dict[str, Any] = field(default_factory=dict)
    """What stands for the numbers in the spec. It must change whenever they do."""
    weights: Any  # (K,)
    parts: Components
    """One for each cluster, or M for each in turn, before the transforms. They may have no coordinates."""
    subcluster_weights: Floats | None = None  # (K, M), M > 1; a class with fewer subclusters has weights of 0
    transforms: tuple[Transform, ...] = ()
    discrete: DiscreteColumns | None = None
    outliers: Outliers | None = None
    """Their law before the transforms, for a spec that has a share of them."""
    column_names: list[str] | None = None

    def __post_init__(self) -> None:
        set_fields(self, weights=normalised("mixture.weights", self.weights))

    @property
    def dim(self) -> int:
        return Mixture(np.ones(1), ShapedClusters(self.parts, ()), 0.0, None, self.transforms, None, self.discrete).dim

    def settings(self) -> dict[str, Any]:
        return self.origin

    def hash(self) -> str:
        """Of all its numbers."""
        parts = [self.parts, *self.transforms, self.outliers]
        arrays = [values for part in parts if part for values in part.columns().values()]
        arrays += [self.discrete.chances, *self.discrete.shared().values()] if self.discrete else []
        arrays += [values for values in (self.weights, self.subcluster_weights) if values is not None]
        return digest([xxhash.xxh3_128_hexdigest(np.asarray(values).tobytes()) for values in arrays])

    def _parts_of(self, index: Ints) -> Ints:
        return np.arange(len(self.parts.means)).reshape(len(self.weights), -1)[index].ravel()

    def components(self, index: Ints) -> Components:
        return self.parts.take(self._parts_of(index))

    def completed(self, mixture: Mixture, index: Ints) -> Mixture:
        parts, weights = self._parts_of(index), self.subcluster_weights
        return replace(
            mixture,
            clusters=mixture.clusters if self.parts.means.shape[1] else NoCoordinates(len(parts)),
            outliers=self.outliers,
            transforms=self.transforms,
            subcluster_weights=None if weights is None else weights[index],
            discrete=self.discrete and replace(self.discrete, chances=self.discrete.chances[parts]),
        )


def _array(key: str, value: Any) -> Floats:
    try:
        array = np.array(value, dtype=float)
        if (abs(array) <= LARGEST).all():
            return array
    except (TypeError, ValueError):
        pass
    raise SpecError(f"{key} must hold finite numbers, in lists of equal length")


def _matrix(key: str, entry: Any, dim: int) -> Floats:
    matrix = _array(key, entry)
    if matrix.shape in ((), (dim,)):
        matrix = np.diag(np.full(dim, matrix))
    cholesky(key, matrix, dim)
    return matrix
