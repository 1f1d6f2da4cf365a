from dataclasses import dataclass
from typing import Any, ClassVar, Literal

import numpy as np

from dpgen.arrays import Floats
from dpgen.evaluation.algorithms import CannotRun, Fit, Given
from dpgen.evaluation.algorithms.builtin import Builtin
from dpgen.evaluation.algorithms.fields import Metric, refuse_scale_beside
from dpgen.evaluation.algorithms.geometry import near_origin
from dpgen.machine import memory_shortfall

MARGIN = 1.3


@dataclass(frozen=True)
class DBSCAN(Builtin):
    """Connected dense regions (Ester et al., 1996).

    When unset, ``min_samples`` is 2 dim, kept within 4 to 10, and ``eps`` is a little past the knee of the
    sorted distances to that neighbour: at the knee itself, a tenth of a Gaussian cluster is called noise.
    """

    name: ClassVar[str] = "dbscan"
    eps: float | None = None
    min_samples: int | None = None
    max_rows: int = 1_000_000
    eps_scale: float = 1.0
    metric: Metric = "euclidean"
    metric_params: dict[str, Any] | None = None
    p: float = 2.0
    algorithm: Literal["auto", "ball_tree", "kd_tree", "brute"] = "auto"
    leaf_size: int = 30

    def __post_init__(self) -> None:
        super().__post_init__()
        refuse_scale_beside(self, "eps_scale", "eps")

    def search_space(self, n: int, dim: int) -> dict[str, Any]:
        from scipy.stats import loguniform

        scale = {"eps_scale": loguniform(0.3, 1.5)} if self.eps is None else {}
        return scale | {"min_samples": [3, 4, 6, 10, 15, 25]}

    def fit(self, X: Floats, given: Given) -> Fit:
        from sklearn import cluster
        from sklearn.neighbors import NearestNeighbors

        (n, dim), X = X.shape, near_origin(X, self.metric)
        neighbours = min(n, self.min_samples or min(10, max(4, 2 * dim)))
        index = self.estimator(NearestNeighbors, n_neighbors=neighbours).fit(X)
        probes = X[np.random.default_rng(given.seed).permutation(n)[:5000]]
        eps = self.eps or self.eps_scale * MARGIN * _knee(index.kneighbors(probes)[0][:, -1])
        # scikit-learn holds every row's neighbourhood at once.
        crowd = np.mean([len(rows) for rows in index.radius_neighbors(probes[:20], eps, return_distance=False)])
        if shortfall := memory_shortfall(8 * n * crowd):
            raise CannotRun(f"at eps={eps:.3g}, holding the neighbourhoods {shortfall}")
        return Fit(self.estimator(cluster.DBSCAN, eps=eps, min_samples=neighbours).fit_predict(X))


def _knee(distances: Floats) -> float:
    """Where the sorted curve lies farthest under its chord. The top 1% is cut, or one far row would decide."""
    curve = np.sort(distances)[: max(2, int(0.99 * len(distances)))]
    knee = curve[np.argmax(np.linspace(curve[0], curve[-1], len(curve)) - curve)]
    return max(float(knee), 1e-300)
