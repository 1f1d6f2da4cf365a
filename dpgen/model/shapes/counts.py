import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar, cast

import numpy as np
from numpy.random import Generator

from dpgen.arrays import Columns, Floats, Ints
from dpgen.checks import set_fields, whole
from dpgen.errors import SpecError
from dpgen.model.bases import Base, per_dimension
from dpgen.model.bases.dirichlet import Dirichlet
from dpgen.model.clusters import Clusters
from dpgen.model.components import Components
from dpgen.model.shapes import Shape
from dpgen.plugins import name_of


@dataclass(frozen=True)
class Counts(Shape):
    """Documents: a row counts how often each of dim words came up in ``length`` draws by its cluster's chances."""

    name: ClassVar[str] = "counts"
    continuous: ClassVar[bool] = False
    has_spread: ClassVar[bool] = False
    default_base: ClassVar[str] = Dirichlet.name
    length: int = 30

    def __post_init__(self) -> None:
        set_fields(self, length=whole("shape.length", self.length, high=10**9))

    def check(self, base: Base, dim: int) -> None:
        if not isinstance(base, Dirichlet):
            raise SpecError(f"shape=counts cannot go with base={name_of(base)}: it needs base=dirichlet")
        if dim < 2:
            raise SpecError("shape=counts needs dim of 2 or more: it is the number of words")

    def clusters(self, rng: Generator, components: Components) -> "CountClusters":
        return CountClusters(components.means, self.length)

    def stored_clusters(self, columns: Columns) -> "CountClusters":
        return CountClusters(columns["probabilities"], self.length)

    def outliers(self, base: Base, dim: int, typical_rows: Callable[[], Floats]) -> "CountOutliers":
        concentration = cast(Dirichlet, base).concentration
        return CountOutliers(per_dimension("base.concentration", concentration, dim), self.length)

    def stored_outliers(self, columns: Columns) -> "CountOutliers":
        return CountOutliers(columns["outlier_concentration"], self.length)


@dataclass(frozen=True, eq=False)
class CountClusters(Clusters):
    """Multinomial rows."""

    chances: Floats  # (K, dim)
    length: int

    @property
    def means(self) -> Floats:
        return self.length * self.chances

    @property
    def numbers_each(self) -> int:
        return self.chances.shape[1]

    def sample(self, rng: Generator, labels: Ints, rows: Ints | range, out: Floats) -> None:
        out[:] = rng.multinomial(self.length, self.chances.take(labels, axis=0))

    def log_densities(self, X: Floats, rows: Ints | range) -> Floats:
        return _log_orderings(X, self.length) + np.log(np.maximum(self.chances, np.finfo(float).tiny)) @ X.T

    def columns(self) -> Columns:
        return {"mean": self.means, "probabilities": self.chances}


@dataclass(frozen=True, eq=False)
class CountOutliers:
    """Documents that each have word chances of their own, fresh from the base: the Dirichlet-multinomial law."""

    concentration: Floats  # (dim,)
    length: int

    def sample(self, rng: Generator, count: int) -> Floats:
        chances = Dirichlet(tuple(self.concentration)).draw(rng, count, len(self.concentration)).means
        return rng.multinomial(self.length, chances).astype(float)

    def log_density(self, X: Floats) -> Floats:
        from scipy.special import gammaln

        words = (gammaln(X + self.concentration) - gammaln(self.concentration)).sum(axis=1)
        total = self.concentration.sum()
        return _log_orderings(X, self.length) + words + gammaln(total) - gammaln(total + self.length)

    def columns(self) -> Columns:
        return {"outlier_concentration": self.concentration}


def _log_orderings(X: Floats, length: int) -> Floats:
    from scipy.special import gammaln

    return math.lgamma(length + 1) - gammaln(X + 1).sum(axis=1)
