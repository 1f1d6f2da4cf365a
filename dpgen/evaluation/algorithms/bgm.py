import math
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar, Literal

import numpy as np

from dpgen.arrays import Floats
from dpgen.evaluation.algorithms import Fit, Given
from dpgen.evaluation.algorithms.bgm_default import FIRST_COMPONENTS, all_in_use, mixture_memory
from dpgen.evaluation.algorithms.builtin import Builtin
from dpgen.evaluation.algorithms.fields import CovarianceType, MixtureStart, NonNegative
from dpgen.evaluation.algorithms.mixtures.units import Units, dequantize
from dpgen.machine import memory_shortfall

if TYPE_CHECKING:
    from dpgen.evaluation.algorithms.mixtures.prior import NormalInverseWishart

MOST_COMPONENTS = 480
TOLERANCE_PER_ROW = 1e-4


@dataclass(frozen=True)
class BGM(Builtin):
    """scikit-learn's BayesianGaussianMixture, with a good start and with priors taken from the data.

    scikit-learn expects every cluster to be as wide as the whole dataset, which merges plain clusters in few
    dimensions and shatters them in many; ``width_scale`` multiplies the width expected here. Nothing depends on
    labels, alpha, K or a column's unit.
    """

    name: ClassVar[str] = "bgm"
    n_components: int | None = None
    max_iter: int = 500
    n_init: int = 1
    fit_rows: int | None = None
    weight_concentration_prior: float = 1.0
    mean_precision_prior: float | None = None
    degrees_of_freedom_prior: float | None = None
    width_scale: float = 1.0
    covariance_type: CovarianceType | None = None
    weight_concentration_prior_type: Literal["dirichlet_process", "dirichlet_distribution"] = "dirichlet_process"
    init_params: MixtureStart = "kmeans"
    tol: NonNegative | None = None
    reg_covar: NonNegative = 1e-9

    def memory(self, n: int, dim: int) -> float:
        return mixture_memory(n, dim, min(n, self.n_components or FIRST_COMPONENTS))

    def search_space(self, n: int, dim: int) -> dict[str, Any]:
        from scipy.stats import loguniform

        return {
            "width_scale": loguniform(0.7, 2),
            "weight_concentration_prior": loguniform(0.01, 100),
            "covariance_type": [None, "tied", "diag"],
        }

    def fit(self, X: Floats, given: Given) -> Fit:
        from dpgen.evaluation.algorithms.mixtures.search import Search, largest_first

        (n, dim), units = X.shape, Units.of(X)
        most = min(n, self.n_components or _affordable_components(n, dim))
        search = Search(
            estimator=partial(self._estimator, random_state=given.seed),
            prior=self._prior,
            concentration=self.weight_concentration_prior,
            first_components=min(self.n_components or FIRST_COMPONENTS, math.ceil(n / 2)),
            most_components=most,
            n_init=self.n_init,
            init_params=self.init_params,
            seed=given.seed,
        )
        rows = dequantize(units.apply(X), given.seed)
        start = largest_first(search.responsibilities(rows))
        prior = self._prior(rows, start)

        widths = np.sqrt(np.diag(prior.covariance))  # a spherical covariance has a meaning only in these units
        units, prior = units.times(widths), replace(prior, covariance=prior.covariance / np.outer(widths, widths))
        rows /= widths
        form = self.covariance_type or _default_covariance_type(*rows.shape)
        model = self._estimator(rows, prior, form, n_components=start.shape[1], random_state=given.seed)
        model.fit_from(rows, start)
        return Fit(
            model.predict(units.apply(X)),
            bool(model.converged_),
            note=all_in_use(most) if model.n_components == most < n else None,
            predict=lambda rows: model.predict(units.apply(rows)),
            probabilities=lambda rows: model.predict_proba(units.apply(rows)),
        )

    def _prior(self, X: Floats, responsibilities: Floats) -> "NormalInverseWishart":
        from dpgen.evaluation.algorithms.mixtures.prior import NormalInverseWishart

        estimated = NormalInverseWishart.estimate(X, responsibilities)
        if (self.degrees_of_freedom_prior or math.inf) <= X.shape[1] - 1:
            raise ValueError(f"degrees_of_freedom_prior must be above dim - 1, got {self.degrees_of_freedom_prior}")
        return NormalInverseWishart(
            self.width_scale**2 * estimated.covariance,
            self.degrees_of_freedom_prior or estimated.degrees_of_freedom,
            self.mean_precision_prior or estimated.mean_precision,
        )

    def _estimator(self, X: Floats, prior: "NormalInverseWishart", form: str, **parameters: Any) -> Any:
        from dpgen.evaluation.algorithms.mixtures.estimators import StartedBayesianGaussianMixture

        scale = prior.degrees_of_freedom * prior.covariance
        computed = {
            "covariance_type": form,
            "covariance_prior": {"diag": np.diag(scale), "spherical": np.diag(scale).mean()}.get(form, scale),
            "mean_prior": np.zeros(X.shape[1]),
            "degrees_of_freedom_prior": prior.degrees_of_freedom,
            "mean_precision_prior": prior.mean_precision,
            "tol": TOLERANCE_PER_ROW * len(X) if self.tol is None else self.tol,  # it bounds a sum over the rows
            "n_init": 1,
        }
        return self.estimator(StartedBayesianGaussianMixture, **computed | parameters)


def _default_covariance_type(n: int, dim: int) -> str:
    """With many columns and few rows, full covariances are slow and hardly move from their prior."""
    return "diag" if dim > max(100, n / 10) else "full"


def _affordable_components(n: int, dim: int) -> int:
    components = MOST_COMPONENTS
    while components > FIRST_COMPONENTS and memory_shortfall(mixture_memory(n, dim, components)):
        components //= 2
    return components
