"""A mixture whose components the user lists."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.random import Generator

from dpgen.arrays import Floats, Ints
from dpgen.checks import LARGEST, set_fields
from dpgen.errors import SpecError
from dpgen.fingerprint import digest
from dpgen.model.components import Elliptical, cholesky
from dpgen.model.priors.finite import size_biased_order
from dpgen.model.priors.fixed import Fixed, normalised


@dataclass(frozen=True, eq=False)
class GivenMixture:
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

    @property
    def prior(self) -> Fixed:
        return Fixed(weights=self.weights)

    def settings(self) -> dict[str, Any]:
        numbers = [self.means.tolist(), self.covariances.tolist(), self.weights]
        return self.origin or {"k": len(self.means), "hash": digest(numbers)[:16]}

    def order(self, rng: Generator) -> Ints:
        """The components as rows first meet them, given the same stream as ``prior.sticks``."""
        return size_biased_order(rng, np.array(self.weights))

    def components(self, index: Ints) -> Elliptical:
        return Elliptical(self.means[index], np.linalg.cholesky(self.covariances[index]))

    def draw(self, rng: Generator, count: int, dim: int) -> Elliptical:
        """As a base measure: components picked by weight."""
        return self.components(np.searchsorted(np.cumsum(self.weights)[:-1], rng.random(count)))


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
