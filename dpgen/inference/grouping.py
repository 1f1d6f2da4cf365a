"""Joining Gaussians that are pieces of one cluster of another shape.

Heavy tails, skew and curves each take several Gaussians, with no valley of density between them. But true
Gaussian clusters also touch by chance. So pieces are joined only if far more of them touch than do when the
fitted prior scatters their means at random.
"""

import numpy as np
from numpy.random import Generator

from dpgen.arrays import Floats, Ints
from dpgen.inference.gaussians import Gaussians
from dpgen.inference.indexing import compact, nearest

VALLEY = 0.3
"""Two peaks are apart if the density between them falls below this share of the lower."""
OVERLAPPING = 2.0
"""The Bhattacharyya distance beyond which two Gaussians hardly share a row."""
TRIALS = 12
SIGMAS = 2.5
FEWEST_ROWS = 3
NEIGHBOURS = 6
STEPS = np.linspace(0, 1, 9)


def owners(gaussians: Gaussians, rng: Generator) -> Ints:
    """The cluster of each Gaussian. Where one covariance fits them all, each is a cluster."""
    owner, solid = np.arange(len(gaussians.means)), np.flatnonzero(gaussians.counts >= FEWEST_ROWS)
    if gaussians.prior.shared or len(solid) < 2:
        return owner
    pieces = gaussians.take(solid)
    joined = _join(*_saddles(pieces))
    if _beyond_chance(pieces, _joins(joined), rng):
        owner[solid] = solid[joined]
    return compact(owner)


def _joins(owner: Ints) -> int:
    return int(np.count_nonzero(owner != np.arange(len(owner))))


def _beyond_chance(pieces: Gaussians, joins: int, rng: Generator) -> bool:
    """Whether so many joins are far more than the same Gaussians make when the prior places them anew."""
    chance: list[int] = []
    while joins > max(chance, default=0) and len(chance) < TRIALS:
        chance.append(_joins(_join(*_saddles(pieces.scattered(rng)))))
    return len(chance) == TRIALS and bool(joins > np.mean(chance) + SIGMAS * np.std(chance, ddof=1).clip(0.5))


def _saddles(gaussians: Gaussians) -> tuple[Floats, Ints, Floats]:
    """The log density at each mean; (2, pairs) that touch; and its least value between each two."""
    means = gaussians.means
    others = nearest(means, NEIGHBOURS)
    pairs = np.unique(np.sort([np.arange(len(means)).repeat(others.shape[1]), others.ravel()], axis=0), axis=1)
    starts, ends = means[pairs]
    lines = starts[:, None] + STEPS[1:-1, None] * (ends - starts)[:, None]
    heights = gaussians.log_densities(np.concatenate([means, lines.reshape(-1, means.shape[1])]))
    peaks, along = heights[: len(means)], heights[len(means) :].reshape(len(lines), -1)
    lower = peaks[pairs].min(axis=0)
    saddles = np.minimum(along.min(axis=1), lower)
    near = np.flatnonzero(saddles > lower + np.log(VALLEY))
    near = near[gaussians.bhattacharyya(*pairs[:, near]) < OVERLAPPING]
    return peaks, pairs[:, near], saddles[near]


def _join(peaks: Floats, pairs: Ints, saddles: Floats) -> Ints:
    """The highest peak that each belongs to, taking the highest saddles first (Chazal and others, 2013)."""
    owner = np.arange(len(peaks))
    for pair in np.argsort(-saddles, kind="stable"):
        low, high = sorted(owner[pairs[:, pair]], key=lambda k: peaks[k])
        if saddles[pair] > peaks[low] + np.log(VALLEY):
            owner[owner == low] = high
    return owner
