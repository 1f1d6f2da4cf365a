"""scikit-learn's mixtures, started from given responsibilities, which its public parameters do not offer."""

import warnings
from typing import Any

import numpy as np
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning
from sklearn.mixture import BayesianGaussianMixture, GaussianMixture

from dpgen.arrays import Floats

SMALLEST_LOG = -200.0
"""Of a responsibility. Smaller ones change no sum, and arithmetic is slow near the smallest floats."""


class _Started:
    _start: Floats | None = None

    def fit_from(self: Any, X: Floats, responsibilities: Floats | None) -> Any:
        """Without responsibilities, the start is the library's own. ``converged_`` says if it converged."""
        self._start = responsibilities
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            self.fit(X)
        self._start = None
        return self

    def _initialize_parameters(self: Any, X: Floats, *arguments: Any, **keywords: Any) -> None:
        if self._start is None:
            super()._initialize_parameters(X, *arguments, **keywords)  # type: ignore[misc]
        else:
            self._initialize(X, self._start)

    def _estimate_log_prob_resp(self: Any, X: Floats, **keywords: Any) -> tuple[Floats, Floats]:
        # The library's logsumexp handles cases that cannot arise here, and takes a third of a fit.
        log_joint = self._estimate_weighted_log_prob(X, **keywords)
        top = log_joint.max(axis=1)
        log_joint -= top[:, None]
        np.maximum(log_joint, SMALLEST_LOG, out=log_joint)
        log_total = np.log(np.exp(log_joint).sum(axis=1))
        log_joint -= log_total[:, None]
        return top + log_total, log_joint


class StartedBayesianGaussianMixture(_Started, BayesianGaussianMixture):  # type: ignore[misc]
    pass


class StartedGaussianMixture(_Started, GaussianMixture):  # type: ignore[misc]
    def _estimate_log_prob(self, X: Floats, **keywords: Any) -> Floats:
        if self.covariance_type != "tied":
            return super()._estimate_log_prob(X, **keywords)
        # scikit-learn whitens the rows again for every component, though all share one covariance.
        rows, means = X @ self.precisions_cholesky_, self.means_ @ self.precisions_cholesky_
        squares = np.square(rows).sum(axis=1, keepdims=True) - 2 * rows @ means.T + np.square(means).sum(axis=1)
        return np.log(np.diag(self.precisions_cholesky_)).sum() - (squares + X.shape[1] * np.log(2 * np.pi)) / 2


def kmeans(X: Floats, k: int, seed: int) -> Any:
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # of repeated rows
        return KMeans(k, random_state=seed).fit(X)


def kmeans_responsibilities(X: Floats, k: int, seed: int) -> Floats:
    """(rows, components) zeros and ones. Repeated rows can leave fewer than k components."""
    labels = kmeans(X, k, seed).labels_
    return (labels[:, None] == np.unique(labels)).astype(float)
