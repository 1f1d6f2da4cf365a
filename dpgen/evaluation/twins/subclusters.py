"""Splitting one class into as many subclusters as its held-out rows bear out."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from dpgen.arrays import Floats, Ints
from dpgen.evaluation.twins.covariances import PRIOR_ROWS, principal_axes, shrinkage

COUNTS = (2, 3, 4, 6, 9, 13, 20, 30, 45)
FEWEST_ROWS = 4
"""Of a subcluster, on average."""
COMPONENTS = 16
"""The principal components of a class in which its subclusters are sought."""
MOST_VARIABLES = 128
FINER = 2
"""Steps along COUNTS from the count that predicts best. That one blurs a class, and fills the gaps between classes."""
FOLDS = 5
HELD_OUT_ROWS = 600
"""Enough for the choice, so a large class needs only some of the folds."""
ITERATIONS = 20


@dataclass(frozen=True)
class _Rows:
    Z: Floats  # (n, components)
    bins: Floats  # (n, all the bins of all the discrete variables), one-hot
    features: Floats  # (n, components), of both kinds of column, for the start

    def __getitem__(self, index: Ints) -> "_Rows":
        return _Rows(self.Z[index], self.bins[index], self.features[index])


def responsibilities(Z: Floats, codes: Ints, most: int, rng: Generator) -> Floats:
    """(n, subclusters) the share of each row that each subcluster takes. ``codes`` are the discrete variables."""
    counts = [count for count in COUNTS if count <= min(most, len(Z) / FEWEST_ROWS)]
    codes = codes[:, np.ptp(codes, axis=0) > 0]
    codes = codes[:, rng.permutation(codes.shape[1])[:MOST_VARIABLES]]
    Z = Z if np.ptp(Z, axis=0).any() else Z[:, :0]
    if not counts or not Z.size + codes.size:
        return np.ones((len(Z), 1))
    standard = (codes - codes.mean(axis=0)) / codes.std(axis=0)
    spread = Z.std(axis=0).mean() if Z.size else 1.0
    rows = _Rows(_components(Z / spread), _bins(codes), _components(np.hstack([Z / spread, standard])))
    count = _best_count(rows, counts, rng)
    starts = [_fit(rows, count, rng) for _ in range(1 if count == 1 else 3)]
    shares = max(starts, key=lambda shares: _log_sum(_log_joint(rows, shares, rows)).sum())
    return shares[:, shares.sum(axis=0) > 0.5]


def _components(X: Floats) -> Floats:
    X = X - X.mean(axis=0)
    if X.shape[1] <= COMPONENTS:
        return X
    axes = principal_axes(X, min(COMPONENTS, len(X) - 1))[0]
    return X @ (axes / np.maximum(np.linalg.norm(axes, axis=1, keepdims=True), 1e-6)).T


def _bins(codes: Ints) -> Floats:
    """Many levels are joined by quantiles, or each would hold too few rows to show how the variables go together."""
    most, parts = int(np.clip(math.sqrt(len(codes)) / 2, 4, 16)), [np.empty((len(codes), 0))]
    for column in codes.T:
        _, bins, counts = np.unique(column, return_inverse=True, return_counts=True)
        if len(counts) > most:
            bins = (most * (counts.cumsum() - counts / 2) / len(column)).astype(int)[bins]
        parts.append(bins[:, None] == np.unique(bins))
    return np.hstack(parts)


def _best_count(rows: _Rows, counts: list[int], rng: Generator) -> int:
    n = len(rows.Z)
    folds = np.array_split(rng.permutation(n), FOLDS)[: math.ceil(HELD_OUT_ROWS * FOLDS / n)]
    splits = [(rows[np.delete(np.arange(n), fold)], rows[fold]) for fold in folds]

    def held_out(count: int) -> Floats:
        return np.concatenate([_log_sum(_log_joint(train, _fit(train, count, rng), test)) for train, test in splits])

    whole, gains, best = held_out(1), [], 0
    for step, count in enumerate(counts):
        # A hundredth of the single Gaussian is mixed in, so that one far row does not decide.
        gains.append(np.logaddexp(held_out(count) - whole + np.log(0.99), np.log(0.01)))
        best = int(np.argmax([gain.mean() for gain in gains]))
        if step >= best + FINER:
            break
    is_split = gains[best].mean() > gains[best].std() / np.sqrt(len(whole))  # by more than its standard error
    return counts[len(gains) - 1] if is_split else 1


def _fit(rows: _Rows, count: int, rng: Generator) -> Floats:
    """Expectation-maximisation from k-means."""
    if count == 1:
        return np.ones((len(rows.Z), 1))
    shares, before = _kmeans(rows.features, count, rng), -np.inf
    for _ in range(ITERATIONS):
        joint = _log_joint(rows, shares, rows)
        total = _log_sum(joint)
        shares = np.exp(np.maximum(joint - total[:, None], -50))
        if total.mean() - before < 2e-3:
            break
        before = total.mean()
    return shares


def _kmeans(X: Floats, count: int, rng: Generator) -> Floats:
    """One-hot. A library's checks of its input would take longer than these few steps on a small class."""
    centres: list[Floats] = []
    squares = np.full(len(X), 1e100)
    while len(centres) < count and squares.any():
        centres.append(X[np.searchsorted(squares.cumsum(), rng.random() * squares.sum() * (1 - 1e-12))])
        squares = np.minimum(squares, ((X - centres[-1]) ** 2).sum(axis=1))
    means = np.array(centres)
    for _ in range(6):
        nearest = ((means**2).sum(axis=1) - 2 * X @ means.T).argmin(axis=1)
        members = (nearest[:, None] == np.unique(nearest)).astype(float)
        means = members.T @ X / members.sum(axis=0)[:, None]
    return members


def _log_joint(train: _Rows, shares: Floats, test: _Rows) -> Floats:
    """(test rows, subclusters) under the mixture that these shares of the training rows give, less a constant."""
    sizes = shares.sum(axis=0) + 1e-9
    chances = (shares.T @ train.bins + (train.bins.sum(axis=0) + 0.5) / len(shares)) / (sizes[:, None] + 1)
    joint = np.log(sizes / len(shares)) + test.bins @ np.log(chances).T
    if not (dim := train.Z.shape[1]):
        return joint
    means = shares.T @ train.Z / sizes[:, None]
    offsets = train.Z.T - means[:, :, None]
    scatter = (offsets * shares.T[:, None]) @ offsets.mT
    freedom, traces = np.maximum(sizes - 1, 0) + PRIOR_ROWS, np.trace(scatter, axis1=1, axis2=2)
    share = shrinkage(traces, (scatter**2).sum(axis=(1, 2)), freedom, dim)
    ridge = share * traces / dim + PRIOR_ROWS * traces.sum() / (dim * freedom.sum()) + 1e-9
    covariances = (1 - share)[:, None, None] * scatter + ridge[:, None, None] * np.eye(dim)
    factors = np.linalg.cholesky(covariances / freedom[:, None, None])
    whitened = np.linalg.inv(factors) @ (offsets if test is train else test.Z.T - means[:, :, None])
    log_determinants = np.log(np.diagonal(factors, axis1=1, axis2=2)).sum(axis=1)
    return joint - 0.5 * np.einsum("mdn,mdn->nm", whitened, whitened) - log_determinants


def _log_sum(joint: Floats) -> Floats:
    largest = joint.max(axis=1)
    return largest + np.log(np.exp(np.maximum(joint - largest[:, None], -50)).sum(axis=1))
