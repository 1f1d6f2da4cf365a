"""Finding the posterior's main mode, and drawing partitions around it."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator
from scipy.special import gammaln

from dpgen.arrays import Floats, Ints
from dpgen.inference import moves
from dpgen.inference.conjugate import Partition, Prior, compact
from dpgen.inference.hyperparameters import first_prior, learn
from dpgen.inference.seeding import oversegment

SLACK = 9.0
"""A cluster this much less likely than a row's best, in logs, is not offered to it."""
MOST_ROUNDS = 30


@dataclass(frozen=True, eq=False)
class Mode:
    prior: Prior
    labels: Ints
    converged: bool = False


def start(X: Floats, rng: Generator) -> Mode:
    """From too many cells to clusters, under a shared diagonal covariance, which cannot hide a gap between them."""
    labels = oversegment(X, rng)
    prior = first_prior(X, labels)
    for _ in range(3):
        partition = Partition(prior.whiten(X), labels, replace(prior, alpha=1))
        _mix(partition, rng, 3)
        prior, labels = learn(partition, correlated=False, free=_ == 3 - 1), compact(partition.labels)
    if X.shape[1] <= 20:
        for _ in range(10):
            prior = replace(prior, nu=min(prior.nu, X.shape[1] + 4), alpha=1)
            partition = Partition(prior.whiten(X), labels, prior)
            _mix(partition, rng, 2)
            prior, labels = learn(partition, correlated=False, free=False), compact(moves.merged(partition))
            if labels.max() + 1 == len(partition.used):
                break
    return Mode(prior, labels)


def climb(X: Floats, mode: Mode, rng: Generator, cold: bool = True) -> Mode:
    """Gibbs sweeps, merges, splits and a new prior in turn, until the posterior stops rising."""
    prior, labels, best, calm = mode.prior, mode.labels, -np.inf, 0
    for turn in range(MOST_ROUNDS):
        partition = Partition(prior.whiten(X), labels, prior)
        _mix(partition, rng, 3)
        score = _log_posterior(partition)
        labels = compact(moves.merged(partition))
        changes = len(partition.used) - labels.max() - 1
        if changes:
            partition = Partition(partition.Z, labels, prior)
        labels = compact(moves.split(partition, rng))
        prior = learn(partition, correlated=turn >= 2 or not cold, free=True)
        calm = calm + 1 if score < best + 3 else 0
        best = max(best, score)
        if calm >= 2 and turn > 2:
            return Mode(prior, labels, True)
    return Mode(prior, labels)


def _log_posterior(partition: Partition) -> float:
    n, prior = len(partition.Z), partition.prior
    return float(
        partition.log_scores().sum()
        - partition.log_chances.sum()
        - n * np.log(np.diag(prior.factor)).sum()
        + gammaln(prior.alpha)
        - gammaln(prior.alpha + n)
    )


def draw(X: Floats, mode: Mode, rng: Generator) -> Ints:
    """(draws, n) labels from a Gibbs chain that starts at the mode."""
    partition = Partition(mode.prior.whiten(X), mode.labels, mode.prior)
    draws = np.empty((20, len(X)), dtype=np.int64)
    for index, labels in enumerate(draws):
        _mix(partition, rng, 2, everyone=index == 0)
        labels[:] = partition.labels
    return draws


def _mix(partition: Partition, rng: Generator, sweeps: int, everyone: bool = True) -> None:
    """Gibbs sweeps that, after the first, seldom visit a row whose cluster is beyond doubt."""
    n = len(partition.Z)
    for sweep in range(sweeps):
        chances = 1.0 if everyone and sweep == 0 else 0.05 - 30 * partition.log_chances
        partition.sweep(np.flatnonzero(rng.random(n) < chances), rng, SLACK)
