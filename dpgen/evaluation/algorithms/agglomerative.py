from dataclasses import dataclass
from typing import ClassVar

from dpgen.arrays import Floats
from dpgen.checks import one_of
from dpgen.evaluation.algorithms import Fit, Given
from dpgen.evaluation.algorithms.builtin import Builtin, ClusterCount, cluster_count


@dataclass(frozen=True)
class Agglomerative(Builtin):
    """Bottom-up merging, cut at ``n_clusters``."""

    name: ClassVar[str] = "agglomerative"
    n_clusters: ClusterCount = "true_k"
    linkage: str = "ward"
    max_rows: int = 100_000

    def __post_init__(self) -> None:
        super().__post_init__()
        one_of("algorithm.linkage", self.linkage, ["ward", "average", "complete", "single"])

    def memory(self, n: int, dim: int) -> float:
        return super().memory(n, dim) if self.linkage == "single" else 8.0 * n**2

    def fit(self, X: Floats, given: Given) -> Fit:
        from sklearn.cluster import AgglomerativeClustering

        k = cluster_count(self.n_clusters, given, X)
        return Fit(AgglomerativeClustering(k, linkage=self.linkage).fit_predict(X))
