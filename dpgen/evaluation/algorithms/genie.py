from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from dpgen.arrays import Floats
from dpgen.evaluation.algorithms import Fit, Given
from dpgen.evaluation.algorithms.builtin import Builtin, ClusterCount, cluster_count
from dpgen.evaluation.algorithms.geometry import near_origin


@dataclass(frozen=True)
class Genie(Builtin):
    """Single linkage that keeps the clusters' sizes from growing uneven (Gagolewski, Bartoszuk and Cena, 2016)."""

    name: ClassVar[str] = "genie"
    libraries: ClassVar[tuple[str, ...]] = ("genieclust",)
    n_clusters: ClusterCount = "true_k"
    gini_threshold: float = 0.3
    metric: str = "l2"
    max_rows: int = 1_000_000

    def fit(self, X: Floats, given: Given) -> Fit:
        import genieclust

        n, k = len(X), cluster_count(self.n_clusters, given, X)
        if k in (1, n):  # only one partition has so many clusters
            return Fit(np.arange(n) % k)
        model = genieclust.Genie(k, gini_threshold=self.gini_threshold, metric=self.metric)
        return Fit(model.fit_predict(near_origin(X, self.metric)))
