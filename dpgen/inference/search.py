"""Finding the posterior's main mode, and averaging the partitions around it."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from dpgen.arrays import Floats, Ints
from dpgen.inference import moves, settings
from dpgen.inference.components import Responsibilities
from dpgen.inference.conjugate import ConjugatePrior, Partition
from dpgen.inference.hyperparameters import first_prior, learn
from dpgen.inference.indexing import compact
from dpgen.inference.seeding import oversegment

SLACK = 8.0
"""A component this much less likely than a row's best, in logs, is not offered to it."""
TRIAL_ROUNDS = 3
FEW_COLUMNS = 20
"""Up to here, it is cheap to merge under separate covariances."""
CROWDED_COLUMNS = 5
"""In more, clusters seldom overlap enough to be lumped."""
CHEAP_SIZE = 6000
"""Rows times columns."""
DRAWN_LABELS = 30_000
"""Draws times rows: many rows leave less doubt, and need fewer draws."""


@dataclass(frozen=True, eq=False)
class Mode:
    prior: ConjugatePrior
    labels: Ints
    score: float = -np.inf
    converged: bool = False


def find(X: Floats, rng: Generator, is_sample: bool = False) -> Mode:
    """The best of a few searches if they are cheap and final, else of one."""
    starts = 1 if is_sample or X.size > CHEAP_SIZE else settings.STARTS
    return max((_search(X, rng, is_sample) for _ in range(starts)), key=lambda mode: mode.score)


def _search(X: Floats, rng: Generator, is_sample: bool) -> Mode:
    """Climb from a fine partition or a coarse one, whichever predicts better after a short trial.

    Since the prior is learnt too, each can trap the search: narrow pieces of one cluster teach a narrow prior,
    and clusters lumped together a wide one. Correlations wait until the end, as they could hide a gap.
    In a sample of many more rows, nearly every row may come from a cluster of its own.
    """
    fine = _fine(X, oversegment(X, rng, 0.99 if is_sample else 0.5), rng)
    best = climb(X, _coarse(X, fine, rng), rng, correlated=False, rounds=TRIAL_ROUNDS)
    if fine.score + _bias(X) * (fine.labels.max() - best.labels.max()) > best.score or X.shape[1] > FEW_COLUMNS:
        fine = climb(X, fine, rng, correlated=False, rounds=TRIAL_ROUNDS)
        best = max(best, fine, key=lambda mode: mode.score)
    best = climb(X, best, rng)
    while best.prior.shared and (labels := moves.hidden_gap(X, best.labels)) is not None:
        partition = Partition(best.prior.whiten(X), labels, best.prior)
        other = climb(X, Mode(learn(partition, correlated=True, free=False), labels), rng)
        if other.score < best.score + settings.MIN_GAIN:
            break
        best = other
    return _narrower(X, best, rng)


def climb(
    X: Floats, mode: Mode, rng: Generator, correlated: bool = True, free: bool = True, rounds: int | None = None
) -> Mode:
    """Gibbs sweeps, merges, splits and a new prior in turn, until the score stops rising."""
    prior, labels, best, calm = mode.prior, mode.labels, -np.inf, 0
    for _ in range(rounds or settings.MAX_ROUNDS):
        partition = Partition(prior.whiten(X), labels, prior)
        _mix(partition, rng, 3)
        score, before = _score(partition), len(partition.used)
        labels = compact(moves.merged(partition))
        if labels.max() + 1 < before:
            partition = partition.regrouped(labels)
        labels = compact(moves.split(partition, rng))
        prior = learn(partition, correlated, free)
        unmoved = before == len(partition.used) == labels.max() + 1
        calm = calm + (2 if unmoved else 1) if score < best + settings.MIN_GAIN else 0
        best = max(best, score)
        if calm >= 2:
            break
    return Mode(prior, labels, score, calm >= 2)


def average(partition: Partition, rng: Generator) -> Responsibilities:
    """Run a Gibbs chain from the mode, and keep the components that most of its draws agree on.

    A drawn component is named after the consensus component that holds most of its rows, and a row then joins
    the name that it bears most often. So a component lasts only if most draws keep it apart.
    """
    n = len(partition.labels)
    draws = np.empty((min(max(DRAWN_LABELS // n, 5), settings.DRAWS), n), dtype=np.int64)
    for index, labels in enumerate(draws):
        _mix(partition, rng, 2, everyone=index == 0)
        labels[:] = partition.labels
    drawn = draws + (draws.max() + 1) * np.arange(len(draws))[:, None]
    rows, consensus = np.broadcast_to(np.arange(n), draws.shape), draws[-1]
    for _ in range(3):
        names = _commonest(drawn, np.broadcast_to(consensus, draws.shape))[drawn]
        consensus, before = _commonest(rows, names), consensus
        if np.array_equal(consensus, before):
            break
    codes, counts = np.unique(names * n + rows, return_counts=True)
    return Responsibilities(codes % n, codes // n, counts / len(draws))


def _commonest(groups: Ints, values: Ints) -> Ints:
    """For each group number, its most frequent value."""
    width = int(values.max()) + 1
    codes, counts = np.unique(groups * width + values, return_counts=True)
    best = np.zeros(codes[-1] // width + 1, dtype=np.int64)
    np.maximum.at(best, codes // width, counts * width + codes % width)
    return best % width


def _fine(X: Floats, labels: Ints, rng: Generator) -> Mode:
    """Too many cells, after some sweeps under a shared covariance."""
    prior = first_prior(X, labels)
    for _ in range(3):
        partition = Partition(
            prior.whiten(X), labels, replace(prior, alpha=prior.alpha if 2 * labels.max() > len(X) else 1)
        )
        _mix(partition, rng, 2)
        prior, labels = learn(partition, correlated=False, free=False), compact(partition.labels)
    return Mode(prior, labels, _score(partition))


def _coarse(X: Floats, fine: Mode, rng: Generator) -> Mode:
    """Those cells, merged under a prior that lets a component take any shape. In many columns, one component."""
    if X.shape[1] > FEW_COLUMNS:
        labels = np.zeros(len(X), dtype=np.int64)
        return Mode(replace(first_prior(X, labels), kappa=1.0), labels)
    prior, labels, idle = fine.prior, fine.labels, 0
    for _ in range(settings.MAX_ROUNDS):
        partition = Partition(prior.whiten(X), labels, replace(prior, nu=X.shape[1] + 4, alpha=1))
        _mix(partition, rng, 1)
        labels = compact(moves.merged(partition))
        idle += labels.max() + 1 == len(partition.used)
        prior = learn(partition, correlated=False, free=idle == 2)
        if idle == 2:
            break
    return Mode(prior, labels)


def _narrower(X: Floats, mode: Mode, rng: Generator) -> Mode:
    """Crowded clusters may be lumped in pairs. Try again from a narrower, shared covariance."""
    prior, dim = mode.prior, X.shape[1]
    crowded = dim <= CROWDED_COLUMNS and np.bincount(mode.labels).max() < len(X) / 2
    if not crowded or prior.nu < 2 * dim:
        return mode
    factor = settings.NARROWER
    narrow = replace(prior, covariance=factor * prior.covariance, kappa=factor * prior.kappa, nu=np.inf)
    other = climb(X, Mode(narrow, mode.labels), rng, free=False, rounds=2 * TRIAL_ROUNDS)
    return replace(other, converged=mode.converged) if other.score + settings.MIN_GAIN > mode.score else mode


def _score(partition: Partition) -> float:
    """The log density of each row given the others and their labels, summed, minus its bias."""
    n, prior = len(partition.Z), partition.prior
    log_density = partition.choices.log_densities.sum() - n * (prior.log_volume + np.log(n - 1 + prior.alpha))
    return float(log_density - _bias(partition.Z) * min(len(partition.used), n - len(partition.used)))


def _bias(X: Floats) -> float:
    """What a needless component adds to that sum, as the other rows' labels were drawn with each row in sight."""
    return min(3.5, 0.5 + X.shape[1] / 20)


def _mix(partition: Partition, rng: Generator, sweeps: int, everyone: bool = True) -> None:
    """Gibbs sweeps that, after the first, seldom visit a row whose component is beyond doubt."""
    n = len(partition.Z)
    for sweep in range(sweeps):
        chances = 1.0 if everyone and sweep == 0 else 0.05 - 30 * partition.choices.log_probabilities
        partition.sweep(np.flatnonzero(rng.random(n) < chances), rng, SLACK)
