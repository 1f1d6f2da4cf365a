"""The scikit-learn face of the Dirichlet-process mixture."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np
from numpy.random import Generator, RandomState
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from dpgen.arrays import Floats, Ints
from dpgen.checks import whole
from dpgen.inference import fitting
from dpgen.inference.gaussians import Weighed
from dpgen.inference.predictive import draw_mixture
from dpgen.machine import single_threaded_blas, thread_count
from dpgen.model.components import Elliptical

NEGLIGIBLE = 40.0
"""A term smaller than the largest by this much, in logs, is lost to rounding."""


class DirichletProcessMixture(ClusterMixin, BaseEstimator):  # type: ignore[misc]
    """Clusters rows as a Dirichlet-process mixture of Gaussians, learning K and its own prior from X.

    Parameters
    ----------
    random_state : int, Generator, RandomState or None
    n_jobs : int or None
        Threads; None or -1 for all cores. It never changes the result.

    Attributes
    ----------
    weights_ : (K,), largest cluster first
    means_ : (K, dim)
    covariances_ : (K, dim, dim), positive definite
    labels_ : (n,), equal to ``predict(X)``
    n_clusters_ : K
    alpha_ : the concentration that was inferred
    converged_ : whether the search came to rest within its limit of rounds
    """

    def __init__(self, *, random_state: int | Generator | RandomState | None = None, n_jobs: int | None = None) -> None:
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None) -> Self:
        threads, rng = self._threads(), self._rng()
        X = validate_data(self, X, dtype=[np.float64, np.float32])
        with single_threaded_blas():
            fitted = fitting.fit(X, rng, threads)
            self._units, self._gaussians = fitted.units, fitted.gaussians
            means, covariances = fitted.gaussians.moments()
            self.means_, self.covariances_ = self._units.means(means), self._units.definite(covariances)
        self.weights_ = fitted.gaussians.sizes / fitted.gaussians.sizes.sum()
        self.labels_, self.n_clusters_ = fitted.labels, len(self.weights_)
        self.alpha_, self.converged_ = fitted.alpha, fitted.converged
        return self

    def predict(self, X: Any) -> Ints:
        """(n,) the likeliest cluster of each row."""
        return self._scan(X, 0.0, lambda weighed: weighed.labels)

    def predict_proba(self, X: Any) -> Floats:
        """(n, K) the probability of each cluster."""

        def spread_out(weighed: Weighed) -> Floats:
            probabilities = np.zeros((len(weighed.labels), self.n_clusters_))
            probabilities[weighed.shares.rows, weighed.shares.clusters] = weighed.shares.amounts
            return probabilities

        return self._scan(X, NEGLIGIBLE, spread_out)

    def score_samples(self, X: Any) -> Floats:
        """(n,) the log density of each row, over the columns that varied freely in the fit."""
        log_densities = self._scan(X, NEGLIGIBLE, lambda weighed: weighed.log_densities)
        return log_densities - np.log(np.diag(self._gaussians.prior.factor) * self._units.scales).sum()

    def score(self, X: Any, y: Any = None) -> float:
        """The mean of ``score_samples``."""
        return float(self.score_samples(X).mean())

    def sample(self, n_samples: int = 1) -> tuple[Floats, Ints]:
        """Rows drawn from the fitted mixture, and their clusters."""
        check_is_fitted(self)
        rng, n = self._rng(), whole("n_samples", n_samples)
        means, covariances = self._gaussians.moments()
        labels, Y = rng.choice(self.n_clusters_, n, p=self.weights_), rng.standard_normal((n, means.shape[1]))
        Elliptical(means, np.asarray(np.linalg.cholesky(covariances), dtype=float)).place(Y, labels)
        return self._units.means(Y), labels

    def posterior_mixture(self, rng: Generator, n: int) -> tuple[Floats, Floats, Floats]:
        """One draw of the weights, means and covariances from their posterior, given the fitted clusters.

        Those come first, then as many new ones from the prior as ``n`` rows could open. A covariance is
        singular along a column that was constant, or a linear function of others.
        """
        check_is_fitted(self)
        with single_threaded_blas():
            weights, means, covariances = draw_mixture(self._gaussians, self.alpha_, rng, whole("n", n))
            return weights, self._units.means(means), self._units.covariances(covariances)

    def _scan(self, X: Any, slack: float, use: Callable[[Weighed], Any]) -> Any:
        check_is_fitted(self)
        X = validate_data(self, X, dtype=[np.float64, np.float32], reset=False)
        with single_threaded_blas():
            parts = self._gaussians.scan(X, self._units, slack, self._threads(), lambda _, weighed: use(weighed))
            return np.concatenate(list(parts))

    def _threads(self) -> int:
        return thread_count(None if self.n_jobs in (None, -1) else whole("n_jobs", self.n_jobs, high=4096))

    def _rng(self) -> Generator:
        if isinstance(self.random_state, RandomState):
            return np.random.default_rng(self.random_state.randint(2**31, size=4))
        if self.random_state is None or isinstance(self.random_state, Generator):
            return np.random.default_rng(self.random_state)
        return np.random.default_rng(whole("random_state", self.random_state, low=0))
