"""From components to clusters, with or without a given number of them."""

import math
from dataclasses import replace

import numpy as np
from numpy.random import Generator

from dpgen.arrays import Floats, Ints
from dpgen.inference import joining, moves, settings
from dpgen.inference.components import Assignment, Components, Responsibilities
from dpgen.inference.coordinates import Coordinates
from dpgen.inference.indexing import compact
from dpgen.inference.mixture import FittedMixture
from dpgen.inference.subsampling import Sample

MIN_PART = 3
"""The rows that a part of a component needs to be one itself."""


def cluster(
    X: Floats, coordinates: Coordinates, sample: Sample, distinct: bool, n_clusters: int | None, rng: Generator
) -> FittedMixture:
    """At most ``n_clusters`` clusters. ``distinct`` Gaussians are joined only if there are more than that."""
    if distinct and len(sample.components) <= (n_clusters or math.inf):
        return FittedMixture(coordinates, sample.components, np.arange(len(sample.components)))
    components = sample.components.without_background()
    assignment = components.assign(sample.partition.Z)
    labels = compact(assignment.labels)
    if n_clusters:
        clusters = joining.by_count(sample, labels, n_clusters, distinct)
    elif sample.Y.shape[1] <= settings.MAX_DENSITY_COLUMNS:
        clusters = joining.by_valleys(sample, labels, rng)
    else:
        wide_rows = coordinates.standard(X[sample.rows]) if coordinates.is_wide else None
        clusters = joining.by_communities(sample, labels, wide_rows, rng)
    return FittedMixture(coordinates, *_by_cluster(components, sample, assignment, clusters))


def split(mixture: FittedMixture, sample: Sample, n_clusters: int, narrow: bool, rng: Generator) -> FittedMixture:
    """After the splits that lose the least evidence, until there are ``n_clusters`` or none can be made.

    Under the prior's covariance, a small half may be the likeliest for no row. ``narrow`` halves have their own.
    """
    labels = mixture.components.assign(mixture.components.prior.whiten(sample.Y)).labels
    partition = sample.partition.regrouped(compact(mixture.owner[labels]))
    while (missing := n_clusters - len(partition.used)) > 0:
        halves, gains = moves.propose_splits(partition, rng, sweeps=0)
        possible = np.flatnonzero(np.bincount(halves, minlength=2 * len(gains)).reshape(-1, 2).all(axis=1))
        if not len(possible):
            break
        chosen = possible[np.argsort(-gains[possible])[: math.ceil(missing / 4)]]
        partition = partition.regrouped(compact(np.where(np.isin(halves // 2, chosen), halves, halves & ~1)))
    prior = partition.prior
    if narrow:
        nu = sample.Y.shape[1] + 1.0
        prior = replace(prior, covariance=prior.covariance / (10 * nu), kappa=prior.kappa / (10 * nu), nu=nu)
    pairs, parts = np.unique(partition.labels * len(mixture.owner) + labels, return_inverse=True)
    components = Components.fit(prior.whiten(sample.Y), sample.weights, Responsibilities.of(parts), prior)
    return FittedMixture(mixture.coordinates, components, pairs // len(mixture.owner))


def _by_cluster(old: Components, sample: Sample, assignment: Assignment, clusters: Ints) -> tuple[Components, Ints]:
    """The components, and the cluster of each. One whose rows lie in several clusters is cut in as many parts."""
    owner = np.zeros(len(old), dtype=np.int64)
    owner[assignment.labels] = clusters
    if np.array_equal(owner[assignment.labels], clusters):
        used = np.unique(assignment.labels)
        return old.take(used), owner[used]
    rows, components, shares = assignment.responsibilities
    codes, parts = np.unique(clusters[rows] * len(old) + components, return_inverse=True)
    owner, counts, largest = codes // len(old), np.bincount(parts, shares), np.zeros(clusters.max() + 1)
    np.maximum.at(largest, owner, counts)
    kept = counts >= np.minimum(MIN_PART, largest[owner])
    responsibilities = Responsibilities(rows[kept[parts]], parts[kept[parts]], shares[kept[parts]])
    return Components.fit(sample.partition.Z, sample.weights, responsibilities, old.prior), owner[kept]
