"""Joining components into clusters, along the rows' nearest-neighbour graph.

In few columns, a cluster ends at a valley of the density. In many, the density is too uncertain for that, and
real classes often have no valley between them: a cluster is then a community, which keeps its edges to itself.
"""

import math
from itertools import takewhile

import numpy as np
from numpy.random import Generator
from scipy.cluster.hierarchy import cut_tree, ward

from dpgen.arrays import Floats, Ints
from dpgen.inference import moves, settings
from dpgen.inference.checking import are_independent
from dpgen.inference.components import Assignment, Components, Responsibilities
from dpgen.inference.conjugate import Partition
from dpgen.inference.graph import Boundary, Group, Join, NeighbourGraph, joined
from dpgen.inference.indexing import compact, sums
from dpgen.inference.subsampling import Sample

MOST_ROWS = 0.8
"""A body that holds this share of the rows is, in effect, the whole dataset."""
MIN_PART = 3
"""The rows that a part of a component needs to be one itself."""


def valley_depth(one: Group, other: Group, boundary: Boundary) -> float:
    """How far the density falls from the lower peak, and how much narrower the boundary is than the narrower group."""
    fall = min(one.peak, other.peak) - boundary.saddle
    narrowing = math.log(max(min(one.width, other.width), 1e-12) / boundary.width)
    return (1 - settings.WIDTH_SHARE) * fall + settings.WIDTH_SHARE * narrowing


def sized_valley_depth(one: Group, other: Group, boundary: Boundary) -> float:
    return valley_depth(one, other, boundary) + settings.SIZE_WEIGHT * math.log(min(one.size, other.size))


def edge_deficit(one: Group, other: Group, boundary: Boundary) -> float:
    """The edges that chance would put between two groups, over those that are there. Below 1, modularity gains."""
    return one.volume * other.volume / (2 * boundary.width)


def community_cost(one: Group, other: Group, boundary: Boundary) -> float:
    """The same, for groups that are not well separated. Unlike modularity, that does not depend on the other rows."""
    conductance = boundary.width / min(one.volume, other.volume)
    return edge_deficit(one, other, boundary) if conductance >= settings.MIN_CONDUCTANCE else math.inf


def natural_clusters(sample: Sample, labels: Ints, rng: Generator) -> Ints:
    """The cluster of each of the sample's rows, given its component."""
    count = settings.NEIGHBOURS
    if sample.Y.shape[1] <= settings.MAX_DENSITY_COLUMNS:
        graph = NeighbourGraph.of(sample.Y, sample.weights, settings.MAX_EDGE)
        basins = graph.basins()
        return joined(basins, _up_to(settings.MAX_DEPTH, graph.tree(basins, 2 * count, valley_depth)))
    graph = NeighbourGraph.of(sample.partition.Z, sample.weights, settings.MAX_EDGE)
    communities = joined(labels, _up_to(1 / settings.MIN_EDGE_RATIO, graph.tree(labels, count, community_cost)))
    return _whole_bodies(graph, communities, sample.Y, rng)


def _whole_bodies(graph: NeighbourGraph, communities: Ints, Y: Floats, rng: Generator) -> Ints:
    """A long cluster falls into several communities. Mend one that has no valley inside, and lies clear of all other rows.

    The whole dataset lies clear of others by definition. It is one cluster only if its columns are independent too.
    """
    tree = graph.tree(communities, 2 * settings.NEIGHBOURS, valley_depth)
    bodies, islands = (joined(communities, _up_to(depth, tree)) for depth in (settings.MAX_BODY_DEPTH, settings.GAP / 2))
    sizes = np.bincount(bodies)[bodies]
    whole = sizes == np.bincount(islands)[islands]
    if sizes.max() >= MOST_ROWS * len(Y) and not are_independent(Y[sizes == sizes.max()], rng):
        whole &= sizes < sizes.max()
    return compact(np.where(whole, communities.max() + 1 + bodies, communities))


def counted_clusters(sample: Sample, labels: Ints, n_clusters: int, distinct: bool) -> Ints:
    """The same trees, cut where they have at most ``n_clusters`` groups."""
    count = settings.NEIGHBOURS
    if sample.Y.shape[1] <= settings.MAX_DENSITY_COLUMNS:
        graph = NeighbourGraph.of(sample.Y, sample.weights, math.inf)
        labels = labels if distinct else graph.basins()
        tree = graph.tree(labels, 2 * count, sized_valley_depth)
    else:
        graph = NeighbourGraph.of(sample.partition.Z, sample.weights, math.inf)
        tree = graph.tree(labels, count, edge_deficit)
    clusters = joined(labels, tree[: max(labels.max() + 1 - n_clusters, 0)])
    if clusters.max() >= n_clusters:  # no edge links these
        centres = sums(clusters, graph.Z) / np.bincount(clusters)[:, None]
        clusters = cut_tree(ward(centres), n_clusters)[clusters, 0]
    return clusters


def with_splits(partition: Partition, n_clusters: int, rng: Generator) -> Ints:
    """Labels after the splits that lose the least evidence, until there are ``n_clusters`` or none can be made."""
    while (missing := n_clusters - len(partition.used)) > 0:
        halves, gains = moves.propose_splits(partition, rng, sweeps=0)
        possible = np.flatnonzero(np.bincount(halves, minlength=2 * len(gains)).reshape(-1, 2).all(axis=1))
        if not len(possible):
            break
        chosen = possible[np.argsort(-gains[possible])[: math.ceil(missing / 4)]]
        partition = partition.regrouped(compact(np.where(np.isin(halves // 2, chosen), halves, halves & ~1)))
    return partition.labels


def components_by_cluster(sample: Sample, assignment: Assignment, clusters: Ints) -> tuple[Components, Ints]:
    """The components, and the cluster of each. One whose rows lie in several clusters is cut in as many parts."""
    owner = np.zeros(len(sample.components), dtype=np.int64)
    owner[assignment.labels] = clusters
    if np.array_equal(owner[assignment.labels], clusters):
        used = np.unique(assignment.labels)
        return sample.components.take(used), owner[used]
    rows, components, shares = assignment.responsibilities
    codes, parts = np.unique(clusters[rows] * len(owner) + components, return_inverse=True)
    owner, counts = codes // len(owner), np.bincount(parts, shares)
    largest = np.zeros(clusters.max() + 1)
    np.maximum.at(largest, owner, counts)
    kept = counts >= np.minimum(MIN_PART, largest[owner])
    responsibilities = Responsibilities(rows[kept[parts]], parts[kept[parts]], shares[kept[parts]])
    return Components.fit(sample.partition.Z, sample.weights, responsibilities, sample.partition.prior), owner[kept]


def _up_to(cost: float, joins: list[Join]) -> list[Join]:
    return list(takewhile(lambda join: join.cost <= cost, joins))
