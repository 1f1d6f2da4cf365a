"""A small clustering method, as an example. Put your own here."""

import numpy as np
from scipy.spatial.distance import cdist


class Peaks:
    """Each row joins its nearest denser row. A row with no denser one nearby starts a cluster.

    "Nearby" is ``reach`` times the distance to the row's own ``neighbours``-th neighbour, so no unit of length is
    needed. The idea is that of quick shift (Vedaldi and Soatto, 2008) and density peaks (Rodriguez and Laio, 2014).
    """

    def __init__(self, neighbours=10, reach=3.0):
        self.neighbours, self.reach = neighbours, reach

    def search_space(self, n, dim):
        return {"neighbours": {"integers": [4, max(5, n // 10)]}, "reach": {"loguniform": [1, 10]}}

    def fit_predict(self, X):
        distances = cdist(X, X)
        radius = np.sort(distances)[:, min(self.neighbours, len(X) - 1)]
        order = np.argsort(radius, kind="stable")  # the densest row first
        labels = np.arange(len(X))
        for place, row in enumerate(order[1:], 1):
            nearest = order[distances[row, order[:place]].argmin()]
            if distances[row, nearest] <= self.reach * radius[row]:
                labels[row] = labels[nearest]
        return labels
