from dataclasses import dataclass
from typing import Any, ClassVar, Literal

from dpgen.arrays import Floats
from dpgen.checks import set_fields
from dpgen.errors import SpecError
from dpgen.evaluation.algorithms import TRUE_K, Fit, Given
from dpgen.evaluation.algorithms.builtin import Builtin, cluster_count
from dpgen.evaluation.algorithms.fields import ClusterCount, Metric, NonNegative
from dpgen.evaluation.algorithms.geometry import near_origin


@dataclass(frozen=True)
class Agglomerative(Builtin):
    """Bottom-up merging, cut at ``n_clusters`` or at ``distance_threshold``."""

    name: ClassVar[str] = "agglomerative"
    n_clusters: ClusterCount | None = "true_k"
    linkage: Literal["ward", "average", "complete", "single"] = "ward"
    max_rows: int = 100_000
    metric: Metric = "euclidean"
    distance_threshold: NonNegative | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.distance_threshold is not None and self.n_clusters == TRUE_K:
            set_fields(self, n_clusters=None)
        if (self.n_clusters is None) == (self.distance_threshold is None):
            raise SpecError("give one of algorithm.n_clusters and algorithm.distance_threshold")
        if self.linkage == "ward" and self.metric != "euclidean":
            raise SpecError(f"algorithm.metric={self.metric} needs algorithm.linkage=average, complete or single")

    def memory(self, n: int, dim: int) -> float:
        is_streamed = self.linkage == "single" and self.metric in ("euclidean", "manhattan")
        return super().memory(n, dim) if is_streamed else 8.0 * n**2

    def search_space(self, n: int, dim: int) -> dict[str, Any]:
        linkages = ["average", "complete", "single"]
        return {"linkage": ["ward", *linkages] if self.metric == "euclidean" else linkages}

    def fit(self, X: Floats, given: Given) -> Fit:
        from sklearn.cluster import AgglomerativeClustering

        k = None if self.n_clusters is None else cluster_count(self.n_clusters, given, X)
        return Fit(self.estimator(AgglomerativeClustering, n_clusters=k).fit_predict(near_origin(X, self.metric)))
