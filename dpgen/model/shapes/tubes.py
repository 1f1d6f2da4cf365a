import itertools
import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from numpy.random import Generator

from dpgen.arrays import Columns, Floats, Ints
from dpgen.checks import number, set_fields
from dpgen.errors import SpecError
from dpgen.model.bases import Base
from dpgen.model.clusters import Clusters, log_sum_exp
from dpgen.model.components import Components, Spherical, squared_lengths
from dpgen.model.shapes import Shape
from dpgen.model.shapes.gaussian import Gaussian

MAX_TUBES = 500
MOST_NODES = 600
GOLDEN = (math.sqrt(5) - 1) / 2


@dataclass(frozen=True)
class Tubes(Shape):
    """Curves, rings and filled regions: each cluster is equal round Gaussians at nodes along a smooth band.

    ``length``, ``width`` and ``gap`` are in standard deviations of those Gaussians, which the base gives. Each
    cluster in turn moves from its mean to the nearest place found where its nodes are ``gap`` from all earlier ones.
    """

    name: ClassVar[str] = "tubes"
    independent: ClassVar[bool] = False
    length: float = 40.0
    width: float = 0.0
    bend: float = 3.0
    """About the angle, in radians, by which an open tube turns."""
    rings: float = 0.2
    """The share of the clusters that are closed."""
    gap: float = 8.0
    variation: float = 0.5
    """Lengths and widths vary by factors of up to exp(variation)."""

    def __post_init__(self) -> None:
        limits = {"length": 1000, "width": 100, "bend": 30, "rings": 1, "gap": 1000, "variation": 3}
        set_fields(self, **{key: number(f"shape.{key}", vars(self)[key], 0, most) for key, most in limits.items()})

    @property
    def moves_clusters(self) -> str:
        return "shape=tubes"

    def check(self, base: Base, dim: int) -> None:
        super().check(base, dim)
        if dim < 2:
            raise SpecError("shape=tubes needs dim of 2 or more, to have a direction to bend in")

    def clusters(self, rng: Generator, components: Components) -> "TubeClusters":
        count, dim = components.means.shape
        if count > MAX_TUBES:
            raise SpecError(f"shape=tubes places at most {MAX_TUBES} clusters, and this draw has {count:,}")
        # Nodes under two standard deviations apart add up to an even density.
        largest = math.exp(self.variation)
        size = min(MOST_NODES, math.ceil((1 + self.length * largest / 1.5) * (1 + self.width * largest / 2)))
        nodes, sigmas = np.empty((count, size, dim)), np.exp(components.log_determinants / dim)
        for k, (own, mean, sigma) in enumerate(zip(rng.spawn(count), components.means, sigmas, strict=True)):
            nodes[k] = _placed(own, sigma * self._band(own, size), mean, nodes[:k], sigma, self.gap)
        return TubeClusters(nodes, sigmas)

    def stored_clusters(self, columns: Columns) -> "TubeClusters":
        return TubeClusters(columns["nodes"], columns["node_sigma"])

    def _band(self, rng: Generator, size: int) -> Floats:
        """(size, 2) nodes around 0."""
        length, width = [self.length, self.width] * np.exp(self.variation * (2 * rng.random(2) - 1))
        along, (turn, *waves) = (np.arange(size) + 0.5) / size, rng.standard_normal(4)
        if rng.random() < self.rings:  # with even harmonics alone, the curve closes
            headings = 2 * np.pi * along + 0.3 * waves[0] * np.sin(4 * np.pi * along)
            headings += 0.15 * waves[1] * np.sin(8 * np.pi * along)
        else:
            wiggles = sum(wave * np.sin(j * np.pi * along) for j, wave in enumerate(waves, 1))
            headings = self.bend * (turn * along + wiggles / 5)
        steps = np.exp(1j * headings)
        across = (np.arange(size) * GOLDEN) % 1 - 0.5
        points = np.cumsum(steps) * (length / size) + 1j * steps * width * across
        points -= points.mean()
        return np.column_stack([points.real, points.imag])


def _placed(rng: Generator, band: Floats, mean: Floats, earlier: Floats, sigma: float, gap: float) -> Floats:
    """The band in a random plane, tried at ever larger distances from ``mean`` until it keeps the gap."""
    from scipy.spatial import KDTree

    tree: Any = KDTree(earlier.reshape(-1, len(mean)), balanced_tree=False, compact_nodes=False)

    def keep_gap(tries: Floats) -> Any:
        return (tree.query(tries, distance_upper_bound=gap * sigma)[0] >= gap * sigma).all(axis=1)

    for step in itertools.count():
        first, second, direction = rng.standard_normal((3, 32, 1, len(mean)))
        first, direction = _unit(first), _unit(direction)
        second = _unit(second - first * (first * second).sum(axis=-1, keepdims=True))
        centres = mean + sigma * 20 * (1.03**step - 1) * direction
        for nodes in (band[:: 1 + len(band) // 6], band[:: 1 + len(band) // 40], band):  # a few rule out most tries
            tries = centres + nodes[:, :1] * first + nodes[:, 1:] * second
            free = keep_gap(tries)
            centres, first, second = centres[free], first[free], second[free]
        if free.any():
            break
    return tries[free][0]


def _unit(vectors: Floats) -> Floats:
    return vectors / np.sqrt(squared_lengths(vectors))[..., None]


@dataclass(frozen=True, eq=False)
class TubeClusters(Clusters):
    nodes: Floats  # (K, nodes, dim)
    sigmas: Floats  # (K,)

    @cached_property
    def means(self) -> Floats:
        return self.nodes.mean(axis=1)

    @property
    def numbers_each(self) -> int:
        return self.nodes.shape[1] * self.nodes.shape[2]

    @property
    def work(self) -> int:
        return len(self.nodes) * self.nodes.shape[1] * (4 + self.nodes.shape[2])

    @cached_property
    def _gaussians(self) -> Spherical:
        return Spherical(self.nodes.reshape(-1, self.nodes.shape[2]), self.sigmas.repeat(self.nodes.shape[1]))

    def sample(self, rng: Generator, labels: Ints, rows: Ints | range, out: Floats) -> None:
        size = self.nodes.shape[1]
        rng.standard_normal(out=out)
        self._gaussians.place(out, labels * size + (rng.spawn(1)[0].random(len(out)) * size).astype(np.int32))

    def log_densities(self, X: Floats, rows: Ints | range) -> Floats:
        count, size, dim = self.nodes.shape
        densities, step = np.empty((count, len(X))), max(1, 2**17 // (count * size))
        for start in range(0, len(X), step):
            each = Gaussian().log_density_at(self._gaussians.squared_distances(X[start : start + step]), dim)
            densities[:, start : start + step] = log_sum_exp(each.reshape(count, size, -1))
        return densities - (dim * np.log(self.sigmas) + math.log(size))[:, None]

    def scaled(self, by: float) -> "TubeClusters":
        return replace(self, sigmas=self.sigmas * by)

    def columns(self) -> Columns:
        return {"mean": self.means, "nodes": self.nodes, "node_sigma": self.sigmas}
