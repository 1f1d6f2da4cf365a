"""Shapes: laws of a point around its cluster.

A continuous shape is a law with mean 0 and covariance I, so that a cluster's stored mean and covariance are
those of its rows whatever the shape.
"""

from abc import ABC, abstractmethod

from numpy.random import Generator

from dpgen.arrays import Floats
from dpgen.model.components import Components, Elliptical, check_full_dim, random_rotations, squared_lengths


class Shape(ABC):
    @abstractmethod
    def sample(self, rng: Generator, out: Floats) -> None:
        """Fill ``out`` (n, dim) with standard points. More rows must extend fewer: one stream a quantity."""

    @abstractmethod
    def log_density(self, Z: Floats) -> Floats:
        """Of standard points, along the last axis."""

    def arrange(self, rng: Generator, components: Components) -> Components:
        """The base's clusters, turned, stretched or grouped as this shape wants them."""
        return components


class Radial(Shape):
    """A shape whose density depends on the distance from the centre alone."""

    @abstractmethod
    def log_density_at(self, squared_radii: Floats, dim: int) -> Floats: ...

    def log_density(self, Z: Floats) -> Floats:
        return self.log_density_at(squared_lengths(Z), Z.shape[-1])


def turned(rng: Generator, components: Components, axes: Floats | float = 1.0) -> Elliptical:
    """Each cluster facing its own random way, with the shape's axes stretched to these lengths."""
    check_full_dim(components.means.shape[1], "shape")
    return Elliptical(components.means, components.factors @ random_rotations(rng, *components.means.shape) * axes)
