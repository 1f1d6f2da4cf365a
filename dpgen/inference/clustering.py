"""From components to clusters, with or without a given number of them."""

import math

import numpy as np
from numpy.random import Generator

from dpgen.arrays import Floats, Ints
from dpgen.inference import joining, moves, settings
from dpgen.inference.components import Assignment, Components, Responsibilities
from dpgen.inference.coordinates import Coordinates
from dpgen.inference.indexing import compact
from dpgen.inference.mixture import FittedMixture
from dpgen.inference.subsampling import Sample

POINT_SCALE = 1e-8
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


def split(mixture: FittedMixture, sample: Sample, n_clusters: int, rng: Generator) -> FittedMixture:
    """After the splits that lose the least evidence, until there are ``n_clusters`` or none can be made."""
    assignment = mixture.components.assign(sample.partition.Z)
    partition = sample.partition.regrouped(compact(mixture.owner[assignment.labels]))
    while (missing := n_clusters - len(partition.used)) > 0:
        halves, gains = moves.propose_splits(partition, rng, sweeps=0)
        possible = np.flatnonzero(np.bincount(halves, minlength=2 * len(gains)).reshape(-1, 2).all(axis=1))
        if not len(possible):
            break
        chosen = possible[np.argsort(-gains[possible])[: math.ceil(missing / 4)]]
        partition = partition.regrouped(compact(np.where(np.isin(halves // 2, chosen), halves, halves & ~1)))
    assignment = assignment._replace(responsibilities=Responsibilities.of(assignment.labels))
    return FittedMixture(mixture.coordinates, *_by_cluster(mixture.components, sample, assignment, partition.labels))


def single_out(mixture: FittedMixture, X: Floats, n_clusters: int) -> FittedMixture:
    """Make up ``n_clusters`` with narrow components around the least likely rows of X."""
    components = mixture.components
    Z = np.unique(mixture.coordinates.whitening(components.prior, len(X))(X), axis=0)
    assignment = components.assign(Z)
    clusters = mixture.owner[assignment.labels]
    rows = np.lexsort((assignment.log_densities, np.bincount(clusters)[clusters] == 1))[: n_clusters - mixture.count]
    owner = np.append(mixture.owner, mixture.count + np.arange(len(rows)))
    return FittedMixture(mixture.coordinates, components.extended(Z[rows], 1.0, 1.0, POINT_SCALE), owner)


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
