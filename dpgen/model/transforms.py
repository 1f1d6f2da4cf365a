"""Invertible maps from the clusters' own coordinates to the stored columns.

Such a map changes no posterior and no Bayes error, and adds its log Jacobian to the density.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass, fields
from typing import ClassVar

import numpy as np
from numpy.random import Generator

from dpgen.arrays import Columns, Floats
from dpgen.model.grouped_product import multiply_by_label


@dataclass(frozen=True, eq=False)
class Transform(ABC):
    """Its fields are arrays, and are stored under their own names, which no other transform may have."""

    linear: ClassVar[bool] = False

    @abstractmethod
    def forward(self, X: Floats) -> Floats:
        """The images of the rows, which may overwrite X. No row's bits may depend on the other rows."""

    @abstractmethod
    def inverse(self, X: Floats) -> tuple[Floats, Floats | float]:
        """The rows before the map, and what it adds to their log density. X stays as it is."""

    def sample(self, rng: Generator, X: Floats) -> Floats:
        """``forward``, with any noise that the map adds."""
        return self.forward(X)

    def columns(self) -> Columns:
        return {field.name: vars(self)[field.name] for field in fields(self)}


def transforms_from(columns: Columns) -> tuple[Transform, ...]:
    """The stored transforms, in the order of their columns."""
    kinds = {fields(kind)[0].name: kind for kind in Transform.__subclasses__()}
    stored = [kinds[name] for name in columns if name in kinds]
    return tuple(kind(*(columns[field.name] for field in fields(kind))) for kind in stored)


@dataclass(frozen=True, eq=False)
class NoiseColumns(Transform):
    """Further columns of Gaussian noise."""

    linear = True
    noise_sd: Floats  # (noise columns,)

    def forward(self, X: Floats) -> Floats:
        return np.pad(X, ((0, 0), (0, len(self.noise_sd))))

    def sample(self, rng: Generator, X: Floats) -> Floats:
        wider = np.empty((len(X), X.shape[1] + len(self.noise_sd)))
        wider[:, : X.shape[1]] = X
        for part in np.array_split(wider[:, X.shape[1] :], 1 + wider.size // 2**18):
            np.multiply(rng.standard_normal(part.shape), self.noise_sd, out=part)
        return wider

    def inverse(self, X: Floats) -> tuple[Floats, Floats]:
        count = len(self.noise_sd)
        squares = ((X[:, -count:] / self.noise_sd) ** 2).sum(axis=1)
        return X[:, :-count], -0.5 * (squares + count * np.log(2 * np.pi)) - np.log(self.noise_sd).sum()


@dataclass(frozen=True, eq=False)
class Rotation(Transform):
    linear = True
    rotation: Floats  # (columns, columns)

    def forward(self, X: Floats) -> Floats:
        multiply_by_label(X, self.rotation[None], np.zeros(len(X), dtype=np.int8))
        return X

    def inverse(self, X: Floats) -> tuple[Floats, float]:
        return X @ self.rotation, 0.0


@dataclass(frozen=True, eq=False)
class Scaling(Transform):
    linear = True
    scales: Floats  # (columns,)

    def forward(self, X: Floats) -> Floats:
        X *= self.scales
        return X

    def inverse(self, X: Floats) -> tuple[Floats, float]:
        return X / self.scales, -np.log(self.scales).sum()


def transformed_covariances(transforms: tuple[Transform, ...], factors: Floats) -> Floats:
    """The covariances after linear transforms, given factors (K, dim, dim) of those before them."""
    axes = factors.mT.copy()  # a covariance is the sum of its axes' outer products
    for transform in transforms:
        axes = transform.forward(axes.reshape(-1, axes.shape[2])).reshape(*axes.shape[:2], -1)
        if isinstance(transform, NoiseColumns):
            count = len(transform.noise_sd)
            axes = np.pad(axes, ((0, 0), (0, count), (0, 0)))
            axes[:, -count:, -count:] = np.diag(transform.noise_sd)
    return axes.mT @ axes


def reflect(X: Floats, direction: Floats) -> Floats:
    """Swap the last axis with a unit vector, in place, by a Householder reflection."""
    normal = direction.copy()
    normal[-1] -= 1
    if squared := normal @ normal:
        X -= np.einsum("nd,d->n", X, normal * (2 / squared))[:, None] * normal
    return X
