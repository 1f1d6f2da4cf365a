from dataclasses import dataclass
from typing import Any, ClassVar, Literal

from dpgen.arrays import Floats
from dpgen.evaluation.algorithms import Fit, Given
from dpgen.evaluation.algorithms.builtin import Builtin
from dpgen.evaluation.algorithms.fields import Metric, NonNegative, refuse_scale_beside
from dpgen.evaluation.algorithms.geometry import near_origin

TREE_METRICS = ("euclidean", "manhattan", "chebyshev", "minkowski")
"""With these, scikit-learn need not hold every distance."""


@dataclass(frozen=True)
class HDBSCAN(Builtin):
    """The most stable clusters of the density hierarchy (Campello, Moulavi and Sander, 2013).

    ``min_cluster_size`` is ``size_scale`` times sqrt(n) / 3 when unset, and at least 5: a fixed size shatters
    large samples.
    """

    name: ClassVar[str] = "hdbscan"
    min_cluster_size: int | None = None
    min_samples: int | None = None
    max_rows: int = 200_000
    size_scale: float = 1.0
    metric: Metric = "euclidean"
    metric_params: dict[str, Any] | None = None
    cluster_selection_method: Literal["eom", "leaf"] = "eom"
    cluster_selection_epsilon: NonNegative = 0.0
    max_cluster_size: int | None = None
    allow_single_cluster: bool = False
    alpha: float = 1.0
    algorithm: Literal["auto", "ball_tree", "kd_tree", "brute"] = "auto"
    leaf_size: int = 40

    def __post_init__(self) -> None:
        super().__post_init__()
        refuse_scale_beside(self, "size_scale", "min_cluster_size")

    def memory(self, n: int, dim: int) -> float:
        has_tree = self.metric in TREE_METRICS and self.algorithm != "brute"
        return super().memory(n, dim) if has_tree else 16.0 * n**2

    def search_space(self, n: int, dim: int) -> dict[str, Any]:
        from scipy.stats import loguniform

        scale = {"size_scale": loguniform(0.3, 5)} if self.min_cluster_size is None else {}
        return scale | {"min_samples": [None, 1, 2, 5, 10], "cluster_selection_method": ["eom", "leaf"]}

    def fit(self, X: Floats, given: Given) -> Fit:
        from sklearn import cluster

        size = self.min_cluster_size or max(5, round(self.size_scale * len(X) ** 0.5 / 3))
        neighbours = min(len(X), self.min_samples or size)
        model = self.estimator(cluster.HDBSCAN, min_cluster_size=size, min_samples=neighbours, copy=True)
        return Fit(model.fit_predict(near_origin(X, self.metric)))
