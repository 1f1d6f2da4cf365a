"""The prior of ``bgm`` on a cluster's mean and covariance, estimated from a partition (empirical Bayes)."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import multigammaln

from dpgen.arrays import Floats

FEW_ROWS = 4
"""A component with fewer has no spread to speak of."""
NO_VARIANCE = 1e-8


@dataclass(frozen=True)
class Moments:
    """Each component's weighted sums of 1, x and x xᵀ: shapes (K,), (K, dim) and (K, dim, dim)."""

    counts: Floats
    sums: Floats
    products: Floats

    @classmethod
    def of(cls, X: Floats, responsibilities: Floats) -> Self:
        products = np.stack([(X.T * weights) @ X for weights in responsibilities.T])
        return cls(responsibilities.sum(axis=0), responsibilities.T @ X, products)

    def scatter(self, extra_count: float = 0.0) -> Floats:
        """About each mean. With ``extra_count`` rows at the origin added, it is the posterior's term."""
        return self.products - np.einsum("ki,kj->kij", self.sums / (self.counts + extra_count)[:, None], self.sums)


@dataclass(frozen=True)
class NormalInverseWishart:
    """Clusters have about this ``covariance``; their means lie around the origin with it over ``mean_precision``."""

    covariance: Floats
    degrees_of_freedom: float
    mean_precision: float

    @classmethod
    def estimate(cls, X: Floats, responsibilities: Floats) -> Self:
        """From the spread within and between components. X is centred, and its columns have a scale near 1.

        The benchmark ``baselines`` defends the constants.
        """
        n, dim = X.shape
        counts = np.maximum(responsibilities.sum(axis=0), 1e-10)
        sums = responsibilities.T @ X
        between = (sums.T / counts) @ sums
        weights = _caps(counts, responsibilities.T @ np.square(X).sum(axis=1) - np.square(sums).sum(axis=1) / counts)
        scatter = (X.T * (responsibilities @ weights)) @ X - (sums.T * weights / counts) @ sums
        within = (scatter + scatter.T) / (2 * max(n - len(counts), 1))  # rounding leaves it asymmetric
        # With few rows for so many dimensions, the estimate would only confirm the partition that gave it.
        trust = n / (n + 2 * dim**1.5)
        covariance = trust * within + ((1 - trust) * np.trace(within) / dim + NO_VARIANCE) * np.eye(dim)
        # A partition fits its own rows too well, and more so in few dimensions, where it cuts clusters up.
        covariance *= 1.2 + 1 / dim
        spread = np.trace(np.linalg.solve(covariance, between)) / (n * dim)
        # A firm prior keeps a small cluster's covariance from fitting its own rows alone.
        return cls(covariance, degrees_of_freedom=min(10, dim) * dim + 2, mean_precision=1 / max(spread, 0.1))

    def log_evidence(self, moments: Moments) -> Floats:
        """Of each component's rows, but for a term that every partition of them shares."""
        dim, prior_scale = len(self.covariance), self.degrees_of_freedom * self.covariance

        def log_normaliser(nu: Floats | float, kappa: Floats | float, scale: Floats) -> Floats:
            return multigammaln(nu / 2, dim) - nu / 2 * np.linalg.slogdet(scale)[1] - dim / 2 * np.log(kappa)

        posterior = log_normaliser(
            self.degrees_of_freedom + moments.counts,
            self.mean_precision + moments.counts,
            prior_scale + moments.scatter(self.mean_precision),
        )
        return posterior - log_normaliser(self.degrees_of_freedom, self.mean_precision, prior_scale)


def _caps(counts: Floats, sums_of_squares: Floats) -> Floats:
    """Factors that bring each component's variance down to twice the median, or outliers would set every width."""
    variances = np.maximum(sums_of_squares / np.maximum(counts - 1, 1), NO_VARIANCE)
    rows = counts * (counts >= FEW_ROWS) * (variances > NO_VARIANCE)  # one repeated row says nothing of a width
    if not rows.any():
        return np.ones(len(counts))
    return np.minimum(1, 2 * np.quantile(variances, 0.5, weights=rows, method="inverted_cdf") / variances)
