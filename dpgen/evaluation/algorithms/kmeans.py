from dataclasses import dataclass
from typing import ClassVar

from dpgen.arrays import Floats
from dpgen.evaluation.algorithms import CannotRun, Fit, Given
from dpgen.evaluation.algorithms.builtin import Builtin, ClusterCount, cluster_count

MOST_DISTANCES = 10**10


@dataclass(frozen=True)
class KMeans(Builtin):
    """Lloyd's algorithm from k-means++ starts, the best of ``n_init``."""

    name: ClassVar[str] = "kmeans"
    n_clusters: ClusterCount = "true_k"
    n_init: int = 10
    max_iter: int = 300
    fit_rows: int | None = None

    def fit(self, X: Floats, given: Given) -> Fit:
        from sklearn import cluster

        k = cluster_count(self.n_clusters, given, X)
        if k * len(X) > MOST_DISTANCES:
            raise CannotRun(f"{len(X):,} rows times {k:,} centres is past {MOST_DISTANCES:.0e} distances a step")
        model = cluster.KMeans(k, n_init=self.n_init, max_iter=self.max_iter, random_state=given.seed).fit(X)
        return Fit(model.labels_, bool(model.n_iter_ < self.max_iter), predict=model.predict)
