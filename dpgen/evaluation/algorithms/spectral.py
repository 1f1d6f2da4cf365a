from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from dpgen.arrays import Floats
from dpgen.evaluation.algorithms import Fit, Given
from dpgen.evaluation.algorithms.builtin import Builtin, ClusterCount, cluster_count


@dataclass(frozen=True)
class Spectral(Builtin):
    """Clusters in the leading eigenvectors of the nearest-neighbour graph, which has no scale to tune."""

    name: ClassVar[str] = "spectral"
    n_clusters: ClusterCount = "true_k"
    n_neighbors: int = 10
    max_rows: int = 30_000

    def memory(self, n: int, dim: int) -> float:
        return 4.0 * n**2 if dim > 3 else super().memory(n, dim)  # the Laplacian's factors fill in

    def fit(self, X: Floats, given: Given) -> Fit:
        from sklearn.cluster import SpectralClustering

        n, k = len(X), cluster_count(self.n_clusters, given, X)
        if k in (1, n):  # only one partition has so many clusters, and the eigensolver refuses both
            return Fit(np.arange(n) % k)
        model = SpectralClustering(
            k, affinity="nearest_neighbors", n_neighbors=min(self.n_neighbors, n), random_state=given.seed
        )
        return Fit(model.fit_predict(X))
