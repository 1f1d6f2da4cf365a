"""Joining components into clusters, along the rows' nearest-neighbour graph.

In few columns, a cluster ends at a valley of the density. In many, the density is too uncertain for that, and
real classes often have no valley between them: a cluster is then a community, which keeps its edges to itself.
"""

import math
from itertools import takewhile

import numpy as np
from numpy.random import Generator
from scipy.cluster.hierarchy import cut_tree, ward
from scipy.sparse import csr_array
from sklearn.metrics import euclidean_distances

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
SCORED_ROWS = 1500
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


def isolation(one: Group, other: Group, boundary: Boundary) -> float:
    """The inverse of the smaller group's conductance into the larger, raised if that is large and so has many edges."""
    smaller, larger = sorted((one.volume, other.volume))
    return smaller / boundary.width * (larger / 2) ** settings.SIZE_POWER


def natural_clusters(sample: Sample, labels: Ints, wide_rows: Floats | None, rng: Generator) -> Ints:
    """The cluster of each of the sample's rows, given its component. ``wide_rows`` have all columns of low-rank data."""
    count = settings.NEIGHBOURS
    if sample.Y.shape[1] <= settings.MAX_DENSITY_COLUMNS:
        graph = NeighbourGraph.of(sample.Y, sample.weights, settings.MAX_EDGE)
        basins = graph.basins()
        bodies = joined(basins, _up_to(settings.MAX_DEPTH, graph.tree(basins, 2 * count, valley_depth)))
        crowded = sample.components.prior.kappa > settings.MAX_KAPPA  # Gaussians that cross leave no valley either
        return labels if crowded and _is_false_whole(bodies, sample.Y, rng) else bodies
    graph = NeighbourGraph.of(sample.partition.Z, sample.weights, settings.MAX_EDGE)
    if wide_rows is None:
        joins = _up_to(1 / settings.MIN_CONDUCTANCE, graph.tree(labels, count, isolation))
    else:
        joins = _best_silhouette(wide_rows, labels, graph.tree(labels, count, edge_deficit), rng)
    return _whole_bodies(graph, joined(labels, joins), sample.Y, rng)


def _best_silhouette(rows: Floats, labels: Ints, tree: list[Join], rng: Generator) -> list[Join]:
    """The first joins of the tree that give the greatest mean silhouette, minus a penalty for each cluster."""
    count, rows = int(labels.max()) + 1, (rows / (rows.std(axis=0) + 1e-12)).astype(np.float32)
    scored, sizes = rng.permutation(len(rows))[:SCORED_ROWS], np.bincount(labels).astype(float)
    totals = _indicator(labels) @ euclidean_distances(rows, rows[scored])  # (groups, scored)
    scores, parents, own = [], labels[scored], np.arange(len(scored))
    for done, join in enumerate([*tree, None][: count - 1]):
        within = totals[parents, own] / np.maximum(sizes[parents] - 1, 1)
        means = totals / sizes[:, None]
        means[parents, own] = np.inf
        between = means.min(axis=0)
        silhouettes = (sizes[parents] > 1) * (between - within) / np.maximum(between, within).clip(1e-12)
        scores.append(silhouettes.mean() - settings.CLUSTER_PENALTY * (count - done) / len(rows))
        if join:
            totals[join.kept] += totals[join.absorbed]
            sizes[join.kept] += sizes[join.absorbed]
            totals[join.absorbed], parents[parents == join.absorbed] = np.inf, join.kept
    return tree[: int(np.argmax(scores))] if scores else []


def _indicator(labels: Ints) -> csr_array:
    return csr_array((np.ones(len(labels), dtype=np.float32), (labels, np.arange(len(labels)))))


def _whole_bodies(graph: NeighbourGraph, communities: Ints, Y: Floats, rng: Generator) -> Ints:
    """A long cluster falls into several communities. Mend one that has no valley inside, and lies clear of all other rows."""
    tree = graph.tree(communities, 2 * settings.NEIGHBOURS, valley_depth)
    bodies, islands = (joined(communities, _up_to(depth, tree)) for depth in (settings.MAX_BODY_DEPTH, settings.GAP / 2))
    sizes = np.bincount(bodies)[bodies]
    whole = sizes == np.bincount(islands)[islands]
    if _is_false_whole(bodies, Y, rng):
        whole &= sizes < sizes.max()
    return compact(np.where(whole, communities.max() + 1 + bodies, communities))


def _is_false_whole(bodies: Ints, Y: Floats, rng: Generator) -> bool:
    """Whether one body holds nearly all rows, although its columns depend on each other, as classes would make them."""
    largest = bodies == np.bincount(bodies).argmax()
    return bool(largest.mean() >= MOST_ROWS) and not are_independent(Y[largest], rng)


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
