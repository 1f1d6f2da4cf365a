from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from dpgen.arrays import Floats
from dpgen.evaluation.algorithms import Fit, Given
from dpgen.evaluation.algorithms.builtin import Builtin
from dpgen.evaluation.algorithms.fields import refuse_scale_beside
from dpgen.evaluation.algorithms.geometry import far_offset, moved

BLOCK = 2**20
"""Distances held at once."""


@dataclass(frozen=True)
class MeanShift(Builtin):
    """The modes of a kernel density, climbed from ``starts`` rows spread by k-means++, or from a grid's cells.

    ``bandwidth`` is, when unset, ``bandwidth_scale`` times the mean distance within which a row has a fifth of
    the others.
    """

    name: ClassVar[str] = "mean_shift"
    bandwidth: float | None = None
    starts: int = 200
    fit_rows: int | None = None
    max_rows: int = 1_000_000
    bandwidth_scale: float = 1.0
    bin_seeding: bool = False
    min_bin_freq: int = 1
    cluster_all: bool = True
    max_iter: int = 300

    def __post_init__(self) -> None:
        super().__post_init__()
        refuse_scale_beside(self, "bandwidth_scale", "bandwidth")

    def search_space(self, n: int, dim: int) -> dict[str, Any]:
        from scipy.stats import loguniform

        # In many dimensions all distances are alike, and a much smaller ball is empty.
        return {"bandwidth_scale": loguniform(0.15 ** (1 / dim**0.4), 1.3)} if self.bandwidth is None else {}

    def fit(self, X: Floats, given: Given) -> Fit:
        from sklearn import cluster

        offset = far_offset(X)
        X = moved(X, offset)
        width = self.bandwidth or max(self.bandwidth_scale * _usual_bandwidth(X, given.seed), 1e-150)
        if self.bin_seeding:
            starts = cluster.get_bin_seeds(X, width, self.min_bin_freq)
        else:
            starts, _ = cluster.kmeans_plusplus(X, min(len(X), self.starts), random_state=given.seed)
        modes, converged = _climb(X, starts.astype(float), width, self.max_iter)
        # scikit-learn takes the last step, joins the modes that lie close, and labels the rows.
        model = self.estimator(cluster.MeanShift, bandwidth=width, seeds=np.unique(modes, axis=0), max_iter=0).fit(X)

        def predict(rows: Floats) -> Any:
            labels = model.predict(rows := moved(rows, offset))
            is_near = np.linalg.norm(rows - model.cluster_centers_[labels], axis=1) <= width
            return np.where(is_near | self.cluster_all, labels, -1)

        return Fit(model.labels_, converged, predict=predict)


def _usual_bandwidth(X: Floats, seed: int) -> float:
    from sklearn.cluster import estimate_bandwidth

    return estimate_bandwidth(X, quantile=max(0.2, min(1.0, 2.5 / len(X))), n_samples=1000, random_state=seed)


def _climb(X: Floats, points: Floats, width: float, max_iter: int) -> tuple[Floats, bool]:
    """Moves every point to the mean of the rows within ``width``, until it rests. Also says if all came to rest.

    scikit-learn moves one point at a time, which is several times slower.
    """
    half_squares, moving = np.square(X).sum(axis=1) / 2, np.arange(len(points))
    for _ in range(max_iter):
        here = points[moving]
        limits = (width**2 - np.square(here).sum(axis=1, keepdims=True)) / 2
        sums, counts, step = np.zeros_like(here), np.zeros((len(here), 1)), max(1, BLOCK // len(here))
        for rows in (slice(start, start + step) for start in range(0, len(X), step)):
            is_within = (half_squares[rows] - here @ X[rows].T <= limits).astype(float)
            sums += is_within @ X[rows]
            counts += is_within.sum(axis=1, keepdims=True)
        points[moving] = np.where(counts > 0, sums / np.maximum(counts, 1), here)
        moving = moving[np.linalg.norm(points[moving] - here, axis=1) > 1e-3 * width]
        if len(moving) == 0:
            break
    return points, len(moving) == 0
