"""The whole fit: a search on a sample, and for many rows, further samples that favour what was missed.

A row enters such a sample with a known chance: low in a large cluster, high in a small one, and highest if no
cluster explains it. Weighting by those chances then gives the mixture of the whole dataset.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from dpgen.arrays import Floats, Ints
from dpgen.inference import search
from dpgen.inference.clusters import Clusters
from dpgen.inference.conjugate import Partition
from dpgen.inference.consensus import votes
from dpgen.inference.gaussians import Gaussians, Shares, Weighed
from dpgen.inference.grouping import owners
from dpgen.inference.hyperparameters import concentration
from dpgen.inference.indexing import compact
from dpgen.inference.seeding import oversegment
from dpgen.inference.units import Units

FIRST_ROWS = 1000
EVEN_ROWS = 5000
"""Of a later sample, drawn evenly from all rows."""
ROWS_EACH = (8, 50)
"""The least that it takes from a cluster: if there are very many, and if there are few."""
STRANGE_ROWS = 2000
MOST_SAMPLES = 8
POLISH = 6
"""The final estimates rest on a sample this many times larger."""


class Fitted(NamedTuple):
    clusters: Clusters
    labels: Ints
    alpha: float
    converged: bool


def fit(X: Floats, rng: Generator, threads: int) -> Fitted:
    n = len(X)
    rows = np.arange(n) if n <= 1.5 * FIRST_ROWS else np.sort(rng.choice(n, FIRST_ROWS, replace=False))
    units = Units.of(X, rows)
    Y = units.standard(X[rows], rng)
    mode = search.find(Y, rng)
    gaussians = _average(Y, mode, np.full(len(rows), n / len(rows)), rng, 20 if len(rows) == n else 5)[0]
    if len(rows) == n:
        labels, converged = _survey(X, units, gaussians, threads).labels, mode.converged
    else:
        gaussians, labels, converged = _extend(X, units, gaussians, rng, threads)
    clusters, labels = Clusters(units, gaussians, np.arange(len(gaussians.sizes))).ranked(labels)
    strays = max(mode.labels.max() + 1 - len(clusters.owner), 0) if len(rows) == n else 0
    clusters = replace(clusters, owner=owners(clusters.gaussians, rng))
    if clusters.count < len(clusters.owner):
        before, strays = 0, 0
        while clusters.count != before:  # a cluster that loses its last row is dropped
            before = clusters.count
            clusters, labels = clusters.ranked(clusters.label(X, threads))
    # Rows that stray into clusters of their own in the draws are left out of the labels, but tell of alpha.
    return Fitted(clusters, labels, concentration(clusters.count + int(strays), n), converged)


def _average(Y: Floats, mode: search.Mode, stands_for: Floats, rng: Generator, draws: int) -> tuple[Gaussians, Ints]:
    """The clusters that most draws from the posterior agree on, and the labels of these rows."""
    labels, named = votes(search.draw(Y, mode, rng, draws))
    codes, counts = np.unique(named * len(Y) + np.arange(len(Y)), return_counts=True)
    shares = Shares(codes % len(Y), codes // len(Y), counts / len(named))
    return Gaussians.fit(mode.prior.whiten(Y), shares, mode.prior, stands_for), labels


@dataclass(frozen=True, eq=False)
class Survey:
    """Every row, seen by a mixture."""

    labels: Ints
    strange: Ints
    """The rows that lie farther from their cluster than any of its own should."""
    chances: Floats


def _survey(X: Floats, units: Units, gaussians: Gaussians, threads: int, rates: Floats | None = None) -> Survey:
    """With a sampling rate for each cluster, a row's chance is their mean under its shares."""
    labels, chances = np.empty(len(X), dtype=np.int64), np.empty(0 if rates is None else len(X))
    reach = gaussians.reach(1 / (len(X) + 1))

    def note(block: slice, weighed: Weighed) -> Ints:
        labels[block] = weighed.labels
        if rates is not None:
            chances[block] = np.bincount(weighed.shares.rows, weighed.shares.amounts * rates[weighed.shares.clusters])
        return block.start + np.flatnonzero(~(weighed.distances < reach[weighed.labels]))

    strange = np.concatenate(list(gaussians.scan(X, units, 0.0 if rates is None else 6.0, threads, note)))
    return Survey(labels, strange, chances)


def _extend(
    X: Floats, units: Units, gaussians: Gaussians, rng: Generator, threads: int
) -> tuple[Gaussians, Ints, bool]:
    """Search further samples, until all rows hold nothing new. Returns the mixture, its labels, and whether so."""
    for _ in range(MOST_SAMPLES):
        before, known = _survey(X, units, gaussians, threads, _rates(gaussians, len(X))), _solid(gaussians)
        chances, least = before.chances, STRANGE_ROWS / max(len(before.strange), STRANGE_ROWS)
        chances[before.strange] = np.maximum(chances[before.strange], least)
        luck = rng.random(len(X))
        luck /= chances
        wider = np.flatnonzero(luck < POLISH)
        rows = wider[luck[wider] < 1]
        gaussians, converged = _search_again(units.standard(X[rows], rng), rows, before, gaussians, rng)
        if len(rows) < len(X):
            stands_for = 1 / np.minimum(POLISH * chances[wider], 1)
            gaussians = _polish(units.standard(X[wider], rng), stands_for, gaussians, threads)
        after = _survey(X, units, gaussians, threads)
        unseen = np.count_nonzero(luck[after.strange] >= 1)
        found = _solid(gaussians) - known
        if not (found > known / 2 + 10 or (found > 0 and 15 <= unseen <= len(before.strange) / 2)):
            return gaussians, after.labels, converged
    return gaussians, after.labels, False


def _rates(gaussians: Gaussians, n: int) -> Floats:
    """The share of each cluster's rows to sample."""
    rows_each = np.clip(2 * EVEN_ROWS / len(gaussians.sizes), *ROWS_EACH)
    return np.minimum(np.maximum(EVEN_ROWS / n, rows_each / gaussians.sizes), 1)


def _solid(gaussians: Gaussians) -> int:
    """Clusters of several rows. Outliers would yield lone ones without end."""
    return int(np.count_nonzero(gaussians.counts > 2))


def _search_again(
    Y: Floats, rows: Ints, survey: Survey, gaussians: Gaussians, rng: Generator
) -> tuple[Gaussians, bool]:
    """From the present clusters, and new ones among the strange rows."""
    labels, prior, stands_for = survey.labels[rows], gaussians.prior, 1 / survey.chances[rows]
    strange = np.isin(rows, survey.strange)
    if strange.any():
        labels[strange] = len(gaussians.sizes) + oversegment(prior.whiten(Y[strange]), rng)
    mode = search.finish(Y, search.Mode(prior, compact(labels)), rng)
    gaussians, labels = _average(Y, mode, stands_for, rng, 20)
    return _without_tails(mode.prior.whiten(Y), labels, stands_for, gaussians), mode.converged


def _without_tails(Z: Floats, labels: Ints, stands_for: Floats, gaussians: Gaussians) -> Gaussians:
    """Drop what only looks like a cluster because its rows were favoured over those of a large neighbour."""
    boosts = gaussians.sizes / gaussians.counts
    favoured = boosts < stands_for.max() / 3
    if favoured.all() or not favoured[labels].any():
        return gaussians
    rows, large = np.flatnonzero(favoured[labels]), gaussians.take(np.flatnonzero(~favoured))
    as_tails = large.log_densities(Z[rows])
    as_tails += np.log(large.sizes.sum() / boosts[labels[rows]])
    apart = Partition(Z[rows], labels[rows], gaussians.prior).log_scores()
    gains = apart - np.bincount(labels[rows], as_tails, len(apart))
    dropped = np.intersect1d(np.flatnonzero(favoured), np.flatnonzero(gains < 0))
    return gaussians.take(np.setdiff1d(np.arange(len(boosts)), dropped))


def _polish(Y: Floats, stands_for: Floats, gaussians: Gaussians, threads: int) -> Gaussians:
    """Steps of EM, until the likelihood of a row gains next to nothing."""
    Z, before = gaussians.prior.whiten(Y), -np.inf

    def note(block: slice, weighed: Weighed) -> tuple[Floats, Ints, Ints, Floats]:
        rows, clusters, amounts = weighed.shares
        return weighed.log_densities, rows + block.start, clusters.copy(), amounts.copy()

    for _ in range(max(2, min(20, 40 // Z.shape[1]))):  # clusters overlap most in few columns, and steps cost least
        log_densities, *shares = map(np.concatenate, zip(*gaussians.scan(Z, None, 7.0, threads, note), strict=True))
        gaussians = Gaussians.fit(Z, Shares(*shares), gaussians.prior, stands_for)
        score = np.average(log_densities, weights=stands_for)
        if score < before + 3e-4 or len(shares[0]) < 1.01 * len(Z):
            break
        before = score
    return gaussians
