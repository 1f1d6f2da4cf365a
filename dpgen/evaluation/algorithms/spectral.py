from dataclasses import dataclass
from typing import Any, ClassVar, Literal

import numpy as np

from dpgen.arrays import Floats
from dpgen.evaluation.algorithms import Fit, Given
from dpgen.evaluation.algorithms.builtin import Builtin, cluster_count
from dpgen.evaluation.algorithms.fields import ClusterCount, NonNegative
from dpgen.evaluation.algorithms.geometry import near_origin

Affinity = Literal["nearest_neighbors", "rbf", "laplacian", "cosine", "linear", "poly", "polynomial", "sigmoid", "chi2"]


@dataclass(frozen=True)
class Spectral(Builtin):
    """Clusters in the leading eigenvectors of the nearest-neighbour graph, which has no scale to tune."""

    name: ClassVar[str] = "spectral"
    n_clusters: ClusterCount = "true_k"
    n_neighbors: int = 10
    max_rows: int = 30_000
    affinity: Affinity = "nearest_neighbors"
    gamma: NonNegative = 1.0
    degree: NonNegative = 3.0
    coef0: NonNegative = 1.0
    assign_labels: Literal["kmeans", "discretize", "cluster_qr"] = "kmeans"
    n_init: int = 10
    n_components: int | None = None
    eigen_solver: Literal["arpack", "lobpcg", "amg"] = "arpack"
    eigen_tol: NonNegative | None = None

    def memory(self, n: int, dim: int) -> float:
        if self.affinity != "nearest_neighbors":
            return 32.0 * n**2
        return 4.0 * n**2 if dim > 3 else super().memory(n, dim)  # the Laplacian's factors fill in

    def search_space(self, n: int, dim: int) -> dict[str, Any]:
        return {"n_neighbors": [5, 7, 10, 15, 20, 30, 50], "assign_labels": ["kmeans", "discretize", "cluster_qr"]}

    def fit(self, X: Floats, given: Given) -> Fit:
        from sklearn.cluster import SpectralClustering

        n, k = len(X), cluster_count(self.n_clusters, given, X)
        if k in (1, n):  # only one partition has so many clusters, and the eigensolver refuses both
            return Fit(np.arange(n) % k)
        model = self.estimator(
            SpectralClustering,
            n_clusters=k,
            n_neighbors=min(self.n_neighbors, n),
            eigen_tol="auto" if self.eigen_tol is None else self.eigen_tol,
            random_state=given.seed,
        )
        return Fit(model.fit_predict(near_origin(X) if self.affinity in ("nearest_neighbors", "rbf") else X))
