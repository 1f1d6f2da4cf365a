"""Finding the posterior's main mode, and drawing partitions around it."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from dpgen.arrays import Floats, Ints
from dpgen.inference import moves
from dpgen.inference.conjugate import Partition, Prior
from dpgen.inference.hyperparameters import first_prior, learn
from dpgen.inference.indexing import compact
from dpgen.inference.seeding import oversegment

SLACK = 8.0
"""A cluster this much less likely than a row's best, in logs, is not offered to it."""
TRIAL_ROUNDS = 3
MOST_ROUNDS = 40
NARROWER = 0.7
"""Scales a covariance that was learnt from clusters lumped in pairs."""
GAIN = 3.0
"""The rise in score that counts as progress."""
FEW_COLUMNS = 20
"""Up to here, it is cheap to merge under separate covariances."""
DRAWN_LABELS = 30_000
"""Draws times rows."""


@dataclass(frozen=True, eq=False)
class Mode:
    prior: Prior
    labels: Ints
    score: float = -np.inf
    converged: bool = False


def find(X: Floats, rng: Generator) -> Mode:
    """Climb from a fine partition or a coarse one, whichever predicts better after a short trial.

    Since the prior is learnt too, each can trap the search: narrow pieces of one cluster teach a narrow prior,
    and clusters lumped together a wide one. Correlations wait until the end, as they could hide a gap.
    """
    fine = _fine(X, rng)
    best = climb(X, _coarse(X, fine, rng), rng, correlated=False, rounds=TRIAL_ROUNDS)
    if fine.score + _flattery(X) * (fine.labels.max() - best.labels.max()) > best.score or X.shape[1] > FEW_COLUMNS:
        fine = climb(X, fine, rng, correlated=False, rounds=TRIAL_ROUNDS)
        best = max(best, fine, key=lambda mode: mode.score)
    return finish(X, best, rng)


def finish(X: Floats, mode: Mode, rng: Generator) -> Mode:
    """Climb to the top; then see if the clusters only differ in covariance because some are two that overlap."""
    mode = climb(X, mode, rng)
    prior = mode.prior
    crowded = X.shape[1] <= 4 and mode.labels.max() >= 4
    if prior.shared or prior.nu < 2 * X.shape[1] + 2 or not crowded:
        return mode
    narrow = replace(prior, covariance=NARROWER * prior.covariance, kappa=NARROWER * prior.kappa, nu=np.inf)
    other = climb(X, Mode(narrow, mode.labels), rng, free=False, rounds=6)
    return replace(other, converged=mode.converged) if other.score + GAIN > mode.score else mode


def _fine(X: Floats, rng: Generator) -> Mode:
    """Too many cells, left to settle under a shared covariance."""
    labels = oversegment(X, rng)
    prior = first_prior(X, labels)
    for _ in range(3):
        partition = Partition(prior.whiten(X), labels, replace(prior, alpha=1))
        _mix(partition, rng, 2 if X.shape[1] > 3 else 1)
        prior, labels = learn(partition, correlated=False, free=False), compact(partition.labels)
    return Mode(prior, labels, _score(partition))


def _coarse(X: Floats, fine: Mode, rng: Generator) -> Mode:
    """Those cells, merged under a prior that lets a cluster take any shape. In many columns, one cluster."""
    if X.shape[1] > FEW_COLUMNS:
        labels = np.zeros(len(X), dtype=np.int64)
        return Mode(replace(first_prior(X, labels), kappa=1.0), labels)
    prior, labels, idle = fine.prior, fine.labels, 0
    for _ in range(MOST_ROUNDS):
        partition = Partition(prior.whiten(X), labels, replace(prior, nu=X.shape[1] + 4, alpha=1))
        _mix(partition, rng, 1)
        labels = compact(moves.merged(partition))
        idle += labels.max() + 1 == len(partition.used)
        prior = learn(partition, correlated=False, free=idle == 2)
        if idle == 2:
            break
    return Mode(prior, labels)


def climb(
    X: Floats, mode: Mode, rng: Generator, correlated: bool = True, free: bool = True, rounds: int = MOST_ROUNDS
) -> Mode:
    """Gibbs sweeps, merges, splits and a new prior in turn, until the score stops rising."""
    prior, labels, best, calm = mode.prior, mode.labels, -np.inf, 0
    for _ in range(rounds):
        partition = Partition(prior.whiten(X), labels, prior)
        _mix(partition, rng, 3)
        score, before = _score(partition), len(partition.used)
        labels = compact(moves.merged(partition))
        if labels.max() + 1 < before:
            partition = Partition(partition.Z, labels, prior)
        labels = compact(moves.split(partition, rng))
        prior = learn(partition, correlated, free)
        unmoved = before == len(partition.used) == labels.max() + 1
        calm = calm + (2 if unmoved else 1) if score < best + GAIN else 0
        best = max(best, score)
        if calm >= 2:
            break
    return Mode(prior, labels, score, calm >= 2)


def draw(X: Floats, mode: Mode, rng: Generator, most: int) -> Ints:
    """(draws, n) labels from a Gibbs chain that starts at the mode: fewer of many rows, which leave less doubt."""
    partition = Partition(mode.prior.whiten(X), mode.labels, mode.prior)
    draws = np.empty((min(max(DRAWN_LABELS // len(X), 5), most), len(X)), dtype=np.int64)
    for index, labels in enumerate(draws):
        _mix(partition, rng, 2, everyone=index == 0)
        labels[:] = partition.labels
    return draws


def _score(partition: Partition) -> float:
    """The log density of each row given the others and their labels, summed, less what flatters it."""
    n, prior = len(partition.Z), partition.prior
    log_density = partition.log_densities.sum() - n * (prior.log_volume + np.log(n - 1 + prior.alpha))
    return float(log_density - _flattery(partition.Z) * len(partition.used))


def _flattery(X: Floats) -> float:
    """What a needless cluster adds to that sum, as the other rows' labels were drawn with each row in sight."""
    return min(3.5, 0.5 + X.shape[1] / 20)


def _mix(partition: Partition, rng: Generator, sweeps: int, everyone: bool = True) -> None:
    """Gibbs sweeps that, after the first, seldom visit a row whose cluster is beyond doubt."""
    n = len(partition.Z)
    for sweep in range(sweeps):
        chances = 1.0 if everyone and sweep == 0 else 0.05 - 30 * partition.log_chances
        partition.sweep(np.flatnonzero(rng.random(n) < chances), rng, SLACK)
