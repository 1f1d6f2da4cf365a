"""scikit-learn's variational Dirichlet-process mixture, set fairly and as it comes."""

import math
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from dpgen.arrays import Floats, Ints
from dpgen.evaluation.algorithms import Fit, Given
from dpgen.evaluation.algorithms.builtin import Builtin, overall_units, residual_variance
from dpgen.machine import memory_shortfall

FIRST_COMPONENTS = 30


@dataclass(frozen=True)
class DefaultBGM(Builtin):
    """BayesianGaussianMixture with scikit-learn's own priors.

    With ``n_components`` unset it starts from 30, and doubles them while all are in use and the
    evidence rises.
    """

    name: ClassVar[str] = "bgm_default"
    n_components: int | None = None
    max_iter: int = 100
    n_init: int = 1
    fit_rows: int | None = None

    def memory(self, n: int, dim: int) -> float:
        return _memory(n, dim, min(n, self.n_components or FIRST_COMPONENTS))

    def fit(self, X: Floats, given: Given) -> Fit:
        n, seed = len(X), given.seed
        centre, scale = self._units(X)
        X = (X - centre) / scale
        model, labels = self._fit(X, min(n, self.n_components or min(FIRST_COMPONENTS, math.ceil(n / 2))), seed)
        note = None
        while len(np.unique(labels)) == model.n_components < n:
            more = min(2 * model.n_components, n)
            note = f"all {model.n_components} components are in use; algorithm.n_components= allows more"
            if self.n_components or memory_shortfall(_memory(n, X.shape[1], more)):
                break
            larger, new_labels = self._fit(X, more, seed)
            if not _log_evidence(larger) > _log_evidence(model):
                note = f"all {model.n_components} components are in use, and {more} fitted no better"
                break
            model, labels, note = larger, new_labels, None
        return Fit(labels, bool(model.converged_), note, lambda rows: model.predict((rows - centre) / scale))

    def _fit(self, X: Floats, components: int, seed: int) -> tuple[Any, Ints]:
        from sklearn.mixture import BayesianGaussianMixture

        model = BayesianGaussianMixture(
            n_components=components,
            weight_concentration_prior_type="dirichlet_process",
            max_iter=self.max_iter,
            n_init=self.n_init,
            random_state=seed,
            **self._priors(X, components, seed),
        )
        return model, model.fit_predict(X)

    def _units(self, X: Floats) -> tuple[Floats | float, float]:
        return 0.0, 1.0

    def _priors(self, X: Floats, components: int, seed: int) -> dict[str, Any]:
        return {}


@dataclass(frozen=True)
class BGM(DefaultBGM):
    """BayesianGaussianMixture with priors taken from the data, never from labels, alpha or K.

    scikit-learn expects every cluster to be as wide as the whole dataset, which merges plain clusters in
    few dimensions and shatters them in many. Here the expected width comes from a k-means fit.
    """

    name: ClassVar[str] = "bgm"
    max_iter: int = 500
    weight_concentration_prior: float = 1.0
    mean_precision_prior: float = 0.01

    def _units(self, X: Floats) -> tuple[Floats | float, float]:
        return overall_units(X)

    def _priors(self, X: Floats, components: int, seed: int) -> dict[str, Any]:
        dim, variance = X.shape[1], residual_variance(X, max(components, FIRST_COMPONENTS), seed)
        # In few dimensions k-means cuts clusters up, so its variance falls short by more. In many, a firm
        # prior keeps a small cluster's covariance from fitting its own rows alone.
        nu, variance = 4 * dim + 2, variance * (1.3 + 6 / dim)
        return {
            "weight_concentration_prior": self.weight_concentration_prior,
            "mean_precision_prior": self.mean_precision_prior,
            "degrees_of_freedom_prior": nu,
            "covariance_prior": nu * variance * np.eye(dim),
        }


def _memory(n: int, dim: int, components: int) -> float:
    return 8.0 * (n * (6 * components + 4 * dim) + 4 * components * dim**2)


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
