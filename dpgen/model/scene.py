"""The process at work: the points that one G has given so far, and the sticks that they broke."""

from dataclasses import dataclass

import numpy as np

from dpgen.arrays import Floats, Ints
from dpgen.checks import whole
from dpgen.model.process import DirichletProcess
from dpgen.model.urn import Seed, generator

MAX_POINTS = 10**6
MAX_VALUES = 2 * 10**7
"""Coordinates that are held for one picture."""


def most_points(dim: int) -> int:
    return min(MAX_POINTS, MAX_VALUES // dim)


@dataclass(frozen=True, eq=False)
class Scene:
    places: Floats  # (n,) the uniform draws
    labels: Ints  # (n,) the stick that each fell on
    X: Floats  # (n, dim)
    weights: Floats  # (K,) of the sticks broken, some of which no point has picked
    means: Floats  # (K, dim)

    @classmethod
    def of(cls, process: DirichletProcess, n: int, rng: Seed = None) -> "Scene":
        """Draw G, and n points around draws from it. From one seed, a larger n extends a smaller."""
        rng = generator(rng)
        G = process.draw(rng)
        places, labels = G.pick(whole("n", n, high=most_points(process.dim)))
        clusters = G.clusters(len(G.weights))
        X = rng.standard_normal((len(labels), process.dim))
        clusters.place(X, labels)
        return cls(places, labels, X, G.weights, clusters.means)

    def first(self, n: int) -> "Scene":
        """The scene as it was after n points."""
        broken = self.labels[:n].max(initial=-1) + 1
        return Scene(self.places[:n], self.labels[:n], self.X[:n], self.weights[:broken], self.means[:broken])

    @property
    def used(self) -> np.ndarray:
        """(K,) whether a point has picked each stick."""
        return np.bincount(self.labels, minlength=len(self.weights)) > 0

    @property
    def k(self) -> int:
        return int(self.used.sum())

    @property
    def title(self) -> str:
        return f"N = {len(self.X)}, #means = {len(self.means)}, #clust = {self.k}"
