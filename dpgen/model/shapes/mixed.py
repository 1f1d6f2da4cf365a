from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.random import Generator

from dpgen.arrays import Columns
from dpgen.checks import set_fields
from dpgen.errors import SpecError
from dpgen.model.clusters import ShapedClusters, StandardLaw
from dpgen.model.components import Components, Elliptical, check_full_dim, components_from
from dpgen.model.shapes import Shape, shape_from, standard_law
from dpgen.model.shapes.curved import Curved
from dpgen.model.shapes.gaussian import Gaussian
from dpgen.model.shapes.shell import Shell
from dpgen.model.shapes.skewed import Skewed
from dpgen.model.shapes.student_t import StudentT
from dpgen.model.shapes.uniform import Uniform


@dataclass(frozen=True)
class Mixed(Shape):
    """Each cluster takes one of ``shapes`` at random. They are continuous shapes, as objects or by name."""

    name: ClassVar[str] = "mixed"
    shapes: tuple[Shape, ...] = (Gaussian(), StudentT(), Skewed(), Uniform(), Shell(), Curved())

    def __post_init__(self) -> None:
        given = self.shapes if isinstance(self.shapes, list | tuple) else [self.shapes]
        shapes = tuple(shape_from(item) for item in given)
        if not 0 < len(shapes) < 128 or not all(isinstance(shape, StandardLaw) for shape in shapes):
            raise SpecError(f"shape.shapes must list continuous shapes, such as [shell,curved], got {self.shapes!r}")
        if any(shape.moves_clusters for shape in shapes):
            raise SpecError("nested shells cannot be mixed with other shapes; use shape=shell")
        set_fields(self, shapes=shapes)

    def clusters(self, rng: Generator, components: Components) -> ShapedClusters:
        check_full_dim(components.means.shape[1], "shape")
        kinds = (rng.random(len(components.means)) * len(self.shapes)).astype(np.int8)
        factors = components.factors.copy()
        for kind, (shape, stream) in enumerate(zip(self.shapes, rng.spawn(len(self.shapes)), strict=True)):
            chosen = np.flatnonzero(kinds == kind)
            factors[chosen] = shape.arrange(stream, components.take(chosen)).factors
        return ShapedClusters(Elliptical(components.means, factors), tuple(map(standard_law, self.shapes)), kinds)

    def stored_clusters(self, columns: Columns) -> ShapedClusters:
        laws = tuple(map(standard_law, self.shapes))
        return ShapedClusters(components_from(columns), laws, columns["shape"], columns.get("velocity"))
