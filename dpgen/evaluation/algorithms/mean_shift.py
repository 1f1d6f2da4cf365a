from dataclasses import dataclass
from typing import ClassVar

from dpgen.arrays import Floats
from dpgen.evaluation.algorithms import Fit, Given
from dpgen.evaluation.algorithms.builtin import Builtin


@dataclass(frozen=True)
class MeanShift(Builtin):
    """The modes of a kernel density, climbed from ``starts`` rows spread by k-means++.

    ``bandwidth`` is, when unset, the mean distance within which a row has a fifth of the others.
    """

    name: ClassVar[str] = "mean_shift"
    bandwidth: float | None = None
    starts: int = 200
    fit_rows: int | None = None
    max_rows: int = 1_000_000

    def fit(self, X: Floats, given: Given) -> Fit:
        from sklearn import cluster

        share = max(0.2, min(1.0, 2.5 / len(X)))
        width = self.bandwidth or cluster.estimate_bandwidth(X, quantile=share, n_samples=1000, random_state=given.seed)
        starts, _ = cluster.kmeans_plusplus(X, min(len(X), self.starts), random_state=given.seed)
        model = cluster.MeanShift(bandwidth=max(width, 1e-300), seeds=starts).fit(X)
        return Fit(model.labels_, bool(model.n_iter_ < model.max_iter), predict=model.predict)
