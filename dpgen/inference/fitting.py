"""The whole fit: distinct rows, their coordinates, Gaussian components, and last the clusters that those make up."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from dpgen.arrays import Floats, Ints
from dpgen.errors import SpecError
from dpgen.inference import joining, search, settings
from dpgen.inference.checking import are_distinct_gaussians
from dpgen.inference.columns import Columns
from dpgen.inference.components import Components, Responsibilities
from dpgen.inference.conjugate import ConjugatePrior, Partition
from dpgen.inference.hyperparameters import concentration
from dpgen.inference.indexing import compact
from dpgen.inference.mixture import FittedMixture
from dpgen.inference.repeats import Rows, distinct_rows
from dpgen.inference.subsampling import Sample, established, extend

MAX_TRIES = 20
"""At splitting clusters until each of ``n_clusters`` is the likeliest for some row."""


class Fitted(NamedTuple):
    mixture: FittedMixture
    labels: Ints
    alpha: float
    converged: bool


def fit(X: Floats, weights: Floats | None, n_clusters: int | None, rng: Generator, threads: int) -> Fitted:
    data = distinct_rows(X, weights, rng)
    if n_clusters and n_clusters > len(data.X):
        raise SpecError(f"n_clusters={n_clusters:,} is more than the distinct rows of X: n_samples={len(data.X):,}")
    columns, sample = _points(data, rng) if data.are_clusters else _components(data, rng, threads)
    distinct = data.are_clusters or are_distinct_gaussians(sample, rng)
    components, owner = _clusters(data, columns, sample, distinct, n_clusters, rng)
    mixture, labels = FittedMixture(columns, components, owner).ranked(X, weights, threads)
    if n_clusters and mixture.count < n_clusters:
        mixture, labels = _split_further(mixture, sample, X, weights, n_clusters, rng, threads)
    # Rows that a draw puts in components of their own are not kept apart in the labels, but tell of alpha.
    whole = distinct and len(sample.Y) == len(data.X)
    count = max(mixture.count, len(sample.partition.used)) if whole else mixture.count
    return Fitted(mixture, labels, concentration(count, len(data.X)), sample.converged)


def _components(data: Rows, rng: Generator, threads: int) -> tuple[Columns, Sample]:
    n = len(data.X)
    rows = np.arange(n) if n <= 1.5 * settings.FIRST_ROWS else np.sort(rng.choice(n, settings.FIRST_ROWS, replace=False))
    X, weights, full = data.X[rows], data.weights[rows] * n / len(rows), Columns.of(data.X, rows)

    def searched(columns: Columns) -> tuple[Columns, Sample]:
        Y = columns.project(X, rng)
        return columns, Sample.around(search.find(Y, rng, is_sample=len(rows) < n), rows, Y, weights, rng)

    wide = len(full.free) > settings.MAX_FULL_COLUMNS
    columns, sample = searched(full.low_rank(X) if wide else full.without_unrelated(X))
    # Gaussians that lie close together may differ in the columns that the low rank leaves out.
    if wide and sample.components.prior.kappa > settings.MAX_KAPPA and are_distinct_gaussians(sample, rng):
        columns, sample = max(searched(full), (columns, sample), key=lambda pair: established(pair[1].components))
    return columns, sample if len(rows) == n else extend(data, columns, sample, rng, threads)


def _points(data: Rows, rng: Generator) -> tuple[Columns, Sample]:
    """A narrow component around each of a few repeated points."""
    labels = np.arange(len(data.X))
    columns = Columns.of(data.X, labels)
    columns = replace(columns, steps=0 * columns.steps, jumps=0 * columns.jumps)
    Y = columns.project(data.X, rng)
    prior = ConjugatePrior(Y.mean(axis=0), 1e-6 * np.eye(Y.shape[1]), 1e-12, math.inf, 1.0)
    partition = Partition(prior.whiten(Y), labels, prior)
    components = Components.fit(partition.Z, data.weights, Responsibilities.of(labels), prior)
    return columns, Sample(labels, Y, data.weights, partition, components, converged=True)


def _clusters(data: Rows, columns: Columns, sample: Sample, distinct: bool, n_clusters: int | None, rng: Generator) -> tuple[Components, Ints]:
    """The components, and the cluster of each."""
    if distinct and len(sample.components) <= (n_clusters or math.inf):
        return sample.components, np.arange(len(sample.components))
    sample = sample._replace(components=sample.components.without_background())
    assignment = sample.components.assign(sample.partition.Z)
    labels = compact(assignment.labels)
    if n_clusters:
        clusters = joining.counted_clusters(sample, labels, n_clusters, distinct)
    else:
        wide_rows = columns.standard(data.X[sample.rows]) if len(columns.free) > settings.MAX_FULL_COLUMNS else None
        clusters = joining.natural_clusters(sample, labels, wide_rows, rng)
    return joining.components_by_cluster(sample, assignment, clusters)


def _split_further(
    mixture: FittedMixture, sample: Sample, X: Floats, weights: Floats | None, n_clusters: int, rng: Generator, threads: int
) -> tuple[FittedMixture, Ints]:
    for _ in range(MAX_TRIES):
        sample = sample._replace(components=mixture.components)
        assignment = mixture.components.assign(sample.partition.Z)
        clusters = joining.with_splits(sample.partition.regrouped(compact(mixture.owner[assignment.labels])), n_clusters, rng)
        components, owner = joining.components_by_cluster(sample, assignment, clusters)
        mixture, labels = FittedMixture(mixture.columns, components, owner).ranked(X, weights, threads)
        if mixture.count == n_clusters:
            break
    return mixture, labels
