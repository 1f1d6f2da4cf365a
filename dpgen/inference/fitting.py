"""The whole fit: distinct rows, their coordinates, Gaussian components, and last the clusters that those make up."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from dpgen.arrays import Floats, Ints
from dpgen.inference import clustering, search, settings
from dpgen.inference.checking import are_distinct_gaussians
from dpgen.inference.components import Components, Responsibilities
from dpgen.inference.conjugate import ConjugatePrior, Partition
from dpgen.inference.coordinates import Coordinates
from dpgen.inference.hyperparameters import concentration
from dpgen.inference.mixture import FittedMixture
from dpgen.inference.repeats import Rows, distinct_rows
from dpgen.inference.subsampling import Sample, established, extend

SPLIT_TRIES, MAX_TRIES = 3, 10
"""At reaching ``n_clusters``. Half of a split cluster may be the likeliest for no row, and then it is lost."""


class Fitted(NamedTuple):
    mixture: FittedMixture
    labels: Ints
    alpha: float
    converged: bool


def fit(X: Floats, weights: Floats | None, n_clusters: int | None, rng: Generator, threads: int) -> Fitted:
    data = distinct_rows(X, weights, rng)
    n_clusters = n_clusters and min(n_clusters, len(data.X))
    coordinates, sample = _points(data, rng) if data.are_clusters else _components(data, rng, threads)
    distinct = data.are_clusters or are_distinct_gaussians(sample, rng)
    mixture, labels = clustering.cluster(data.X, coordinates, sample, distinct, n_clusters, rng).ranked(
        X, weights, threads
    )
    if data.are_trimmed:
        mixture, labels = mixture.reweighted(np.bincount(labels, weights)).ranked(X, weights, threads)
    for tries in range(MAX_TRIES):
        if not n_clusters or mixture.count == n_clusters:
            break
        if tries < SPLIT_TRIES:
            mixture = clustering.split(mixture, sample, n_clusters, rng)
        else:
            mixture = clustering.single_out(mixture, data.X[sample.rows], n_clusters)
        mixture, labels = mixture.ranked(X, weights, threads)
    # Rows that a draw puts in components of their own are not kept apart in the labels, but tell of alpha.
    whole = distinct and len(sample.Y) == len(data.X)
    count = max(mixture.count, len(sample.partition.used)) if whole else mixture.count
    return Fitted(mixture, labels, concentration(count, len(data.X)), sample.converged)


def _components(data: Rows, rng: Generator, threads: int) -> tuple[Coordinates, Sample]:
    coordinates, sample = _first_sample(data, settings.FIRST_ROWS, rng)
    if len(sample.rows) == len(data.X):
        return coordinates, sample
    if established(sample.components) == 1:  # thousands of clusters look like one, until rows come in pairs
        coordinates, sample = _first_sample(data, 4 * settings.FIRST_ROWS, rng)
    return coordinates, extend(data, coordinates, sample, rng, threads)


def _first_sample(data: Rows, size: int, rng: Generator) -> tuple[Coordinates, Sample]:
    n = len(data.X)
    rows = np.arange(n) if n <= 1.5 * size else np.sort(rng.choice(n, size, replace=False))
    X, weights, full = data.X[rows], data.weights[rows] * n / len(rows), Coordinates.of(data.X, rows)

    def searched(coordinates: Coordinates) -> tuple[Coordinates, Sample]:
        Y = coordinates.project(X, rng)
        return coordinates, Sample.around(search.find(Y, rng, is_sample=len(rows) < n), rows, Y, weights, rng)

    if not full.is_wide:
        return searched(full.without_unrelated(X))
    coordinates, sample = searched(full.low_rank(X))
    # Gaussians that lie close together may differ in the directions that the low rank leaves out.
    if sample.components.prior.kappa > settings.MAX_KAPPA and are_distinct_gaussians(sample, rng):
        return max(searched(full), (coordinates, sample), key=lambda pair: established(pair[1].components))
    return coordinates, sample


def _points(data: Rows, rng: Generator) -> tuple[Coordinates, Sample]:
    """A narrow component around each of a few repeated points."""
    labels = np.arange(len(data.X))
    coordinates = Coordinates.of(data.X, labels)
    coordinates = replace(coordinates, steps=0 * coordinates.steps, jumps=0 * coordinates.jumps)
    Y = coordinates.project(data.X, rng)
    prior = ConjugatePrior(Y.mean(axis=0), 1e-6 * np.eye(Y.shape[1]), 1e-12, math.inf, 1.0)
    partition = Partition(prior.whiten(Y), labels, prior)
    components = Components.fit(partition.Z, data.weights, Responsibilities.of(labels), prior)
    return coordinates, Sample(labels, Y, data.weights, partition, components, converged=True)
