"""The true mixture behind a dataset: its exact density, and the labels that no method beats on average."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from dpgen.arrays import Columns, Floats, Ints
from dpgen.model.clusters import Clusters, ShapedClusters, clusters_from
from dpgen.model.contamination import Outliers, View, outliers_from

SIGNAL = "signal_"
"""Prefix of the cluster table's columns that describe the signal before noise columns, rotation and scales."""


@dataclass(frozen=True, eq=False)
class Mixture:
    """The clusters that hold rows. Their weights sum to less than 1 by the unbroken stick.

    Methods take ``rows``, the places of X's rows in the dataset (0, 1, ... when unset), which matter under drift.
    """

    weights: Floats  # (K,), among the rows that are not outliers
    clusters: Clusters
    outlier_share: float = 0.0
    outliers: Outliers | None = None
    view: View = field(default_factory=View)

    @classmethod
    def from_columns(cls, table: Columns, shared: Columns, shape: Any, outlier_share: float) -> "Mixture":
        """The inverse of ``table()`` and ``shared()``."""
        signal = table | {name.removeprefix(SIGNAL): table[name] for name in table if name.startswith(SIGNAL)}
        parts = clusters_from(signal, shape), outlier_share, outliers_from(shared, shape), View.from_columns(shared)
        return cls(table["weight"], *parts)

    def table(self) -> Columns:
        """One row a cluster. ``mean``, ``covariance`` and ``velocity`` are in terms of the stored columns."""
        columns = self.clusters.columns()
        if self.view.columns() and isinstance(self.clusters, ShapedClusters):
            shown: Columns = {
                name: self.view.shown_vectors(v) for name, v in columns.items() if name in ("mean", "velocity")
            }
            if self.view.transforms:
                shown["covariance"] = self.view.shown_covariances(self.clusters.components.factors)
            columns = shown | {name if name == "shape" else SIGNAL + name: v for name, v in columns.items()}
        return {"weight": self.weights} | columns

    def shared(self) -> Columns:
        """The parameters that belong to no one cluster."""
        return (self.outliers.columns() if self.outliers else {}) | self.view.columns()

    @property
    def work(self) -> int:
        """About the cost of one row's densities. BLAS does some eight products in the time of one elsewhere."""
        return len(self.weights) * (4 + self.clusters.means.shape[1] + self.clusters.numbers_each // 8)

    @cached_property
    def _log_weights(self) -> Floats:
        return np.log(self.weights * (1 - self.outlier_share))[:, None]

    def log_joint(self, X: Floats, rows: Ints | range | None = None) -> Floats:
        """(K, n) log of weight times density, with a last row for the outliers if there are any."""
        signal, shared = self.view.signal_of(X)
        joint = self.clusters.log_densities(signal, range(len(X)) if rows is None else rows)
        joint += self._log_weights
        if self.outliers:
            joint = np.vstack([joint, np.log(self.outlier_share) + self.outliers.log_density(signal)])
        if self.view.columns():
            joint += shared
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
