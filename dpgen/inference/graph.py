"""The rows' nearest-neighbour graph, and the tree of joins over groups of its rows."""

import heapq
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from dpgen.arrays import Flags, Floats, Ints
from dpgen.inference import settings
from dpgen.inference.compiling import kernel
from dpgen.inference.indexing import compact, group, nearest


class Group(NamedTuple):
    size: int
    volume: float
    """The weight of all edges at its rows."""
    peak: float
    """Its highest log density."""
    width: float
    """The weight of the edges across its widest part."""


class Boundary(NamedTuple):
    width: float
    """The weight of the edges across it."""
    saddle: float
    """The highest log density at which an edge crosses it."""


class Join(NamedTuple):
    cost: float
    kept: int
    absorbed: int


Cost = Callable[[Group, Group, Boundary], float]


@dataclass(frozen=True, eq=False)
class NeighbourGraph:
    Z: Floats
    distances: Floats  # (n, k) the nearest first
    neighbours: Ints  # (n, k)
    log_densities: Floats  # (n,) up to a constant
    max_edge: float

    @classmethod
    def of(cls, Z: Floats, weights: Floats, max_edge: float) -> "NeighbourGraph":
        """The density is per unit of the rows' intrinsic dimension (Levina and Bickel, 2004), as along a curve."""
        distances, neighbours = nearest(Z, 3 * settings.NEIGHBOURS)
        distances = np.maximum(distances, 1e-12)
        dimension = 1 / max(float(np.log(distances[:, -1:] / distances).mean()), 1 / Z.shape[1])
        log_densities = np.log(weights[neighbours].sum(axis=1)) - dimension / 2 * np.log((distances**2).mean(axis=1))
        return cls(Z, distances, neighbours, log_densities, max_edge)

    def basins(self) -> Ints:
        """Each row follows its nearest denser neighbour, up to a local peak of the density."""
        rows, (neighbours, short) = np.arange(len(self.Z)), self._edges(settings.NEIGHBOURS)
        uphill = short & (self.log_densities[neighbours] > self.log_densities[:, None])
        uphill[:, 8:] = False
        return _roots(np.where(uphill.any(axis=1), neighbours[rows, uphill.argmax(axis=1)], rows))

    def tree(self, labels: Ints, count: int, cost: Cost) -> list[Join]:
        """Join groups that share edges among each row's ``count`` nearest, always the pair of least cost."""
        groups, boundaries = self._summary(labels, count)
        queue = [(cost(groups[a], groups[b], edge), a, b) for a in groups for b, edge in boundaries[a].items() if a < b]
        heapq.heapify(queue)
        joins = []
        while queue:
            least, a, b = heapq.heappop(queue)
            if a not in groups or b not in groups or cost(groups[a], groups[b], boundaries[a][b]) != least:
                continue
            joins.append(Join(least, a, b))
            one, other, between = groups[a], groups.pop(b), boundaries[a].pop(b)
            width = max(one.width, other.width, between.width)
            groups[a] = Group(one.size + other.size, one.volume + other.volume, max(one.peak, other.peak), width)
            for c, edge in boundaries.pop(b).items():
                if c != a:
                    del boundaries[c][b]
                    old = boundaries[a].get(c, Boundary(0.0, -np.inf))
                    boundaries[a][c] = boundaries[c][a] = Boundary(old.width + edge.width, max(old.saddle, edge.saddle))
            for c, edge in boundaries[a].items():
                heapq.heappush(queue, (cost(groups[a], groups[c], edge), min(a, c), max(a, c)))
        return joins

    def _edges(self, count: int) -> tuple[Ints, Flags]:
        """Each row's nearest, and whether each edge is within ``max_edge`` times the radius of the row it leads to."""
        neighbours, distances = self.neighbours[:, :count].copy(), self.distances[:, :count]
        return neighbours, distances <= self.max_edge * distances[neighbours, -1]

    def _summary(self, labels: Ints, count: int) -> tuple[dict[int, Group], dict[int, dict[int, Boundary]]]:
        """An edge weighs the number of neighbours that its ends share. The weights sum to 1."""
        (neighbours, short), size = self._edges(count), int(labels.max()) + 1
        sources, ranks = np.nonzero(short)
        targets, lengths = neighbours[short], self.distances[sources, ranks]

        def are_mutual(count: int) -> Flags:
            radii = self.distances[:, :count][:, -1] * (1 + 1e-9)
            return lengths <= np.minimum(radii[sources], radii[targets])

        weights = _shared_neighbours(neighbours)[short] * np.where(are_mutual(count), 1, settings.ONE_WAY_WEIGHT)
        weights /= weights.sum()
        heights = np.minimum(self.log_densities[sources], self.log_densities[targets]) - settings.GAP * ~are_mutual(
            settings.NEIGHBOURS
        )
        first, second = np.sort([labels[sources], labels[targets]], axis=0)

        members = group(labels, size)
        sides = _halves(self.Z, members)
        widths = np.bincount(first, weights * ((first == second) & (sides[sources] != sides[targets])), size)
        volumes = np.bincount(first, weights, size) + np.bincount(second, weights, size)
        groups = {
            k: Group(len(rows), float(volumes[k]), float(self.log_densities[rows].max()), float(widths[k]))
            for k, rows in enumerate(members)
        }

        across = first != second
        pairs, where = np.unique(first[across] * size + second[across], return_inverse=True)
        saddles = np.full(len(pairs), -np.inf)
        np.maximum.at(saddles, where, heights[across])
        boundaries: dict[int, dict[int, Boundary]] = {k: {} for k in groups}
        for pair, *edge in zip(
            pairs.tolist(), np.bincount(where, weights[across]).tolist(), saddles.tolist(), strict=True
        ):
            a, b = divmod(pair, size)
            boundaries[a][b] = boundaries[b][a] = Boundary(*edge)
        return groups, boundaries


def joined(labels: Ints, joins: list[Join]) -> Ints:
    """The labels after these joins, without gaps."""
    parents = np.arange(labels.max() + 1)
    for join in joins:
        parents[join.absorbed] = join.kept
    return _roots(parents)[labels]


def _roots(parents: Ints) -> Ints:
    """The tree of a forest that each node is in."""
    while not np.array_equal(parents, parents[parents]):
        parents = parents[parents]
    return compact(parents)


def _halves(Z: Floats, members: list[Ints]) -> Flags:
    """Cut each group at the median of its longest axis."""
    sides = np.zeros(len(Z), dtype=bool)
    for rows in members:
        offsets = Z[rows] - Z[rows].mean(axis=0)
        along = offsets @ np.linalg.eigh(offsets.T @ offsets)[1][:, -1]
        sides[rows[np.argsort(along)[: len(rows) // 2]]] = True
    return sides


@kernel
def _shared_neighbours(neighbours: Ints) -> Floats:
    """For each edge, the rows that are among the neighbours of both ends. A row is its own neighbour."""
    n, count = neighbours.shape
    shared, marks = np.empty((n, count)), np.empty(n, np.int64)
    for i in range(n):
        marks[i] = -1
    for i in range(n):
        marks[i] = i
        for rank in range(count):
            marks[neighbours[i, rank]] = i
        for rank in range(count):
            total = 1
            for other in range(count):
                total += marks[neighbours[neighbours[i, rank], other]] == i
            shared[i, rank] = total
    return shared
