from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from dpgen.arrays import Floats
from dpgen.evaluation.algorithms import CannotRun, Fit, Given
from dpgen.evaluation.algorithms.builtin import Builtin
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

    def fit(self, X: Floats, given: Given) -> Fit:
        from sklearn import cluster
        from sklearn.neighbors import NearestNeighbors

        n, dim = X.shape
        neighbours = min(n, self.min_samples or min(10, max(4, 2 * dim)))
        index = NearestNeighbors(n_neighbors=neighbours).fit(X)
        probes = X[np.random.default_rng(given.seed).permutation(n)[:5000]]
        eps = self.eps or MARGIN * _knee(index.kneighbors(probes)[0][:, -1])
        # scikit-learn holds every row's neighbourhood at once.
        crowd = np.mean([len(rows) for rows in index.radius_neighbors(probes[:20], eps, return_distance=False)])
        if shortfall := memory_shortfall(8 * n * crowd):
            raise CannotRun(f"at eps={eps:.3g}, holding the neighbourhoods {shortfall}")
        return Fit(cluster.DBSCAN(eps, min_samples=neighbours).fit_predict(X))


def _knee(distances: Floats) -> float:
    """Where the sorted curve lies farthest under its chord. The top 1% is cut, or one far row would decide."""
    curve = np.sort(distances)[: max(2, int(0.99 * len(distances)))]
    knee = curve[np.argmax(np.linspace(curve[0], curve[-1], len(curve)) - curve)]
    return max(float(knee), 1e-300)
