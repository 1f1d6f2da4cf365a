"""The scikit-learn face of the Dirichlet-process mixture."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.random import Generator, RandomState
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from dpgen.arrays import Floats, Ints
from dpgen.checks import number, whole
from dpgen.errors import SpecError
from dpgen.inference import fitting, search
from dpgen.inference.clusters import Clusters
from dpgen.inference.conjugate import Partition
from dpgen.inference.predictive import draw_mixture
from dpgen.inference.sampler import Posterior, prior_of, run_chain
from dpgen.inference.units import Units
from dpgen.machine import memory_shortfall, require_memory, single_threaded_blas, thread_count
from dpgen.model.bases import Base
from dpgen.model.components import MAX_FULL_DIM, Elliptical

FLOATS = (np.float64, np.float32)
MAX_SAMPLED_ROWS = 20_000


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
        A cluster that is far from Gaussian is held as several Gaussians; these are then its moments.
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
        X = _within_limits(validate_data(self, X, dtype=FLOATS))
        with single_threaded_blas():
            clusters, self.labels_, self.alpha_, self.converged_ = fitting.fit(X, rng, threads)
            if shortfall := memory_shortfall(40 * len(clusters.owner) * X.shape[1] ** 2):
                raise SpecError(f"covariances_ of {clusters.count:,} clusters at dim={X.shape[1]:,} {shortfall}")
            self.weights_, means, covariances = clusters.pooled(
                clusters.gaussians.weights, *clusters.gaussians.moments()
            )
            self.means_, self.covariances_ = clusters.units.means(means), clusters.units.definite(covariances)
        self._clusters, self.n_clusters_ = clusters, clusters.count
        return self

    def predict(self, X: Any) -> Ints:
        """(n,) the likeliest cluster of each row."""
        return self._ask(Clusters.label, X)

    def predict_proba(self, X: Any) -> Floats:
        """(n, K) the probability of each cluster."""
        return self._ask(Clusters.probabilities, X)

    def score_samples(self, X: Any) -> Floats:
        """(n,) the log density of each row, over the columns that varied freely in the fit."""
        return self._ask(Clusters.log_densities, X)

    def score(self, X: Any, y: Any = None) -> float:
        """The mean of ``score_samples``."""
        return float(self.score_samples(X).mean())

    def sample(self, n_samples: int = 1) -> tuple[Floats, Ints]:
        """Rows drawn from the fitted mixture, and their clusters."""
        check_is_fitted(self)
        rng, n, gaussians = self._rng(), whole("n_samples", n_samples), self._clusters.gaussians
        require_memory(n, 2 * self.n_features_in_, "ask for fewer rows")
        means, covariances = gaussians.moments()
        picks, Y = rng.choice(len(means), n, p=gaussians.weights), rng.standard_normal((n, means.shape[1]))
        Elliptical(means, np.asarray(np.linalg.cholesky(covariances), dtype=float)).place(Y, picks)
        return self._clusters.units.means(Y), self._clusters.owner[picks]

    def posterior_mixture(self, rng: Generator, n: int) -> tuple[Floats, Floats, Floats]:
        """One draw of the weights, means and covariances from their posterior, given the fitted clusters.

        Those come first, then as many new ones from the prior as ``n`` rows could open. A covariance is
        singular along a column that was constant, or a linear function of others.
        """
        check_is_fitted(self)
        clusters = self._clusters
        with single_threaded_blas():
            drawn = draw_mixture(clusters.gaussians, self.alpha_, rng, whole("n", n))
            weights, means, covariances = clusters.pooled(*drawn)
            return weights, clusters.units.means(means), clusters.units.covariances(covariances)

    def sample_posterior(
        self, X: Any, draws: int = 1000, *, burn_in: int = 100, base: Base | None = None, alpha: float | None = None
    ) -> Posterior:
        """Partitions of X into Gaussians, drawn from their posterior. It needs no fit, and changes none.

        ``base``, a ``Normal`` or ``NormalInverseWishart`` in the units of X, fixes the clusters' prior, which is
        otherwise learnt from X. ``alpha`` is drawn along with the partitions unless it is given.
        """
        draws, burn_in, rng = whole("draws", draws), whole("burn_in", burn_in, low=0), self._rng()
        fixed: dict[str, Any] = {} if alpha is None else {"alpha": number("alpha", alpha)}
        X = _within_limits(check_array(X, dtype=np.float64, order="C"))
        if len(X) > MAX_SAMPLED_ROWS:
            raise SpecError(f"sample_posterior takes at most {MAX_SAMPLED_ROWS:,} rows, got {len(X):,}")
        if shortfall := memory_shortfall(4 * draws * len(X)):
            raise SpecError(f"draws={draws:,} of {len(X):,} rows {shortfall}")
        prior = None if base is None else prior_of(base, X.shape[1])
        with single_threaded_blas():
            Y = Units.of(X, np.arange(len(X))).standard(X, rng)
            mode = search.find(Y, rng)
            Z = mode.prior.whiten(Y) if prior is None else prior.whiten(X)
            start = Partition(Z, mode.labels, replace(prior or mode.prior, **fixed))
            return run_chain(start, draws, burn_in, alpha is None, rng)

    def _ask(self, question: Callable[[Clusters, Floats, int], Any], X: Any) -> Any:
        check_is_fitted(self)
        X = validate_data(self, X, dtype=FLOATS, reset=False)
        with single_threaded_blas():
            return question(self._clusters, X, self._threads())

    def _threads(self) -> int:
        return thread_count(None if self.n_jobs in (None, -1) else whole("n_jobs", self.n_jobs, high=4096))

    def _rng(self) -> Generator:
        if isinstance(self.random_state, RandomState):
            return np.random.default_rng(self.random_state.randint(2**31, size=4))
        if self.random_state is None or isinstance(self.random_state, Generator):
            return np.random.default_rng(self.random_state)
        return np.random.default_rng(whole("random_state", self.random_state, low=0))


def _within_limits(X: Floats) -> Floats:
    if X.shape[1] > MAX_FULL_DIM:
        raise SpecError(
            f"X may have at most {MAX_FULL_DIM:,} columns, got {X.shape[1]:,}; reduce them first, as by PCA"
        )
    return X
