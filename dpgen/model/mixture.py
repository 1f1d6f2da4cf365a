"""The true mixture behind a dataset: its rows, its exact density, and the labels that no method beats on average."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import cached_property

import numpy as np
from numpy.random import Generator

from dpgen.arrays import Columns, Floats, Ints
from dpgen.model.clusters import Clusters
from dpgen.model.components import components_from
from dpgen.model.outliers import Outliers
from dpgen.model.shapes import Shape
from dpgen.model.transforms import NoiseColumns, Transform, transformed_covariances, transforms_from

SIGNAL = "signal_"
"""Prefix of the cluster table's columns that describe the clusters before the transforms."""


class Part(Enum):
    """The parts of a row that each take their own random stream."""

    COORDINATES = auto()
    OUTLIERS = auto()
    NOISE = auto()


@dataclass(frozen=True, eq=False)
class Mixture:
    """The clusters that hold rows. Their weights sum to less than 1 by the unbroken stick.

    Methods take ``rows``, the places of X's rows in the dataset (0, 1, ... when unset), which matter under drift.
    """

    weights: Floats  # (K,), among the rows that are not outliers
    clusters: Clusters
    outlier_share: float = 0.0
    outliers: Outliers | None = None
    transforms: tuple[Transform, ...] = ()

    @classmethod
    def from_columns(cls, table: Columns, shared: Columns, shape: Shape, outlier_share: float) -> "Mixture":
        """The inverse of ``table()`` and ``shared()``."""
        signal = table | {name.removeprefix(SIGNAL): table[name] for name in table if name.startswith(SIGNAL)}
        outliers = shape.stored_outliers(shared) if outlier_share else None
        return cls(table["weight"], shape.stored_clusters(signal), outlier_share, outliers, transforms_from(shared))

    def table(self) -> Columns:
        """One row a cluster. ``mean``, ``covariance`` and ``velocity`` are in terms of the stored columns."""
        columns = self.clusters.columns()
        if self.transforms:
            shown: Columns = {name: self._image(v) for name, v in columns.items() if name in ("mean", "velocity")}
            if not all(isinstance(transform, NoiseColumns) for transform in self.transforms):
                shown["covariance"] = transformed_covariances(self.transforms, components_from(columns).factors)
            columns = shown | {name if name == "shape" else SIGNAL + name: v for name, v in columns.items()}
        return {"weight": self.weights} | columns

    def _image(self, points: Floats) -> Floats:
        points = points.copy()
        for transform in self.transforms:
            points = transform.forward(points)
        return points

    def shared(self) -> Columns:
        """The parameters that belong to no one cluster."""
        parts: list[Outliers | Transform] = [*([self.outliers] if self.outliers else []), *self.transforms]
        return {name: values for part in parts for name, values in part.columns().items()}

    @property
    def continuous_dim(self) -> int:
        """The number of columns after the transforms."""
        return self._image(self.clusters.means[:1]).shape[1]

    def then(self, transform: Transform) -> "Mixture":
        """The law of the rows after one more transform."""
        return replace(self, transforms=(*self.transforms, transform))

    def clusters_alone(self) -> "Mixture":
        """Without outliers and transforms, neither of which makes clusters harder to tell apart."""
        return replace(self, outlier_share=0.0, outliers=None, transforms=())

    def sample(self, streams: Callable[[Part], Generator], labels: Ints, rows: Ints | range, out: Floats) -> None:
        """Fill ``out`` with one row for each label."""
        dim = self.clusters.means.shape[1]
        X = out if out.shape[1] == dim else np.empty((len(out), dim))
        self.clusters.sample(streams(Part.COORDINATES), np.maximum(labels, 0) if self.outliers else labels, rows, X)
        if self.outliers:
            strays = np.flatnonzero(labels < 0)
            X[strays] = self.outliers.sample(streams(Part.OUTLIERS), len(strays))
        for transform in self.transforms:
            X = transform.sample(streams(Part.NOISE), X)
        if X is not out:
            out[:] = X

    @property
    def work(self) -> int:
        """About the cost of one row's densities. BLAS does some eight products in the time of one elsewhere."""
        return len(self.weights) * (4 + self.clusters.means.shape[1] + self.clusters.numbers_each // 8)

    @cached_property
    def _log_weights(self) -> Floats:
        return np.log(self.weights * (1 - self.outlier_share))[:, None]

    def log_joint(self, X: Floats, rows: Ints | range | None = None) -> Floats:
        """(K, n) log of weight times density, with a last row for the outliers if there are any."""
        log_jacobian: Floats | float = 0.0
        for transform in reversed(self.transforms):
            X, term = transform.inverse(X)
            log_jacobian = log_jacobian + term
        joint = self.clusters.log_densities(X, range(len(X)) if rows is None else rows)
        joint += self._log_weights
        if self.outliers:
            joint = np.vstack([joint, np.log(self.outlier_share) + self.outliers.log_density(X)])
        if self.transforms:
            joint += log_jacobian
        return joint

    def log_joints(self, X: Floats, rows: Ints | range | None = None) -> Iterator[Floats]:
        """``log_joint`` over runs of rows, each small enough to stay in the cache."""
        rows = range(len(X)) if rows is None else rows
        step = max(1, 2**17 // (len(self.weights) * X.shape[1]), min(32, 2**22 // (len(self.weights) * X.shape[1])))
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
