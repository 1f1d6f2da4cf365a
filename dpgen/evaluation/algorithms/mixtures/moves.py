"""Merge, split and birth moves on (rows, components) responsibilities (Hughes and Sudderth, 2013).

Variational updates alone take thousands of steps to empty a surplus component, and never add a missing one.
"""

import math
from typing import Any

import numpy as np
from scipy.linalg import eigh
from scipy.special import chdtri, gammaln, xlogy

from dpgen.arrays import Floats, Ints
from dpgen.evaluation.algorithms.mixtures.estimators import kmeans_responsibilities
from dpgen.evaluation.algorithms.mixtures.prior import FEW_ROWS, Moments, NormalInverseWishart

TOUCHING, APART = 3.0, 5.0
"""Distances between two means, in standard deviations. The halves of one Gaussian are 2.65 apart."""
MOST_BIRTHS = 10


def merge(X: Floats, responsibilities: Floats, prior: NormalInverseWishart, concentration: float) -> Floats:
    """Joins pairs of components that touch, for as long as that raises the variational bound."""
    weights, moments = responsibilities.T.copy(), Moments.of(X, responsibilities)
    while len(weights) > 1:
        first, second = _touching_pairs(moments, prior)
        gains = _evidence_gains(moments, first, second, prior) - np.log(concentration)
        for pair in np.flatnonzero(gains > 0):  # the others lose already, and this term costs a pass over the rows
            gains[pair] -= _entropy_lost(weights[first[pair]], weights[second[pair]])
        is_free, is_kept = np.ones((2, len(weights)), dtype=bool)
        for pair in np.argsort(-gains)[: np.count_nonzero(gains > 0)]:
            a, b = first[pair], second[pair]
            if is_free[a] and is_free[b]:
                is_free[a] = is_free[b] = is_kept[b] = False
                for array in (weights, *vars(moments).values()):
                    array[a] += array[b]
        if is_kept.all():
            break
        weights, moments = weights[is_kept], Moments(*(array[is_kept] for array in vars(moments).values()))
    return weights.T


def _touching_pairs(moments: Moments, prior: NormalInverseWishart) -> tuple[Ints, Ints]:
    """Of each component and its three nearest.

    In many dimensions the bound also rises when distinct clusters of real data are joined, because together they
    estimate a covariance better. One cluster would then swallow all.
    """
    counts, means = moments.counts, moments.sums / moments.counts[:, None]
    whitened = np.linalg.solve(np.linalg.cholesky(prior.covariance), means.T).T
    nearest = np.argsort(np.square(whitened[:, None] - whitened).sum(axis=2), axis=1)[:, :4]
    is_near = np.zeros((len(means), len(means)), dtype=bool)
    np.put_along_axis(is_near, nearest, True, axis=1)
    first, second = np.nonzero(np.triu(is_near | is_near.T, 1))

    steps, scatter, total = means[first] - means[second], moments.scatter(), counts[first] + counts[second]
    pooled = (scatter[first] + scatter[second] + 2 * prior.covariance) / total[:, None, None]
    variances = np.einsum("pi,pij,pj->p", steps, pooled, steps)  # along each step, times its squared length
    effective = counts[first] * counts[second] / total
    by_chance = means.shape[1] * np.log1p(effective / prior.mean_precision) / effective  # the means are estimates
    touches = np.square(steps).sum(axis=1) ** 2 <= (TOUCHING**2 + by_chance) * variances
    touches |= np.minimum(counts[first], counts[second]) < FEW_ROWS
    return first[touches], second[touches]


def _evidence_gains(moments: Moments, first: Ints, second: Ints, prior: NormalInverseWishart) -> Floats:
    def log_joint(moments: Moments) -> Floats:
        return prior.log_evidence(moments) + gammaln(np.maximum(moments.counts, 1))  # the partition's prior

    alone = log_joint(moments)
    joined = Moments(*(array[first] + array[second] for array in vars(moments).values()))
    return log_joint(joined) - alone[first] - alone[second]


def _entropy_lost(first: Floats, second: Floats) -> float:
    """By adding up two components' responsibilities."""
    return (xlogy(first + second, first + second) - xlogy(first, first) - xlogy(second, second)).sum()


def split(X: Floats, responsibilities: Floats, prior: NormalInverseWishart, most: int) -> Floats:
    """Halves the components, the largest first, up to ``most`` in all. Merging undoes the halves that were one."""
    parts = []
    for weights in sorted(responsibilities.T, key=lambda weights: -weights.sum()):
        side = _halves(X, weights, prior) if most > responsibilities.shape[1] else None
        parts += [weights] if side is None else [weights * side, weights * ~side]
        most -= side is not None
    return np.column_stack(parts)


def _halves(X: Floats, weights: Floats, prior: NormalInverseWishart) -> Any:
    """The side of each row, by 2-means along the widest direction. None if the halves could not be judged."""
    members = X[weights > 0.5]
    if len(members) < FEW_ROWS:
        return None
    direction = eigh(np.atleast_2d(np.cov(members.T)), prior.covariance)[1][:, -1]  # the prior's spread along it is 1
    positions = members @ direction
    if np.ptp(positions) < 1:
        return None
    cut = positions.mean()
    for _ in range(4):
        low, high = positions[positions <= cut].mean(), positions[positions > cut].mean()
        cut = (low + high) / 2
    spread = np.std(positions - np.where(positions > cut, high, low))
    has_rows_to_judge = len(members) > 8 * (X.shape[1] + 1)
    return X @ direction > cut if has_rows_to_judge or high - low > APART * max(spread, 1) else None


def with_births(X: Floats, model: Any, most: int, seed: int) -> Floats:
    """The responsibilities of a model with full covariances, and new components for rows far from all of its own."""
    responsibilities = model.predict_proba(X)
    labels, squares = responsibilities.argmax(axis=1), np.empty(len(X))
    for k, (mean, whitening) in enumerate(zip(model.means_, model.precisions_cholesky_, strict=True)):
        squares[labels == k] = np.square((X[labels == k] - mean) @ whitening).sum(axis=1)
    unexplained = np.flatnonzero(squares > chdtri(X.shape[1], 0.01 / len(X)))  # by chance in 1 dataset of 100
    count = min(math.ceil(len(unexplained) / 3), MOST_BIRTHS, most - model.n_components)
    if count < 1:
        return responsibilities
    groups = kmeans_responsibilities(X[unexplained], count, seed)
    born = np.zeros((len(X), groups.shape[1]))
    responsibilities[unexplained], born[unexplained] = 0, groups
    return np.hstack([responsibilities, born])
