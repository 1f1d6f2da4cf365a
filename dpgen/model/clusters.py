"""The laws of rows within their clusters: sampling and density, for each kind of data."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.random import Generator

from dpgen.arrays import Columns, Floats, Ints
from dpgen.model.components import Components, components_from, squared_lengths
from dpgen.model.shapes import Radial, Shape
from dpgen.model.shapes.counts import Counts
from dpgen.model.shapes.mixed import Mixed


@dataclass(frozen=True, eq=False)
class ShapedClusters:
    """Row i of cluster k is a standard point of its shape, placed by its component, plus i velocities[k]."""

    components: Components
    shapes: tuple[Shape, ...]
    kinds: Ints | None = None  # (K,) indices into shapes, where the clusters differ
    velocities: Floats | None = None  # (K, dim)

    @property
    def means(self) -> Floats:
        return self.components.means

    @property
    def numbers_each(self) -> int:
        return self.components.numbers_each

    def sample(self, rng: Generator, labels: Ints, rows: Ints | range, out: Floats) -> None:
        """Fill ``out`` (n, dim) with one draw from each row's cluster; ``rows`` are their places in the dataset."""
        if self.kinds is None:
            self.shapes[0].sample(rng, out)
        else:
            self._sample_each_kind(rng, self.kinds.take(labels), out)
        self.components.place(out, labels)
        if self.velocities is not None:
            out += self.velocities.take(labels, axis=0) * _column(rows)

    def _sample_each_kind(self, rng: Generator, kinds: Ints, out: Floats) -> None:
        order, grouped, position = kinds.argsort(kind="stable"), np.empty_like(out), np.empty(len(out), dtype=np.intp)
        parts = np.split(grouped, np.searchsorted(kinds.take(order), np.arange(1, len(self.shapes), dtype=kinds.dtype)))
        for shape, stream, part in zip(self.shapes, rng.spawn(len(self.shapes)), parts, strict=True):
            shape.sample(stream, part)
        position[order] = np.arange(len(out))
        grouped.take(position, axis=0, out=out, mode="clip")

    def log_densities(self, X: Floats, rows: Ints | range) -> Floats:
        """(K, n)"""
        shape = self.shapes[0]
        if self.kinds is None and self.velocities is None and isinstance(shape, Radial):
            standard = shape.log_density_at(self.components.squared_distances(X), X.shape[1])
        else:
            offsets = X - self.means[:, None]
            if self.velocities is not None:
                offsets -= self.velocities[:, None] * _column(rows)
            Z, standard = self.components.whiten(offsets), np.empty(offsets.shape[:2])
            for kind, shape in enumerate(self.shapes):
                chosen = slice(None) if self.kinds is None else self.kinds == kind
                standard[chosen] = shape.log_density(Z[chosen])
        standard -= self.components.log_determinants[:, None]
        return standard

    def scaled(self, by: float) -> "ShapedClusters":
        return replace(self, components=self.components.scaled(by))

    def columns(self) -> Columns:
        extras = {"shape": self.kinds, "velocity": self.velocities}
        return self.components.columns() | {name: values for name, values in extras.items() if values is not None}


@dataclass(frozen=True, eq=False)
class CountClusters:
    """Multinomial rows."""

    chances: Floats  # (K, dim)
    shape: Counts

    @property
    def means(self) -> Floats:
        return self.shape.length * self.chances

    @property
    def numbers_each(self) -> int:
        return self.chances.shape[1]

    def sample(self, rng: Generator, labels: Ints, rows: Ints | range, out: Floats) -> None:
        self.shape.sample(rng, self.chances.take(labels, axis=0), out)

    def log_densities(self, X: Floats, rows: Ints | range) -> Floats:
        return self.shape.log_density(X, self.chances)

    def columns(self) -> Columns:
        return {"mean": self.means, "probabilities": self.chances}


Clusters = ShapedClusters | CountClusters


def shaped(components: Components, shape: Any, rng: Generator) -> Clusters:
    """A base's clusters in this shape."""
    if isinstance(shape, Counts):
        return CountClusters(components.means, shape)
    if isinstance(shape, Mixed):
        components, kinds = shape.assign(rng, components)
        return ShapedClusters(components, shape.shapes, kinds)
    return ShapedClusters(shape.arrange(rng, components), (shape,))


def drifting(clusters: ShapedClusters, distance: float, rng: Generator) -> ShapedClusters:
    """Each cluster moving so far with every row, in its own random direction."""
    directions = rng.standard_normal(clusters.means.shape)
    return replace(clusters, velocities=directions * (distance / np.sqrt(squared_lengths(directions)))[:, None])


def clusters_from(columns: Columns, shape: Any) -> Clusters:
    """The inverse of ``columns()``."""
    if isinstance(shape, Counts):
        return CountClusters(columns["probabilities"], shape)
    shapes = shape.shapes if isinstance(shape, Mixed) else (shape,)
    return ShapedClusters(components_from(columns), shapes, columns.get("shape"), columns.get("velocity"))


def _column(rows: Ints | range) -> Floats:
    return (np.arange(rows.start, rows.stop, 1.0) if isinstance(rows, range) else rows.astype(float))[:, None]
