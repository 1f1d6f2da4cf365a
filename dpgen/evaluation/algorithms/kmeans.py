from dataclasses import dataclass
from typing import Any, ClassVar, Literal

from dpgen.arrays import Floats
from dpgen.evaluation.algorithms import CannotRun, Fit, Given
from dpgen.evaluation.algorithms.builtin import Builtin, cluster_count
from dpgen.evaluation.algorithms.fields import ClusterCount, NonNegative
from dpgen.evaluation.algorithms.geometry import far_offset, moved

MOST_DISTANCES = 10**10


@dataclass(frozen=True)
class KMeans(Builtin):
    """Lloyd's algorithm from k-means++ starts, the best of ``n_init``."""

    name: ClassVar[str] = "kmeans"
    n_clusters: ClusterCount = "true_k"
    n_init: int = 10
    max_iter: int = 300
    fit_rows: int | None = None
    init: Literal["k-means++", "random"] = "k-means++"
    tol: NonNegative = 1e-4
    algorithm: Literal["lloyd", "elkan"] = "lloyd"

    def search_space(self, n: int, dim: int) -> dict[str, Any]:
        return {"init": ["k-means++", "random"], "n_init": [1, 3, 10, 30]}

    def fit(self, X: Floats, given: Given) -> Fit:
        from sklearn import cluster

        k, offset = cluster_count(self.n_clusters, given, X), far_offset(X)
        check_distances(len(X), k)
        model = self.estimator(cluster.KMeans, n_clusters=k, random_state=given.seed).fit(moved(X, offset))
        converged = bool(model.n_iter_ < self.max_iter)
        return Fit(model.labels_, converged, predict=lambda rows: model.predict(moved(rows, offset)))


def check_distances(n: int, centres: int) -> None:
    if n * centres > MOST_DISTANCES:
        raise CannotRun(f"{n:,} rows times {centres:,} centres is past {MOST_DISTANCES:.0e} distances a step")
