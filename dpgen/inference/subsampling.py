"""Components of many rows, from samples that favour what was missed.

A row enters such a sample with a known chance: low in a large component, high in a small one, and highest if no
component explains it. Weighting by those chances then gives the mixture of the whole dataset.
"""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy.special import chdtri

from dpgen.arrays import Flags, Floats, Ints
from dpgen.inference import search, settings
from dpgen.inference.components import Assignment, Components, Responsibilities
from dpgen.inference.conjugate import Partition
from dpgen.inference.coordinates import Coordinates
from dpgen.inference.indexing import compact, nearest
from dpgen.inference.repeats import Rows
from dpgen.inference.seeding import oversegment

MAX_SAMPLES = 8
MIN_ROWS = 3
"""A smaller component may be a stray row or two."""
MIN_BACKGROUND = 100
"""Fewer scattered rows than this are components of their own."""


class Sample(NamedTuple):
    """Some rows, and what the search made of them."""

    rows: Ints
    Y: Floats
    weights: Floats
    partition: Partition
    """One draw from the posterior."""
    components: Components
    converged: bool

    @classmethod
    def around(cls, mode: search.Mode, rows: Ints, Y: Floats, weights: Floats, rng: Generator) -> "Sample":
        partition = Partition(mode.prior.whiten(Y), mode.labels, mode.prior)
        components = Components.fit(partition.Z, weights, search.average(partition, rng), mode.prior)
        return cls(rows, Y, weights, partition, components, mode.converged)


def extend(data: Rows, coordinates: Coordinates, sample: Sample, rng: Generator, threads: int) -> Sample:
    """Search further samples, until all rows hold nothing new."""
    for _ in range(MAX_SAMPLES):
        known = established(sample.components)
        labels, unexplained, chances = _survey(data.X, coordinates, sample.components, threads)
        uniforms = rng.random(len(chances))
        uniforms /= chances
        wider = np.flatnonzero(uniforms < settings.EM_FACTOR)
        rows = wider[uniforms[wider] < 1]
        Y, weights = coordinates.project(data.X[rows], rng), data.weights[rows] / chances[rows]
        sample = _search_again(rows, Y, weights, np.where(unexplained[rows], -1, labels[rows]), sample.components, rng)
        found = established(sample.components) - known
        complete = found <= (known / 10 if (uniforms[unexplained] >= 1).any() else known / 2 + 10)
        if complete:
            break
    if sample.components.is_background.any():  # among outliers, two rows that lie close are no cluster
        sample = sample._replace(
            components=sample.components.take(np.flatnonzero(sample.components.counts >= MIN_ROWS))
        )
    if len(rows) < len(data.X):
        weights = data.weights[wider] / np.minimum(settings.EM_FACTOR * chances[wider], 1)
        components = _em(coordinates.project(data.X[wider], rng), weights, sample.components, threads)
        sample = sample._replace(components=components)
    return sample._replace(converged=sample.converged and complete)


def established(components: Components) -> int:
    return int(np.count_nonzero(components.counts >= MIN_ROWS))


def _survey(X: Floats, coordinates: Coordinates, components: Components, threads: int) -> tuple[Ints, Flags, Floats]:
    """Each row's component, whether that fails to explain it, and its chance to enter the next sample."""
    n = len(X)
    least = np.clip(2 * settings.LATER_ROWS / len(components), *settings.ROWS_PER_COMPONENT)
    rates = np.minimum(np.maximum(settings.LATER_ROWS / n, least / components.sizes), 1)
    squared_radii = np.where(components.is_background, 0, components.squared_radii(1 / (n + 1)))
    labels, unexplained, chances = np.empty(n, dtype=np.int32), np.empty(n, dtype=bool), np.empty(n)

    def note(block: slice, assignment: Assignment) -> None:
        rows, owners, shares = assignment.responsibilities
        labels[block], chances[block] = assignment.labels, np.bincount(rows, shares * rates[owners])
        unexplained[block] = assignment.distances >= squared_radii[assignment.labels]

    for _ in components.scan(X, coordinates, 6.0, threads, note):
        pass
    unexplained |= (np.bincount(labels) < MIN_ROWS)[labels]
    wanted = max(settings.UNEXPLAINED_ROWS, 4 * len(components))
    chances[unexplained] = np.maximum(chances[unexplained], wanted / max(int(unexplained.sum()), wanted))
    return labels, unexplained, chances


def _search_again(
    rows: Ints, Y: Floats, weights: Floats, labels: Ints, components: Components, rng: Generator
) -> Sample:
    """From the present components, and new ones among the unexplained rows, whose label is -1."""
    prior, unexplained = components.prior, np.flatnonzero(labels < 0)
    scattered = unexplained[_scattered(prior.whiten(Y[unexplained]), established(components))]
    searched = np.delete(np.arange(len(Y)), scattered)
    if len(new := np.setdiff1d(unexplained, scattered)):
        labels[new] = len(components) + oversegment(prior.whiten(Y[new]), rng)
    mode = search.climb(Y[searched], search.Mode(prior, compact(labels[searched])), rng)
    sample = Sample.around(mode, rows[searched], Y[searched], weights[searched], rng)
    components = _without_tails(sample)
    if len(scattered):
        components = components.with_background(mode.prior.whiten(Y[scattered]), weights[scattered].sum())
    return sample._replace(components=components)


def _scattered(Z: Floats, count: int) -> Ints:
    """The rows with no other near enough to share a component, if they outnumber the components.

    A Dirichlet process does not give so many clusters of one row: these are outliers, and are not searched.
    """
    least = max(MIN_BACKGROUND, count)
    alone = np.empty(0, dtype=np.int64)
    if len(Z) > least:
        alone = np.flatnonzero(nearest(Z, 1)[0][:, 0] ** 2 > 2 * chdtri(Z.shape[1], 0.1))
    return alone if len(alone) > least and count else alone[:0]


def _without_tails(sample: Sample) -> Components:
    """Drop what only looks like a component because its rows were favoured over those of a large neighbour."""
    components, Z = sample.components, sample.partition.Z
    mean_weights = components.sizes / components.counts
    favoured = mean_weights < mean_weights.max() / 3
    labels = components.assign(Z, 0.0).labels
    if not len(rows := np.flatnonzero(favoured[labels])):
        return components
    large = components.take(np.flatnonzero(~favoured))
    as_tails = large.assign(Z[rows]).log_densities + np.log(large.sizes.sum() / mean_weights[labels[rows]])
    apart = sample.partition.regrouped(labels[rows], rows).log_scores()
    losing = np.flatnonzero(apart < np.bincount(labels[rows], as_tails, len(apart)))
    return components.take(np.setdiff1d(np.arange(len(components)), losing))


def _em(Y: Floats, weights: Floats, components: Components, threads: int) -> Components:
    """Steps of expectation-maximisation, until the likelihood of a row gains next to nothing."""
    Z, before = components.prior.whiten(Y), -np.inf
    for _ in range(max(2, min(20, 40 // Z.shape[1]))):  # components overlap most in few columns, where steps are cheap
        labels, _distances, log_densities, (rows, owners, shares) = components.assign(Z, threads=threads)
        scattered = components.is_background[labels]
        responsibilities = Responsibilities(rows, owners, shares * ~components.is_background[owners])
        components = Components.fit(Z, weights, responsibilities, components.prior)
        if scattered.any():
            components = components.with_background(Z[scattered], weights[scattered].sum())
        score = np.average(log_densities, weights=weights)
        if score < before + 3e-4 or len(responsibilities.rows) < 1.01 * len(Z):
            break
        before = score
    return components
