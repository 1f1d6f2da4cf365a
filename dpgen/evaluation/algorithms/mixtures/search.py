"""A good start for BayesianGaussianMixture, found by short fits to more and more of the rows."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from dpgen.arrays import Floats
from dpgen.evaluation.algorithms.mixtures.estimators import kmeans, kmeans_responsibilities
from dpgen.evaluation.algorithms.mixtures.moves import merge, split, with_births
from dpgen.evaluation.algorithms.mixtures.prior import NormalInverseWishart

SAMPLE_SIZES = (1000, 4000, 16_000)
MOST_COLUMNS = 64
"""Wider data are searched in so many principal components."""
STEPS = 10
"""Variational updates between moves."""
MOST_ROUNDS = 10
GROWTH = 1.1


@dataclass(frozen=True)
class Search:
    estimator: Callable[..., Any]
    """Makes an unfitted mixture from the rows, a prior and further parameters."""
    prior: Callable[[Floats, Floats], NormalInverseWishart]
    """Estimates it from rows and responsibilities."""
    concentration: float
    first_components: int
    most_components: int
    n_init: int
    init_params: str
    seed: int

    def responsibilities(self, X: Floats) -> Floats:
        """Of all the rows. X is centred, and its columns have a scale near 1."""
        if X.shape[1] > MOST_COLUMNS:
            X = X @ np.linalg.eigh(X.T @ X)[1][:, -MOST_COLUMNS:]
        order = np.random.default_rng(self.seed).permutation(len(X))
        model, count = None, self._first_count(X[order[:2000]])
        for size in sorted({min(max(size, 15 * count), len(X)) for size in SAMPLE_SIZES}):
            sample = X[order[:size]]
            start = self._first(sample, count) if model is None else self._extended(sample, model)
            model = self._grown(sample, self._fit_and_merge(sample, start))
        return self._extended(X, model)

    def _first_count(self, X: Floats) -> int:
        """``first_components``, or a multiple at which k-means' residual variance falls sharply.

        That fall shows many separate clusters. With too few components, most would hold several, and the prior
        would take that for the width of one.
        """
        counts = [self.first_components * 2**doublings for doublings in range(4)]
        counts = [count for count in counts if count <= min(self.most_components, len(X) / 5)]
        if len(counts) < 2:
            return self.first_components
        variances = np.array([kmeans(X, count, self.seed).inertia_ / (len(X) - count) for count in counts])
        without_clusters = 2 ** (-2 / X.shape[1])  # what a doubling leaves of the variance of evenly spread rows
        falls = np.flatnonzero(variances[1:] < 0.45 * without_clusters * variances[:-1])
        return counts[falls[-1] + 1] if len(falls) else self.first_components

    def _first(self, X: Floats, count: int) -> Floats:
        start = kmeans_responsibilities(X, count, self.seed)
        if (self.n_init, self.init_params) == (1, "kmeans"):
            return start
        model = self._estimator(X, start, n_init=self.n_init, init_params=self.init_params)
        return _in_use(model.fit_from(X, None).predict_proba(X))

    def _extended(self, X: Floats, model: Any) -> Floats:
        responsibilities = with_births(X, model, self.most_components, self.seed)
        has_births = responsibilities.shape[1] > model.n_components
        return self._merged(X, responsibilities) if has_births else _in_use(responsibilities)

    def _grown(self, X: Floats, model: Any) -> Any:
        """Splits once, and again for as long as many of the halves stay apart."""
        for _ in range(MOST_ROUNDS):
            responsibilities = _in_use(model.predict_proba(X))
            before = responsibilities.shape[1]
            halves = split(X, responsibilities, self.prior(X, responsibilities), self.most_components)
            if halves.shape[1] > before:
                model = self._fit_and_merge(X, halves)
            if halves.shape[1] == before or model.n_components <= math.ceil(GROWTH * before):
                break
        return model

    def _fit_and_merge(self, X: Floats, responsibilities: Floats) -> Any:
        for _ in range(MOST_ROUNDS):
            model = self._estimator(X, responsibilities).fit_from(X, largest_first(responsibilities))
            responsibilities = self._merged(X, model.predict_proba(X))
            if responsibilities.shape[1] == model.n_components:
                break
        return model

    def _estimator(self, X: Floats, responsibilities: Floats, **parameters: Any) -> Any:
        prior, count = self.prior(X, responsibilities), responsibilities.shape[1]
        return self.estimator(X, prior, "full", n_components=count, max_iter=STEPS, **parameters)

    def _merged(self, X: Floats, responsibilities: Floats) -> Floats:
        responsibilities = _in_use(responsibilities)
        return merge(X, responsibilities, self.prior(X, responsibilities), self.concentration)


def _in_use(responsibilities: Floats) -> Floats:
    return responsibilities[:, responsibilities.sum(axis=0) > 0.5]


def largest_first(responsibilities: Floats) -> Floats:
    """The order that a stick-breaking prior expects."""
    return responsibilities[:, np.argsort(-responsibilities.sum(axis=0))]
