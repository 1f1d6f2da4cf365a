from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any, ClassVar

import numpy as np

from dpgen.arrays import Floats
from dpgen.checks import whole
from dpgen.evaluation.algorithms import Fit, Given
from dpgen.evaluation.algorithms.builtin import Builtin, cluster_count
from dpgen.evaluation.algorithms.fields import ClusterCount, Metric, Share
from dpgen.evaluation.algorithms.geometry import near_origin


@dataclass(frozen=True)
class Genie(Builtin):
    """Single linkage that keeps the clusters' sizes from growing uneven (Gagolewski, Bartoszuk and Cena, 2016)."""

    name: ClassVar[str] = "genie"
    libraries: ClassVar[tuple[str, ...]] = ("genieclust",)
    n_clusters: ClusterCount = "true_k"
    gini_threshold: Share = 0.3
    M: Annotated[int, partial(whole, low=0)] = 0
    metric: Metric = "euclidean"
    max_rows: int = 1_000_000

    def search_space(self, n: int, dim: int) -> dict[str, Any]:
        return {"gini_threshold": [0.1, 0.2, 0.3, 0.4, 0.5, 0.7], "M": [0, 3, 5, 10]}

    def fit(self, X: Floats, given: Given) -> Fit:
        import genieclust

        n, k = len(X), cluster_count(self.n_clusters, given, X)
        if k in (1, n):  # only one partition has so many clusters
            return Fit(np.arange(n) % k)
        if X.shape[1] == 1:  # genieclust refuses one column, and zeros change no distance
            X = np.column_stack([X, np.zeros(n)])
        model = self.estimator(genieclust.Genie, n_clusters=k, M=min(self.M, n - 1))
        return Fit(model.fit_predict(near_origin(X, self.metric)))
