"""Covariances from few rows."""

from typing import Any

import numpy as np

from dpgen.arrays import Floats

PRIOR_ROWS = 0.02
"""The weight of a typical covariance in each estimate. It decides for a single row, and hardly matters for more."""


def shrinkage(trace: Any, trace_of_square: Any, rows: Any, dim: int) -> Any:
    """The share of a sample covariance to replace by a multiple of the identity.

    It is that of Chen, Wiesel, Eldar and Hero (2010), times dim / (dim + rows). Theirs alone would widen a thin curve
    in a few dimensions, which the rows measure well.
    """
    excess = np.maximum(trace_of_square - trace**2 / dim, 1e-300)
    share = ((1 - 2 / dim) * trace_of_square + trace**2) / np.maximum((rows + 1 - 2 / dim) * excess, 1e-300)
    return np.clip(share, 1e-3, 1) * dim / (dim + rows)


def principal_axes(A: Floats, rank: int) -> tuple[Floats, float]:
    """(rank, dim) loadings L, with L'L the closest such matrix to A'A; and the trace of the square of A'A."""
    wide = len(A) < A.shape[1]
    gram = A @ A.T if wide else A.T @ A
    values, vectors = np.linalg.eigh(gram)
    values, vectors = np.maximum(values[::-1][:rank], 0), vectors[:, ::-1][:, :rank]
    loadings = vectors.T @ A if wide else (vectors * np.sqrt(values)).T
    return np.pad(loadings, [(0, rank - len(loadings)), (0, 0)]), float((gram**2).sum())


def low_rank_covariance(offsets: Floats, weights: Floats, typical: float, rank: int) -> tuple[Floats, Floats]:
    """Loadings (rank, dim) and residual variances (dim,) of weighted rows around their mean."""
    freedom = max(weights.sum() - 1, 0) + PRIOR_ROWS
    A = offsets * np.sqrt(weights / freedom)[:, None]
    variances, dim = (A**2).sum(axis=0), A.shape[1]
    loadings, trace_of_square = principal_axes(A, rank)
    share = shrinkage(variances.sum(), trace_of_square, freedom, dim)
    rest = np.maximum(variances - (loadings**2).sum(axis=0), 0)
    residual = (1 - share) * rest + share * variances.mean() + typical * PRIOR_ROWS / freedom
    return np.sqrt(1 - share) * loadings, residual
