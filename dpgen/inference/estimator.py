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
from dpgen.inference.conjugate import Partition
from dpgen.inference.coordinates import Coordinates
from dpgen.inference.mixture import FittedMixture
from dpgen.inference.predictive import draw_mixture
from dpgen.inference.sampler import Posterior, prior_of, run_chain
from dpgen.machine import memory_shortfall, require_memory, single_threaded_blas, thread_count
from dpgen.model.bases import Base
from dpgen.model.components import MAX_FULL_DIM

FLOATS = (np.float64, np.float32)
MAX_SAMPLED_ROWS = 20_000


class DirichletProcessMixture(ClusterMixin, BaseEstimator):  # type: ignore[misc]
    """Clusters rows with a Dirichlet-process mixture of Gaussians, whose components are then joined into clusters.

    It learns the number of clusters, K, and its own prior from X.

    Parameters
    ----------
    n_clusters : int or None
        K, if it is known.
    random_state : int, Generator, RandomState or None
    n_jobs : int or None
        Threads; None or -1 for all cores, -2 for all but one. It never changes the result.

    Attributes
    ----------
    weights_ : (K,), largest cluster first
    means_ : (K, dim)
    covariances_ : (K, dim, dim), positive definite
        A cluster that is far from Gaussian is held as several Gaussians; these are then its moments.
    labels_ : (n,), equal to ``predict(X)``
    n_clusters_ : K
    n_components_ : the Gaussians that make up the clusters
    alpha_ : the concentration that was inferred
    converged_ : whether the search came to rest within its limit of rounds
    """

    def __init__(
        self,
        *,
        n_clusters: int | None = None,
        random_state: int | Generator | RandomState | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """A row of weight 2 counts as that row given twice."""
        threads, rng = self._threads(), self._rng()
        n_clusters = None if self.n_clusters is None else whole("n_clusters", self.n_clusters)
        X = _within_limits(validate_data(self, X, dtype=FLOATS))
        if n_clusters and n_clusters > len(X):
            raise SpecError(f"n_clusters={n_clusters:,} is more than the rows of X: n_samples={len(X):,}")
        weights = None if sample_weight is None else _weights(sample_weight, len(X))
        with single_threaded_blas():
            mixture, self.labels_, self.alpha_, self.converged_ = fitting.fit(X, weights, n_clusters, rng, threads)
            if shortfall := memory_shortfall(32 * mixture.count * X.shape[1] ** 2):
                raise SpecError(f"covariances_ of {mixture.count:,} clusters at dim={X.shape[1]:,} {shortfall}")
            self.weights_, means, covariances = mixture.pooled(
                mixture.components.weights, *mixture.components.moments()
            )
            self.means_, self.covariances_ = mixture.coordinates.means(means), mixture.coordinates.definite(covariances)
        self._mixture, self.n_clusters_, self.n_components_ = mixture, mixture.count, len(mixture.components)
        return self

    def predict(self, X: Any) -> Ints:
        """(n,) the likeliest cluster of each row."""
        return self._ask(FittedMixture.labels, X)

    def predict_proba(self, X: Any) -> Floats:
        """(n, K) the probability of each cluster."""
        return self._ask(FittedMixture.probabilities, X)

    def score_samples(self, X: Any) -> Floats:
        """(n,) the log density of each row, over the columns that varied freely in the fit."""
        return self._ask(FittedMixture.log_densities, X)

    def score(self, X: Any, y: Any = None) -> float:
        """The mean of ``score_samples``."""
        return float(self.score_samples(X).mean())

    def sample(self, n_samples: int = 1) -> tuple[Floats, Ints]:
        """Rows drawn from the fitted mixture, and their clusters."""
        check_is_fitted(self)
        require_memory(n := whole("n_samples", n_samples), 3 * self.n_features_in_, "ask for fewer rows")
        return self._mixture.sample(n, self._rng())

    def posterior_mixture(self, rng: Generator, n: int) -> tuple[Floats, Floats, Floats]:
        """One draw of the weights, means and covariances from their posterior, given the fitted clusters.

        Those come first, then as many new ones from the prior as ``n`` rows could open. A covariance is
        singular along a column that was constant, or a linear function of others.
        """
        check_is_fitted(self)
        mixture = self._mixture
        with single_threaded_blas():
            drawn = draw_mixture(mixture.components, self.alpha_, rng, whole("n", n))
            weights, means, covariances = mixture.pooled(*drawn)
            return weights, mixture.coordinates.means(means), mixture.coordinates.covariances(covariances)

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
            Y = Coordinates.of(X, np.arange(len(X))).project(X, rng)
            mode = search.find(Y, rng)
            Z = mode.prior.whiten(Y) if prior is None else prior.whiten(X)
            start = Partition(Z, mode.labels, replace(prior or mode.prior, **fixed))
            return run_chain(start, draws, burn_in, alpha is None, rng)

    def _ask(self, question: Callable[[FittedMixture, Floats, int], Any], X: Any) -> Any:
        check_is_fitted(self)
        X = validate_data(self, X, dtype=FLOATS, reset=False)
        with single_threaded_blas():
            return question(self._mixture, X, self._threads())

    def _threads(self) -> int:
        jobs = -1 if self.n_jobs is None else whole("n_jobs", self.n_jobs, low=-4096, high=4096)
        if jobs == 0:
            raise SpecError("n_jobs must not be 0; -1 is all cores")
        return jobs if jobs > 0 else max(thread_count() + 1 + jobs, 1)

    def _rng(self) -> Generator:
        if isinstance(self.random_state, RandomState):
            return np.random.default_rng(self.random_state.randint(2**31, size=4))
        if self.random_state is None or isinstance(self.random_state, Generator):
            return np.random.default_rng(self.random_state)
        return np.random.default_rng(whole("random_state", self.random_state, low=0))


def _weights(sample_weight: Any, n: int) -> Floats:
    weights = check_array(
        np.full(n, sample_weight) if np.isscalar(sample_weight) else sample_weight,
        ensure_2d=False,
        dtype=float,
        input_name="sample_weight",
    )
    if weights.shape != (n,):
        raise SpecError(f"sample_weight must hold one number for each of the {n:,} rows, got shape {weights.shape}")
    if weights.min() < 0 or not weights.any():
        raise SpecError("sample_weight must hold no negative weight, and the weights must not all be zero")
    return weights


def _within_limits(X: Floats) -> Floats:
    if X.shape[1] > MAX_FULL_DIM:
        raise SpecError(
            f"X may have at most {MAX_FULL_DIM:,} columns, got {X.shape[1]:,}; reduce them first, as by PCA"
        )
    return X
