import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from typing import Any, ClassVar

import numpy as np

from dpgen.arrays import Floats
from dpgen.evaluation.algorithms import Fit, Given
from dpgen.evaluation.algorithms.builtin import Builtin
from dpgen.evaluation.algorithms.fields import CovarianceType, MixtureStart, NonNegative
from dpgen.evaluation.algorithms.mixtures.units import Units

FORMS = ("spherical", "diag", "tied", "full")
PATIENCE = 3


@dataclass(frozen=True)
class GaussianMixtureBIC(Builtin):
    """The Gaussian mixture with the lowest BIC, over the number of components and the covariances' form.

    For each form the components rise, by about a sixth at a time, until three tries bring no gain. Each column is
    measured in the width of a cluster, so ``reg_covar`` is a share of a cluster's variance. Without it, a component
    on a single row wins any BIC.
    """

    name: ClassVar[str] = "gmm_bic"
    max_components: int = 200
    fit_rows: int | None = None
    covariance_type: CovarianceType | None = None
    reg_covar: NonNegative = 0.05
    tol: NonNegative = 1e-3
    max_iter: int = 100
    n_init: int = 1
    init_params: MixtureStart = "kmeans"

    def memory(self, n: int, dim: int) -> float:
        return 8.0 * (n * (6 * min(30, self.max_components) + 4 * dim) + 10 * dim**2)

    def search_space(self, n: int, dim: int) -> dict[str, Any]:
        from scipy.stats import loguniform

        return {"covariance_type": list(FORMS), "reg_covar": loguniform(0.005, 2)}

    def fit(self, X: Floats, given: Given) -> Fit:
        from dpgen.evaluation.algorithms.mixtures.estimators import kmeans

        units = Units.of(X)
        units = units.times(_cluster_widths(units.apply(X), given.seed))
        X = units.apply(X)

        @cache  # every form has the same starts
        def kmeans_labels(k: int) -> Any:
            return kmeans(X, k, given.seed).labels_

        forms = [self.covariance_type] if self.covariance_type else FORMS
        _, best = min(map(partial(self._best_of_form, X, kmeans_labels, given.seed), forms), key=lambda pair: pair[0])
        is_capped = best.n_components <= self.max_components < _next_count(best.n_components)
        return Fit(
            best.predict(X),
            bool(best.converged_),
            note="BIC was still falling at algorithm.max_components" if is_capped else None,
            predict=lambda rows: best.predict(units.apply(rows)),
            probabilities=lambda rows: best.predict_proba(units.apply(rows)),
        )

    def _best_of_form(self, X: Floats, kmeans_labels: Callable[[int], Any], seed: int, form: str) -> tuple[float, Any]:
        """The lowest BIC, and its model."""
        from dpgen.evaluation.algorithms.mixtures.estimators import StartedGaussianMixture

        shares_starts = (self.n_init, self.init_params) == (1, "kmeans")
        k, misses, lowest, best = 1, 0, np.inf, None
        fewest_rows = X.shape[1] + 1 if form == "full" else 1  # a component needs them for its covariance
        while k <= min(self.max_components, max(1, len(X) // fewest_rows)) and misses < PATIENCE:
            model = self.estimator(StartedGaussianMixture, n_components=k, covariance_type=form, random_state=seed)
            bic = model.fit_from(X, np.eye(k)[kmeans_labels(k)] if shares_starts else None).bic(X)
            if bic < lowest:
                misses, lowest, best = 0, bic, model
            else:
                misses += 1
            k = _next_count(k)
        return lowest, best


def _next_count(k: int) -> int:
    return k + 1 + k // 6


def _cluster_widths(X: Floats, seed: int) -> Floats:
    """Each column's standard deviation within the components of a first fit.

    A floor keeps a column of few values, whose width may be zero, from taking over.
    """
    from dpgen.evaluation.algorithms.mixtures.estimators import StartedGaussianMixture

    model = StartedGaussianMixture(
        min(10, math.ceil(len(X) / 2)), covariance_type="tied", reg_covar=1e-6, max_iter=20, random_state=seed
    )
    variances: Floats = np.diag(model.fit_from(X, None).covariances_)
    return np.sqrt(np.maximum(variances, 0.1 * variances.mean()))
