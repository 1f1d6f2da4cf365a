from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from dpgen.arrays import Floats, Ints
from dpgen.evaluation.algorithms import Fit, Given
from dpgen.evaluation.algorithms.builtin import Builtin
from dpgen.evaluation.algorithms.geometry import near_origin


@dataclass(frozen=True)
class KMeansSilhouette(Builtin):
    """k-means with the number of clusters that has the highest mean silhouette (Rousseeuw, 1987)."""

    name: ClassVar[str] = "kmeans_silhouette"
    max_clusters: int = 100
    n_init: int = 1
    sample_size: int = 2000

    def fit(self, X: Floats, given: Given) -> Fit:
        from sklearn.cluster import KMeans
        from sklearn.metrics import pairwise_distances

        X = near_origin(X)
        sample = np.random.default_rng(given.seed).permutation(len(X))[: self.sample_size]
        distances = pairwise_distances(X[sample])
        counts = candidate_counts(max(2, min(self.max_clusters, len(X) // 2)))
        models = (KMeans(k, n_init=self.n_init, random_state=given.seed).fit(X) for k in counts)
        best = max(models, key=lambda model: mean_silhouette(distances, model.labels_[sample]))
        return Fit(best.labels_)


def candidate_counts(most: int) -> list[int]:
    """Every count from 2 to 12, then steps of about a sixth, and ``most`` itself."""
    counts = [2]
    while counts[-1] < most:
        counts.append(min(most, counts[-1] + 1 + counts[-1] // 12 * 2))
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
