"""The laws of rows within their clusters: sampling and density, for each kind of data."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Protocol, runtime_checkable

import numpy as np
from numpy.random import Generator

from dpgen.arrays import Columns, Floats, Ints
from dpgen.errors import SpecError
from dpgen.model.components import Components


class Clusters(Protocol):
    """K laws of a row."""

    @property
    def means(self) -> Floats: ...

    @property
    def numbers_each(self) -> int:
        """Numbers that describe one cluster."""

    @property
    def work(self) -> int:
        """About the cost of one row's densities. BLAS does some eight products in the time of one elsewhere."""
        return len(self.means) * (4 + self.means.shape[1] + self.numbers_each // 8)

    def sample(self, rng: Generator, labels: Ints, rows: Ints | range, out: Floats) -> None:
        """Fill ``out`` (n, dim) with one draw from each row's cluster; ``rows`` are their places in the dataset."""

    def log_densities(self, X: Floats, rows: Ints | range) -> Floats:
        """(K, n)"""

    def columns(self) -> Columns:
        """Their parameters, one row a cluster."""

    def scaled(self, by: float) -> "Clusters":
        """Wider by this factor, beside the distances between them."""
        raise SpecError("this shape's clusters cannot be widened")

    def log_scale_guess(self) -> float:
        """The log of a factor for ``scaled`` at which they begin to overlap."""
        return 0.0

    def moving(self, velocities: Floats) -> "Clusters":
        """Each moving by its velocity with every row."""
        raise SpecError("drift cannot go with this shape")

    def split(self, size: int, parts_of: Callable[[Components], Components]) -> "Clusters":
        """``size`` subclusters in place of each, whose components ``parts_of`` makes from its own."""
        raise SpecError("subclusters cannot go with this shape")


@runtime_checkable
class StandardLaw(Protocol):
    """A continuous law with mean 0 and covariance I."""

    def sample(self, rng: Generator, out: Floats) -> None:
        """Fill ``out`` (n, dim) with standard points. More rows must extend fewer: one stream a quantity."""

    def log_density(self, Z: Floats) -> Floats:
        """Of standard points, along the last axis."""


@dataclass(frozen=True, eq=False)
class ShapedClusters(Clusters):
    """Row i of cluster k is a standard point of its shape, placed by its component, plus i velocities[k]."""

    components: Components
    shapes: tuple[StandardLaw, ...]
    kinds: Ints | None = None  # (K,) indices into shapes, where the clusters differ
    velocities: Floats | None = None  # (K, dim)
    radial: Callable[[Floats, int], Floats] | None = None
    """The log density by squared radius and dim, where the shape has one: it spares whitening every row K times."""

    @property
    def means(self) -> Floats:
        return self.components.means

    @property
    def numbers_each(self) -> int:
        return self.components.numbers_each

    def sample(self, rng: Generator, labels: Ints, rows: Ints | range, out: Floats) -> None:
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
        if self.radial and self.velocities is None:
            standard = self.radial(self.components.squared_distances(X), X.shape[1])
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

    def log_scale_guess(self) -> float:
        # A typical cluster is then about a tenth as wide as the means are spread.
        spread, dim = np.median(abs(self.means - np.median(self.means, axis=0))), self.means.shape[1]
        return math.log(0.1 * dim * spread) - float(np.median(self.components.log_determinants)) / dim if spread else 0

    def moving(self, velocities: Floats) -> "ShapedClusters":
        return replace(self, velocities=velocities)

    def split(self, size: int, parts_of: Callable[[Components], Components]) -> "ShapedClusters":
        kinds = None if self.kinds is None else self.kinds.repeat(size)
        velocities = None if self.velocities is None else self.velocities.repeat(size, axis=0)
        return replace(self, components=parts_of(self.components), kinds=kinds, velocities=velocities)

    def columns(self) -> Columns:
        extras = {"shape": self.kinds, "velocity": self.velocities}
        return self.components.columns() | {name: values for name, values in extras.items() if values is not None}


@dataclass(frozen=True, eq=False)
class NoCoordinates(Clusters):
    """Clusters whose columns are all discrete."""

    count: int

    @property
    def means(self) -> Floats:
        return np.empty((self.count, 0))

    @property
    def numbers_each(self) -> int:
        return 1

    def sample(self, rng: Generator, labels: Ints, rows: Ints | range, out: Floats) -> None:
        pass

    def log_densities(self, X: Floats, rows: Ints | range) -> Floats:
        return np.zeros((self.count, len(X)))

    def scaled(self, by: float) -> "NoCoordinates":
        return self

    def columns(self) -> Columns:
        return {}


def log_sum_exp(values: Floats) -> Floats:
    """Along the middle axis of three."""
    largest = np.maximum(values.max(axis=1, keepdims=True), -1e300)
    terms = np.exp(np.maximum(values - largest, -50))  # exp is slow far below, and adds nothing there
    return np.where(largest[:, 0] > -1e300, largest[:, 0] + np.log(terms.sum(axis=1)), -np.inf)


def _column(rows: Ints | range) -> Floats:
    return (np.arange(rows.start, rows.stop, 1.0) if isinstance(rows, range) else rows.astype(float))[:, None]
