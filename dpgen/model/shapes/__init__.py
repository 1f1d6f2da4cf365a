"""Shapes: laws of a row around its cluster."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import is_dataclass
from typing import Any, ClassVar, Protocol, runtime_checkable

from numpy.random import Generator

from dpgen.arrays import Columns, Floats
from dpgen.errors import SpecError
from dpgen.fingerprint import code_hash
from dpgen.model.bases import Base
from dpgen.model.clusters import Clusters, ShapedClusters, StandardLaw
from dpgen.model.components import (
    Components,
    Elliptical,
    check_full_dim,
    components_from,
    random_rotations,
    squared_lengths,
)
from dpgen.model.outliers import BoxOutliers, Outliers
from dpgen.plugins import create, name_of


@runtime_checkable
class Shape(Protocol):
    """Turns a base's components into clusters.

    A continuous shape subclasses this, and adds ``sample(rng, out)`` and ``log_density(Z)`` of a law with mean 0
    and covariance I. A cluster's stored mean and covariance are then those of its rows, whatever the shape.
    """

    continuous: ClassVar[bool] = True
    has_spread: ClassVar[bool] = True
    """Whether its clusters can be made wider."""
    independent: ClassVar[bool] = True
    """Whether each cluster is made from its own component alone."""
    default_base: ClassVar[str] = "normal"
    default_preprocess: ClassVar[tuple[str, ...]] = ()
    """The steps that such data usually go through before they are clustered."""

    @property
    def moves_clusters(self) -> str | None:
        """The key that makes this shape put clusters elsewhere than at the base's means, if any."""
        return None

    def check(self, base: Base, dim: int) -> None:
        """Refuse a base or a dim that this shape cannot go with."""
        if name_of(base) == "dirichlet":
            raise SpecError(f"shape={name_of(self)} cannot go with base=dirichlet, which is for shape=counts")

    def arrange(self, rng: Generator, components: Components) -> Components:
        """The base's components, turned, stretched or grouped as this shape wants them."""
        return components

    def clusters(self, rng: Generator, components: Components) -> Clusters:
        return ShapedClusters(self.arrange(rng, components), (standard_law(self),))

    def stored_clusters(self, columns: Columns) -> Clusters:
        """The clusters whose ``columns()`` these are."""
        return ShapedClusters(components_from(columns), (standard_law(self),), None, columns.get("velocity"))

    def outliers(self, base: Base, dim: int, typical_rows: Callable[[], Floats]) -> Outliers:
        return BoxOutliers.around(typical_rows())

    def stored_outliers(self, columns: Columns) -> Outliers:
        return BoxOutliers(columns["outlier_low"], columns["outlier_high"])


def standard_law(shape: Shape) -> StandardLaw:
    if not isinstance(shape, StandardLaw):
        raise SpecError(f"shape={name_of(shape)} is not a continuous law with sample(rng, out) and log_density(Z)")
    return shape


class Radial(Shape, ABC):
    """A shape whose density depends on the distance from the centre alone."""

    @abstractmethod
    def log_density_at(self, squared_radii: Floats, dim: int) -> Floats: ...

    def log_density(self, Z: Floats) -> Floats:
        return self.log_density_at(squared_lengths(Z), Z.shape[-1])

    def clusters(self, rng: Generator, components: Components) -> Clusters:
        return ShapedClusters(self.arrange(rng, components), (standard_law(self),), radial=self.log_density_at)

    def stored_clusters(self, columns: Columns) -> Clusters:
        laws = (standard_law(self),)
        return ShapedClusters(components_from(columns), laws, None, columns.get("velocity"), self.log_density_at)


def turned(rng: Generator, components: Components, axes: Floats | float = 1.0) -> Elliptical:
    """Each cluster facing its own random way, with the shape's axes stretched to these lengths."""
    check_full_dim(components.means.shape[1], "shape")
    return Elliptical(components.means, components.factors @ random_rotations(rng, *components.means.shape) * axes)


class UnknownShape(SpecError):
    """A user's shape that was written down, and is not at hand."""


def shape_from(description: Any) -> Shape:
    """A shape as ``plugins.create`` takes it, or as ``plugins.plain`` wrote it down.

    Stored text never makes dpgen import a user's code. Such a shape is found only if its class is loaded and
    unchanged, and UnknownShape is raised otherwise.
    """
    if not isinstance(description, dict) or "code" not in description:
        return create("shape", description)
    fields = dict(description)
    name, code = fields.pop("name"), fields.pop("code")
    for kind in loaded_shapes(name):
        if code_hash(kind) == code:
            return kind(**fields)
    raise UnknownShape(f"the shape {name} is not loaded, or its code has changed")


def loaded_shapes(name: str) -> list[Any]:
    """The dataclasses of this name that subclass Shape."""
    classes: list[type] = [Shape]
    for kind in classes:
        classes += kind.__subclasses__()
    return [kind for kind in classes if is_dataclass(kind) and vars(kind).get("name", kind.__name__) == name]
