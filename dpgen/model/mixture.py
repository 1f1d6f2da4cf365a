"""The true mixture behind a dataset: its rows, its exact density, and the labels that no method beats on average."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from dpgen.arrays import Columns, Floats, Ints
from dpgen.errors import SpecError
from dpgen.model.categorical import Categoricals, DiscreteColumns
from dpgen.model.clusters import Clusters, NoCoordinates, log_sum_exp
from dpgen.model.components import components_from
from dpgen.model.outliers import Outliers
from dpgen.model.shapes import Shape
from dpgen.model.transforms import NoiseColumns, Transform, transformed_covariances, transforms_from

SIGNAL = "signal_"
"""Prefix of the cluster table's columns that describe the clusters before the transforms."""
SUBCLUSTER = "subcluster_"
"""Prefix of those that list a value for each of a cluster's subclusters."""


class Part(Enum):
    """The parts of a row that each take their own random stream."""

    COORDINATES = auto()
    OUTLIERS = auto()
    NOISE = auto()
    SUBCLUSTERS = auto()
    DISCRETE = auto()
    SOURCES = auto()


class Sources(NamedTuple):
    """Under label noise: a row with label k is drawn from cluster ``labels[k, j]`` with chance ``shares[k, j]``."""

    labels: Ints  # (K, sources)
    shares: Floats


@dataclass(frozen=True, eq=False)
class Mixture:
    """The clusters that hold rows. Their weights sum to less than 1 by the unbroken stick.

    A row picks a cluster, then one of its subclusters if it has any, and is drawn from that one's law in ``clusters``.
    The transforms map it to the continuous columns, beside which stand the discrete ones.
    Methods take ``rows``, the places of X's rows in the dataset (0, 1, ... when unset), which matter under drift.
    """

    weights: Floats  # (K,), among the rows that are not outliers
    clusters: Clusters
    outlier_share: float = 0.0
    outliers: Outliers | None = None
    transforms: tuple[Transform, ...] = ()
    subcluster_weights: Floats | None = None  # (K, M); ``clusters`` then has K * M laws, cluster by cluster
    discrete: DiscreteColumns | None = None
    sources: Sources | None = None

    @classmethod
    def from_columns(cls, table: Columns, shared: Columns, shape: Shape, outlier_share: float) -> "Mixture":
        """The inverse of ``table()`` and ``shared()``."""
        own = table | {name.removeprefix(SIGNAL): table[name] for name in table if name.startswith(SIGNAL)}
        listed = {name.removeprefix(SUBCLUSTER): own[name] for name in own if name.startswith(SUBCLUSTER)}
        own |= {name: values.reshape(-1, *values.shape[2:]) for name, values in listed.items()}
        discrete = DiscreteColumns.from_columns(own, shared)
        all_discrete = discrete and len(discrete.positions) == table["mean"].shape[1]
        clusters = NoCoordinates(len(own["weight"])) if all_discrete else shape.stored_clusters(own)
        outliers = shape.stored_outliers(shared) if outlier_share else None
        parts = outlier_share, outliers, transforms_from(shared), listed.get("weight"), discrete
        sources = Sources(table["source_label"], table["source_share"]) if "source_label" in table else None
        return cls(table["weight"], clusters, *parts, sources)

    def table(self) -> Columns:
        """One row a cluster. ``mean``, ``covariance`` and ``velocity`` are in terms of the stored columns."""
        sources: Columns = (
            {"source_label": self.sources.labels, "source_share": self.sources.shares} if self.sources else {}
        )
        return {"weight": self.weights} | self._parameters() | sources

    def _parameters(self) -> Columns:
        columns = self.clusters.columns() | ({"level_chances": self.discrete.chances} if self.discrete else {})
        means = self.means
        if (weights := self.subcluster_weights) is not None:
            columns = {SUBCLUSTER + "weight": weights} | dict(map(self._by_cluster, columns.items()))
        if not (self.transforms or self.discrete):
            return {"mean": means} | columns
        shown: Columns = {"mean": means}
        if all(transform.linear for transform in self.transforms) and weights is None and not self.discrete:
            if "velocity" in columns:
                shown["velocity"] = self._image(columns["velocity"])
            mixed = not all(isinstance(transform, NoiseColumns) for transform in self.transforms)
            if mixed and columns.keys() & {"sigma", "factor"}:
                shown["covariance"] = transformed_covariances(self.transforms, components_from(columns).factors)
        kept = ("shape", SUBCLUSTER + "weight")
        return shown | {n if n in kept else SIGNAL + n: v for n, v in columns.items()}

    def _by_cluster(self, column: tuple[str, Any]) -> tuple[str, Any]:
        name, values = column
        count = len(self.weights)
        return column if len(values) == count else (SUBCLUSTER + name, values.reshape(count, -1, *values.shape[1:]))

    @property
    def means(self) -> Floats:
        """(K, columns). Where a transform is not linear, it takes each subcluster's mean to stand for its rows."""
        means = self._image(self.clusters.means)
        if self.discrete:
            continuous, means = means, np.empty((len(means), self.dim))
            self._interleave(continuous, self.discrete.means, means)
        if (weights := self.subcluster_weights) is not None:
            return np.einsum("km,kmd->kd", weights, means.reshape(*weights.shape, -1))
        return means

    def _image(self, points: Floats) -> Floats:
        points = points.copy()
        for transform in self.transforms:
            points = transform.forward(points)
        return points

    def _interleave(self, continuous: Floats, discrete: Floats, out: Floats) -> None:
        assert self.discrete
        out[:, self.discrete.continuous_positions(self.dim)], out[:, self.discrete.positions] = continuous, discrete

    def shared(self) -> Columns:
        """The parameters that belong to no one cluster."""
        parts: list[Outliers | Transform] = [*([self.outliers] if self.outliers else []), *self.transforms]
        columns = {name: values for part in parts for name, values in part.columns().items()}
        return columns | (self.discrete.shared() if self.discrete else {})

    @cached_property
    def continuous_dim(self) -> int:
        """The number of columns after the transforms."""
        return self._image(self.clusters.means[:1]).shape[1]

    @property
    def dim(self) -> int:
        return self.continuous_dim + (len(self.discrete.positions) if self.discrete else 0)

    def then(self, transform: Transform) -> "Mixture":
        """The law of the rows after one more transform."""
        if type(transform) in map(type, self.transforms):
            raise SpecError("an option cannot repeat a transform that the given mixture already has")
        return replace(self, transforms=(*self.transforms, transform))

    def scaled(self, by: float) -> "Mixture":
        """With every cluster wider by this factor."""
        return replace(self, clusters=self.clusters.scaled(by), discrete=self.discrete and self.discrete.scaled(by))

    def clusters_alone(self) -> "Mixture":
        """Without outliers and transforms, neither of which makes clusters harder to tell apart."""
        discrete, dim = self.discrete, self.clusters.means.shape[1]
        discrete = discrete and replace(discrete, positions=dim + np.arange(len(discrete.positions)))
        return replace(self, outlier_share=0.0, outliers=None, transforms=(), discrete=discrete)

    @cached_property
    def _subcluster_laws(self) -> Categoricals:
        assert self.subcluster_weights is not None
        return Categoricals(self.subcluster_weights)

    @cached_property
    def _source_laws(self) -> Categoricals:
        assert self.sources
        return Categoricals(self.sources.shares)

    def sample(self, streams: Callable[[Part], Generator], labels: Ints, rows: Ints | range, out: Floats) -> Ints:
        """Fill ``out`` with one row for each label, and return their subclusters: the labels, if there are none."""
        own, strays = labels, np.empty(0, dtype=np.intp)
        if self.outliers:
            own, strays = np.maximum(labels, 0), np.flatnonzero(labels < 0)
        if self.sources:
            own = self.sources.labels[own, self._source_laws.sample(streams(Part.SOURCES), own)]
        if (weights := self.subcluster_weights) is not None:
            own = own * weights.shape[1] + self._subcluster_laws.sample(streams(Part.SUBCLUSTERS), own)
        dim = self.clusters.means.shape[1]
        X = out if out.shape[1] == dim else np.empty((len(out), dim))
        self.clusters.sample(streams(Part.COORDINATES), own, rows, X)
        if self.outliers:
            X[strays], own[strays] = self.outliers.sample(streams(Part.OUTLIERS), len(strays)), -1
        for transform in self.transforms:
            X = transform.sample(streams(Part.NOISE), X)
        if self.discrete:
            self._interleave(X, self.discrete.sample(streams(Part.DISCRETE), own), out)
        elif X is not out:
            out[:] = X
        return own

    @property
    def work(self) -> int:
        """About the cost of one row's densities."""
        return self.clusters.work + (self.discrete.chances.size // 8 if self.discrete else 0)

    @cached_property
    def _log_weights(self) -> Floats:
        weights = self.weights * (1 - self.outlier_share)
        if self.subcluster_weights is not None:
            weights = np.maximum(weights[:, None] * self.subcluster_weights, np.finfo(float).tiny).ravel()
        return np.log(weights)[:, None]

    def log_joint(self, X: Floats, rows: Ints | range | None = None) -> Floats:
        """(K, n) log of weight times density, with a last row for the outliers if there are any."""
        discrete: Floats = np.zeros((2, 1))
        if self.discrete:
            discrete = self.discrete.log_probabilities(X[:, self.discrete.positions])
            X = X[:, self.discrete.continuous_positions(self.dim)]
        log_jacobian: Floats | float = 0.0
        for transform in reversed(self.transforms):
            X, term = transform.inverse(X)
            log_jacobian = log_jacobian + term
        joint = self.clusters.log_densities(X, range(len(X)) if rows is None else rows)
        joint += self._log_weights + discrete[:-1]
        if self.subcluster_weights is not None:
            joint = log_sum_exp(joint.reshape(*self.subcluster_weights.shape, -1))
        if self.sources:
            weights, (labels, shares) = self.weights, self.sources
            joint = log_sum_exp(joint[labels] + np.log(shares * weights[:, None] / weights[labels])[..., None])
        if self.outliers:
            joint = np.vstack([joint, np.log(self.outlier_share) + self.outliers.log_density(X) + discrete[-1]])
        if self.transforms:
            joint += log_jacobian
        return joint

    def log_joints(self, X: Floats, rows: Ints | range | None = None) -> Iterator[Floats]:
        """``log_joint`` over runs of rows, each small enough to stay in the cache."""
        rows = range(len(X)) if rows is None else rows
        values = len(self._log_weights) * X.shape[1]
        step = max(1, 2**17 // values, min(32, 2**24 // values))
        return (self.log_joint(X[i : i + step], rows[i : i + step]) for i in range(0, len(X), step))

    def log_density(self, X: Floats, rows: Ints | range | None = None) -> Floats:
        """(n,), with the weights rescaled so that it integrates to 1."""
        total = self.outlier_share + (1 - self.outlier_share) * self.weights.sum()
        return np.concatenate([np.logaddexp.reduce(joint) for joint in self.log_joints(X, rows)]) - np.log(total)

    def classify(self, X: Floats, rows: Ints | range | None = None) -> Ints:
        """The most probable cluster of each row. It calls none an outlier, which no partition score rewards."""
        return np.concatenate([joint[: len(self.weights)].argmax(axis=0) for joint in self.log_joints(X, rows)])

    def posteriors(self, X: Floats, rows: Ints | range | None = None) -> Iterator[Floats]:
        """Runs of the (n, K) chances that each row came from each cluster; outliers have a last column."""
        for joint in self.log_joints(X, rows):
            odds = np.exp(joint - joint.max(axis=0))
            yield (odds / odds.sum(axis=0)).T
