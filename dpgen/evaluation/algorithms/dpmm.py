from dataclasses import dataclass
from typing import ClassVar

from dpgen.arrays import Floats
from dpgen.evaluation.algorithms import Fit, Given
from dpgen.evaluation.algorithms.builtin import Builtin


@dataclass(frozen=True)
class DPMM(Builtin):
    """dpgen's own DirichletProcessMixture, which has nothing to tune."""

    name: ClassVar[str] = "dpmm"
    fit_rows: int | None = None

    def memory(self, n: int, dim: int) -> float:
        return 8.0 * (n * (dim + 4) + 200 * dim**2)

    def fit(self, X: Floats, given: Given) -> Fit:
        from dpgen.inference.estimator import DirichletProcessMixture

        model = DirichletProcessMixture(random_state=given.seed, n_jobs=given.threads).fit(X)
        return Fit(model.labels_, bool(model.converged_), predict=model.predict)
