from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from dpgen.arrays import Floats
from dpgen.evaluation.algorithms import Fit, Given
from dpgen.evaluation.algorithms.builtin import Builtin, cluster_count
from dpgen.evaluation.algorithms.fields import ClusterCount


@dataclass(frozen=True)
class DPMM(Builtin):
    """dpgen's own DirichletProcessMixture, which has nothing to tune. It finds K unless ``n_clusters`` gives it."""

    name: ClassVar[str] = "dpmm"
    libraries: ClassVar[tuple[str, ...]] = ("scikit-learn", "numba")
    n_clusters: ClusterCount | None = None
    fit_rows: int | None = None

    def memory(self, n: int, dim: int) -> float:
        return 8.0 * (n * (dim + 4) + 200 * dim**2)

    def warm_up(self) -> None:
        # Joining has compiled loops of its own, which only a fit with more components than clusters loads.
        DPMM(n_clusters=2).cluster(np.eye(3).repeat(4, axis=0), Given(0))
        super().warm_up()

    def fit(self, X: Floats, given: Given) -> Fit:
        from dpgen.inference.estimator import DirichletProcessMixture

        k = None if self.n_clusters is None else cluster_count(self.n_clusters, given, X)
        model = DirichletProcessMixture(n_clusters=k, random_state=given.seed, n_jobs=given.threads).fit(X)
        return Fit(model.labels_, bool(model.converged_), predict=model.predict)
