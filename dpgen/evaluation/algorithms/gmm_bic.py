from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from dpgen.arrays import Floats
from dpgen.evaluation.algorithms import Fit, Given
from dpgen.evaluation.algorithms.builtin import Builtin, overall_units, residual_variance

FORMS = ("spherical", "diag", "tied", "full")
PATIENCE = 3


@dataclass(frozen=True)
class GaussianMixtureBIC(Builtin):
    """The Gaussian mixture with the lowest BIC, over the number of components and the covariances' form.

    For each form the components rise, by about a sixth at a time, until three tries bring no gain.
    """

    name: ClassVar[str] = "gmm_bic"
    max_components: int = 200
    fit_rows: int | None = None

    def memory(self, n: int, dim: int) -> float:
        return 8.0 * (n * (6 * min(30, self.max_components) + 4 * dim) + 10 * dim**2)

    def fit(self, X: Floats, given: Given) -> Fit:
        from sklearn.mixture import GaussianMixture

        centre, scale = overall_units(X)
        X = (X - centre) / scale
        # Without a floor under the variances, a component on a single row wins any BIC.
        floor = 0.05 * residual_variance(X, 30, given.seed)
        most, tried = min(self.max_components, len(X)), []
        for form in FORMS:
            k, lowest, misses = 1, np.inf, 0
            while k <= most and misses < PATIENCE:
                model = GaussianMixture(k, covariance_type=form, reg_covar=floor, random_state=given.seed).fit(X)
                bic = model.bic(X)
                if bic < lowest:
                    tried.append((bic, model))
                lowest, misses, k = min(lowest, bic), 0 if bic < lowest else misses + 1, k + 1 + k // 6
        best = min(tried, key=lambda entry: entry[0])[1]
        capped = best.n_components + 1 + best.n_components // 6 > self.max_components
        note = "BIC was still falling at algorithm.max_components" if capped else None
        return Fit(best.predict(X), bool(best.converged_), note, lambda rows: best.predict((rows - centre) / scale))
