from dataclasses import dataclass
from typing import ClassVar

from dpgen.arrays import Floats
from dpgen.evaluation.algorithms import Fit, Given
from dpgen.evaluation.algorithms.builtin import Builtin


@dataclass(frozen=True)
class HDBSCAN(Builtin):
    """The most stable clusters of the density hierarchy (Campello, Moulavi and Sander, 2013).

    ``min_cluster_size`` is sqrt(n) / 3 when unset, and at least 5: a fixed size shatters large samples.
    """

    name: ClassVar[str] = "hdbscan"
    min_cluster_size: int | None = None
    min_samples: int | None = None
    max_rows: int = 200_000

    def fit(self, X: Floats, given: Given) -> Fit:
        from sklearn import cluster

        size = self.min_cluster_size or max(5, round(len(X) ** 0.5 / 3))
        return Fit(cluster.HDBSCAN(size, min(len(X), self.min_samples or size), copy=True).fit_predict(X))
