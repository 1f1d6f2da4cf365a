"""Joining components into clusters, along the rows' nearest-neighbour graph.

In few columns, a cluster ends at a valley of the density. In many, the density is too uncertain for that, and
real classes often have no valley between them. A cluster is then a community: a group that keeps its edges to itself.
"""

import math
from itertools import takewhile

import numpy as np
from numpy.random import Generator
from scipy.cluster.hierarchy import cut_tree, ward

from dpgen.arrays import Flags, Floats, Ints
from dpgen.inference import settings
from dpgen.inference.checking import are_independent
from dpgen.inference.graph import Boundary, Group, Join, NeighbourGraph, joined
from dpgen.inference.indexing import compact, sums
from dpgen.inference.silhouette import best_cut
from dpgen.inference.subsampling import Sample

MOST_ROWS = 0.8
"""A body that holds this share of the rows is, in effect, the whole dataset."""


def valley_depth(one: Group, other: Group, boundary: Boundary) -> float:
    """How clearly two groups are separate bodies: a weighted sum of four logs."""
    fall = min(one.peak, other.peak) - boundary.saddle
    narrowing = math.log(max(min(one.width, other.width), 1e-12) / boundary.width)
    contrast = min(abs(one.peak - other.peak), 2.0)  # the cap lets a sparse tail join its core
    size = math.log(min(one.size, other.size) / 100)
    terms = zip(settings.VALLEY_WEIGHTS, (fall, narrowing, contrast, size), strict=True)
    return sum(weight * term for weight, term in terms)


def isolation(one: Group, other: Group, boundary: Boundary) -> float:
    """The inverse of the smaller group's conductance into the larger, raised if that has many edges to offer."""
    smaller, larger = sorted((one.volume, other.volume))
    return smaller / boundary.width * (larger / 2) ** settings.SIZE_POWER


def edge_deficit(one: Group, other: Group, boundary: Boundary) -> float:
    """The edges that chance would put between two groups, over those that are there. Below 1, modularity gains."""
    return one.volume * other.volume / (2 * boundary.width)


def by_valleys(sample: Sample, labels: Ints, rng: Generator) -> Ints:
    """The cluster of each of the sample's rows, in few columns. ``labels`` are their components."""
    graph = NeighbourGraph.of(_in_even_units(sample), sample.weights, settings.MAX_EDGE)
    basins = graph.basins()
    tree = graph.tree(basins, 2 * settings.NEIGHBOURS, valley_depth)
    bodies, wholes = (joined(basins, _up_to(depth, tree)) for depth in (1, settings.MAX_CHANCE_DEPTH))
    if sample.components.prior.kappa > settings.MAX_KAPPA and _hides_classes(bodies, sample.Y, rng):
        return labels  # Gaussians that cross leave no valley either
    # Chance makes valleys along a long body, which is one of many components.
    mended = _are_isolated(wholes, basins, tree) & (_count(labels, wholes) >= 2 * _count(bodies, wholes))
    mended &= np.bincount(wholes) < MOST_ROWS * len(wholes)
    return compact(np.where(mended[wholes], len(wholes) + wholes, bodies))


def by_communities(sample: Sample, labels: Ints, wide_rows: Floats | None, rng: Generator) -> Ints:
    """The same in many columns. ``wide_rows`` hold all columns of data that were reduced to a low rank."""
    graph = NeighbourGraph.of(sample.partition.Z, sample.weights, settings.MAX_EDGE)
    if wide_rows is None:
        joins = _up_to(1 / settings.MIN_CONDUCTANCE, graph.tree(labels, settings.NEIGHBOURS, isolation))
    else:
        joins = best_cut(wide_rows, labels, graph.tree(labels, settings.NEIGHBOURS, edge_deficit), rng)
    communities = joined(labels, joins)
    # A long or skewed body falls into several communities, with no valley between them.
    tree = graph.tree(communities, 2 * settings.NEIGHBOURS, valley_depth)
    wholes = joined(communities, _up_to(1, tree))
    mended = _are_isolated(wholes, communities, tree)
    mended[np.bincount(wholes).argmax()] &= not _hides_classes(wholes, sample.Y, rng)
    return compact(np.where(mended[wholes], len(wholes) + wholes, communities))


def by_count(sample: Sample, labels: Ints, n_clusters: int, distinct: bool) -> Ints:
    """At most ``n_clusters`` groups, from trees that join small groups early. ``distinct`` components stay whole."""

    def sized_depth(one: Group, other: Group, boundary: Boundary) -> float:
        return valley_depth(one, other, boundary) + settings.SIZE_WEIGHT * math.log(min(one.size, other.size))

    if sample.Y.shape[1] <= settings.MAX_DENSITY_COLUMNS:
        graph = NeighbourGraph.of(_in_even_units(sample), sample.weights, math.inf)
        labels = labels if distinct else graph.basins()
        tree = graph.tree(labels, 2 * settings.NEIGHBOURS, sized_depth)
    else:
        graph = NeighbourGraph.of(sample.partition.Z, sample.weights, math.inf)
        tree = graph.tree(labels, settings.NEIGHBOURS, edge_deficit)
    clusters = joined(labels, tree[: max(labels.max() + 1 - n_clusters, 0)])
    if clusters.max() >= n_clusters:  # no edge links these
        centres = sums(clusters, graph.Z) / np.bincount(clusters)[:, None]
        clusters = cut_tree(ward(centres), n_clusters)[clusters, 0]
    return clusters


def _in_even_units(sample: Sample) -> Floats:
    """Columns of like spread. If that stretches the typical component twofold, half of the stretch is undone."""
    spreads = np.sqrt(np.diag(sample.components.prior.covariance))
    return sample.Y / np.sqrt(spreads) if spreads.max() > 2 * spreads.min() else sample.Y


def _up_to(cost: float, joins: list[Join]) -> list[Join]:
    return list(takewhile(lambda join: join.cost <= cost, joins))


def _count(labels: Ints, groups: Ints) -> Ints:
    """How many different labels each group holds."""
    return np.bincount(np.unique(groups * len(labels) + labels) // len(labels))


def _are_isolated(groups: Ints, leaves: Ints, tree: list[Join]) -> Flags:
    """Whether each group is parted from all other rows by a gap, not by a mere valley."""
    islands = joined(leaves, _up_to(settings.GAP / 2, tree))
    return np.bincount(groups, _count(groups, islands)[islands] > 1) == 0


def _hides_classes(bodies: Ints, Y: Floats, rng: Generator) -> bool:
    """Whether one body holds nearly all rows, although its columns depend on each other, as classes make them do."""
    largest = bodies == np.bincount(bodies).argmax()
    return bool(largest.mean() >= MOST_ROWS) and not are_independent(Y[largest], rng)
