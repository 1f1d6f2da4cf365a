import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.random import Generator

from dpgen.arrays import Floats
from dpgen.checks import number, set_fields
from dpgen.errors import SpecError
from dpgen.model.components import Components, Elliptical, squared_lengths
from dpgen.model.shapes import Shape, turned
from dpgen.model.shapes.gaussian import Gaussian


@dataclass(frozen=True)
class Curved(Shape):
    """Bananas and filaments: a thin Gaussian along t, pushed sideways by bend (t^2 - 1).

    The push can be undone, so the density stays exact. ``thickness`` is the width over the length; a small
    one with a small ``bend`` gives a filament.
    """

    name: ClassVar[str] = "curved"
    bend: float = 0.4
    thickness: float = 0.15

    def __post_init__(self) -> None:
        bend, thickness = number("shape.bend", self.bend, 0, 10), number("shape.thickness", self.thickness, 1e-6, 1)
        set_fields(self, bend=bend, thickness=thickness)

    @property
    def _sideways_sd(self) -> float:
        return math.sqrt(self.thickness**2 + 2 * self.bend**2)

    def sample(self, rng: Generator, out: Floats) -> None:
        rng.standard_normal(out=out)
        out[:, 1] = (self.thickness * out[:, 1] + self.bend * (out[:, 0] ** 2 - 1)) / self._sideways_sd

    def log_density(self, Z: Floats) -> Floats:
        along = Z[..., 0] ** 2
        across = (self._sideways_sd * Z[..., 1] - self.bend * (along - 1)) / self.thickness
        normal = Gaussian().log_density_at(along + across**2 + squared_lengths(Z[..., 2:]), Z.shape[-1])
        return normal + math.log(self._sideways_sd / self.thickness)

    def arrange(self, rng: Generator, components: Components) -> Elliptical:
        dim = components.means.shape[1]
        if dim < 2:
            raise SpecError("shape=curved needs dim of 2 or more, to have a direction to bend in")
        axes = np.array([1, self._sideways_sd, *[self.thickness] * (dim - 2)])
        return turned(rng, components, axes * np.sqrt(dim / (axes @ axes)))  # the total variance stays
