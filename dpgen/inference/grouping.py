"""Joining Gaussians that are pieces of one cluster of another shape.

Heavy tails, skew and curves each take several Gaussians, with no valley of density between them. But true
Gaussian clusters also touch by chance. So pieces are joined only if far more of them touch than do when their
means are scattered at random.
"""

import math
from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from dpgen.arrays import Floats, Ints
from dpgen.inference.gaussians import Gaussians
from dpgen.inference.indexing import compact, nearest

LEVELS = ((0.04, 4.5), (0.4, 2.0))
"""The share of the lower peak's density that a valley may sink to, and by how many standard deviations the joins
must then beat chance. A straight line misses a curved ridge, so a deep valley is allowed on strong evidence."""
Scatter = Callable[[Gaussians, Generator], Floats]
TRIALS = 12
LARGEST_KAPPA = 0.3
"""Above it, clusters lie about as far apart as they are wide, and touching says nothing."""
FEWEST_ROWS = 3
NEIGHBOURS = 6
STEPS = np.linspace(0, 1, 9)[1:-1, None]


def owners(gaussians: Gaussians, rng: Generator) -> Ints:
    """The cluster of each Gaussian. Where one covariance fits them all, each is a cluster."""
    owner, solid = np.arange(len(gaussians.means)), np.flatnonzero(gaussians.counts >= FEWEST_ROWS)
    prior = gaussians.prior
    # With so small a nu, the widest clusters are many times the prior's covariance.
    kappa = prior.kappa * (10 if prior.nu < len(prior.mean) + 2 else 1)
    if prior.shared or kappa > LARGEST_KAPPA or len(solid) < 2:
        return owner
    pieces = gaussians.take(solid)
    for valley, deviations in LEVELS:
        joined = _joined(pieces, valley)
        tests = (deviations, _by_prior), (deviations / 2, _alike)
        if all(_beyond_chance(pieces, _joins(joined), valley, *test, rng) for test in tests):
            owner[solid] = solid[joined]
            break
    return compact(owner)


def _by_prior(pieces: Gaussians, rng: Generator) -> Floats:
    """Means as the prior has them: a wide Gaussian's lies farther out."""
    return (pieces.factors @ rng.standard_normal((*pieces.means.shape, 1)))[..., 0] / math.sqrt(pieces.prior.kappa)


def _alike(pieces: Gaussians, rng: Generator) -> Floats:
    """Means from one Gaussian law, as wide as the present ones."""
    offsets = pieces.means - pieces.means.mean(axis=0)
    return rng.standard_normal((len(offsets), len(offsets))) @ offsets / math.sqrt(len(offsets))


def _joins(owner: Ints) -> int:
    return int(np.count_nonzero(owner != np.arange(len(owner))))


def _beyond_chance(
    pieces: Gaussians, joins: int, valley: float, deviations: float, scatter: Scatter, rng: Generator
) -> bool:
    chance: list[int] = []
    while joins > max(chance, default=0) and len(chance) < TRIALS:
        chance.append(_joins(_joined(pieces.at(scatter(pieces, rng)), valley)))
    return len(chance) == TRIALS and bool(joins > np.mean(chance) + deviations * np.std(chance, ddof=1).clip(0.5))


def _joined(pieces: Gaussians, valley: float) -> Ints:
    """The highest peak that each piece belongs to, crossing the highest saddles first."""
    peaks, pairs, saddles = _saddles(pieces)
    near = np.flatnonzero(saddles > peaks[pairs].min(axis=0) + math.log(valley))
    # In many columns a narrow Gaussian can sit on a wide one's slope and still share no row with it.
    near = near[pieces.bhattacharyya(*pairs[:, near]) < 3 + pieces.means.shape[1] / 5]
    owner = np.arange(len(peaks))
    for pair in near[np.argsort(-saddles[near], kind="stable")]:
        low, high = sorted(owner[pairs[:, pair]], key=lambda k: peaks[k])
        if saddles[pair] > peaks[low] + math.log(valley):
            owner[owner == low] = high
    return owner


def _saddles(pieces: Gaussians) -> tuple[Floats, Ints, Floats]:
    """The log density at each mean; (2, pairs) of neighbours; and its least value on the line between each two."""
    means = pieces.means
    others = nearest(means, NEIGHBOURS)
    pairs = np.unique(np.sort([np.arange(len(means)).repeat(others.shape[1]), others.ravel()], axis=0), axis=1)
    starts, ends = means[pairs]
    lines = starts[:, None] + STEPS * (ends - starts)[:, None]
    heights = pieces.log_densities(np.concatenate([means, lines.reshape(-1, means.shape[1])]))
    peaks, along = heights[: len(means)], heights[len(means) :].reshape(len(lines), -1)
    return peaks, pairs, np.minimum(along.min(axis=1), peaks[pairs].min(axis=0))
