import math
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

import numpy as np

from dpgen.arrays import Floats, Ints
from dpgen.evaluation.algorithms import Fit, Given
from dpgen.evaluation.algorithms.builtin import Builtin
from dpgen.evaluation.algorithms.fields import CovarianceType, MixtureStart, NonNegative
from dpgen.machine import memory_shortfall

FIRST_COMPONENTS = 30


@dataclass(frozen=True)
class DefaultBGM(Builtin):
    """BayesianGaussianMixture with scikit-learn's own priors and start.

    With ``n_components`` unset it starts from 30, and doubles them while all are in use and the
    evidence rises.
    """

    name: ClassVar[str] = "bgm_default"
    n_components: int | None = None
    max_iter: int = 100
    n_init: int = 1
    fit_rows: int | None = None
    covariance_type: CovarianceType = "full"
    weight_concentration_prior_type: Literal["dirichlet_process", "dirichlet_distribution"] = "dirichlet_process"
    weight_concentration_prior: float | None = None
    mean_precision_prior: float | None = None
    degrees_of_freedom_prior: float | None = None
    init_params: MixtureStart = "kmeans"
    tol: NonNegative = 1e-3
    reg_covar: NonNegative = 1e-6

    def memory(self, n: int, dim: int) -> float:
        return mixture_memory(n, dim, min(n, self.n_components or FIRST_COMPONENTS))

    def search_space(self, n: int, dim: int) -> dict[str, Any]:
        from scipy.stats import loguniform

        return {
            "covariance_type": ["full", "tied", "diag", "spherical"],
            "weight_concentration_prior": loguniform(0.001, 100),
            "mean_precision_prior": loguniform(0.001, 10),
        }

    def fit(self, X: Floats, given: Given) -> Fit:
        n, seed = len(X), given.seed
        model, labels = self._fit(X, min(n, self.n_components or min(FIRST_COMPONENTS, math.ceil(n / 2))), seed)
        note = None
        while len(np.unique(labels)) == model.n_components < n:
            more = min(2 * model.n_components, n)
            note = all_in_use(model.n_components)
            if self.n_components or not self._has_evidence or memory_shortfall(mixture_memory(n, X.shape[1], more)):
                break
            larger, new_labels = self._fit(X, more, seed)
            if not _log_evidence(larger) > _log_evidence(model):
                note = f"all {model.n_components} components are in use, and {more} fitted no better"
                break
            model, labels, note = larger, new_labels, None
        return Fit(labels, bool(model.converged_), note, model.predict, probabilities=model.predict_proba)

    @property
    def _has_evidence(self) -> bool:
        """Whether ``_log_evidence`` holds for this model."""
        return (self.covariance_type, self.weight_concentration_prior_type) == ("full", "dirichlet_process")

    def _fit(self, X: Floats, components: int, seed: int) -> tuple[Any, Ints]:
        from sklearn.mixture import BayesianGaussianMixture

        model = self.estimator(BayesianGaussianMixture, n_components=components, random_state=seed)
        return model, model.fit_predict(X)


def mixture_memory(n: int, dim: int, components: int) -> float:
    return 8.0 * (n * (6 * components + 4 * dim) + 4 * components * dim**2)


def all_in_use(components: int) -> str:
    return f"all {components} components are in use; algorithm.n_components= allows more"


def _log_evidence(model: Any) -> float:
    """The variational bound, with the prior's normaliser for each component, which scikit-learn leaves out.

    Only then can fits with different numbers of components be compared.
    """
    from scipy.special import multigammaln

    dim, nu = model.n_features_in_, model.degrees_of_freedom_prior_
    log_determinant = np.linalg.slogdet(np.atleast_2d(model.covariance_prior_))[1]
    wishart = nu * (log_determinant - dim * np.log(2)) / 2 - multigammaln(nu / 2, dim)
    wishart += dim * (dim - 1) * np.log(np.pi) / 4  # a term that scikit-learn drops on its side too
    normaliser = wishart + dim * np.log(model.mean_precision_prior_) / 2 + np.log(model.weight_concentration_prior_)
    return model.lower_bound_ + model.n_components * normaliser
