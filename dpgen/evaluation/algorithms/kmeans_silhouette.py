from dataclasses import dataclass
from typing import Any, ClassVar, Literal

import numpy as np

from dpgen.arrays import Floats, Ints
from dpgen.checks import whole
from dpgen.evaluation.algorithms import Fit, Given
from dpgen.evaluation.algorithms.builtin import Builtin
from dpgen.evaluation.algorithms.fields import Metric, NonNegative
from dpgen.evaluation.algorithms.geometry import far_offset, moved, near_origin
from dpgen.evaluation.algorithms.kmeans import check_distances


@dataclass(frozen=True)
class KMeansSilhouette(Builtin):
    """k-means with the number of clusters that has the highest mean silhouette (Rousseeuw, 1987).

    Every fit has all the rows. The silhouette is that of ``sample_size`` rows, under ``metric``.
    """

    name: ClassVar[str] = "kmeans_silhouette"
    min_clusters: int = 2
    max_clusters: int = 100
    sample_size: int = 2000
    metric: Metric = "euclidean"
    n_init: int = 1
    max_iter: int = 300
    fit_rows: int | None = None
    init: Literal["k-means++", "random"] = "k-means++"
    tol: NonNegative = 1e-4
    algorithm: Literal["lloyd", "elkan"] = "lloyd"

    def __post_init__(self) -> None:
        super().__post_init__()
        whole("algorithm.min_clusters", self.min_clusters, low=2, high=max(2, self.max_clusters))
        whole("algorithm.max_clusters", self.max_clusters, low=2)

    def memory(self, n: int, dim: int) -> float:
        return super().memory(n, dim) + 16.0 * min(n, self.sample_size) ** 2

    def search_space(self, n: int, dim: int) -> dict[str, Any]:
        fewest = [count for count in (2, 3, 4, 6) if count <= self.max_clusters]
        return {"min_clusters": fewest, "n_init": [1, 3], "metric": ["euclidean", "sqeuclidean"]}

    def fit(self, X: Floats, given: Given) -> Fit:
        from sklearn.cluster import KMeans
        from sklearn.metrics import pairwise_distances

        sample = np.random.default_rng(given.seed).permutation(len(X))[: self.sample_size]
        distances = pairwise_distances(near_origin(X[sample], self.metric), metric=self.metric)
        offset = far_offset(X)
        X = moved(X, offset)
        # With most rows alone in a cluster, the silhouette says nothing.
        most = min(self.max_clusters, max(self.min_clusters, len(X) // 2), len(X))
        check_distances(len(X), most)
        counts = _candidate_counts(min(self.min_clusters, most), most)
        models = (self.estimator(KMeans, n_clusters=k, random_state=given.seed).fit(X) for k in counts)
        best = max(models, key=lambda model: mean_silhouette(distances, model.labels_[sample]))
        is_capped = best.n_clusters == self.max_clusters
        return Fit(
            best.labels_,
            bool(best.n_iter_ < self.max_iter),
            note="the silhouette was highest at algorithm.max_clusters" if is_capped else None,
            predict=lambda rows: best.predict(moved(rows, offset)),
        )


def _candidate_counts(fewest: int, most: int) -> list[int]:
    """Every count up to 12, then steps of about a fifth."""
    counts = [fewest]
    while (last := counts[-1]) < most:
        counts.append(min(most, last + 1 + last // 12 * 2))
    return counts


def mean_silhouette(distances: Floats, labels: Ints) -> float:
    """scikit-learn's ``silhouette_score`` in one matrix product, since it is called for every count."""
    _, labels, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    if len(sizes) == 1:
        return -1.0
    is_member = labels[:, None] == np.arange(len(sizes))
    totals = distances @ is_member
    within = totals[is_member] / np.maximum(sizes[labels] - 1, 1)
    nearest = np.where(is_member, np.inf, totals / sizes).min(axis=1)
    widths = (nearest - within) / np.maximum(np.maximum(nearest, within), np.finfo(float).tiny)
    return float(np.where(sizes[labels] > 1, widths, 0).mean())
