import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.random import Generator

from dpgen.arrays import Floats
from dpgen.checks import number, set_fields, whole
from dpgen.model.components import Components, squared_lengths
from dpgen.model.shapes import Radial


@dataclass(frozen=True)
class Shell(Radial):
    """Rings and hollow spheres: a uniform direction, and a radius whose logarithm has sd ``thickness``.

    With ``nest`` above 1, so many successive clusters share a centre, at 1, 2, 3, ... times the radius.
    """

    name: ClassVar[str] = "shell"
    thickness: float = 0.06
    nest: int = 1

    def __post_init__(self) -> None:
        set_fields(
            self, thickness=number("shape.thickness", self.thickness, 1e-6, 1), nest=whole("shape.nest", self.nest)
        )

    @property
    def moves_clusters(self) -> str | None:
        return "shape.nest" if self.nest > 1 else None

    def sample(self, rng: Generator, out: Floats) -> None:
        n, dim = out.shape
        rng.standard_normal(out=out)
        radii = np.exp(self._log_median(dim) + self.thickness * rng.spawn(1)[0].standard_normal(n))
        out *= (radii / np.sqrt(squared_lengths(out)))[:, None]

    def log_density_at(self, squared_radii: Floats, dim: int) -> Floats:
        log_radii = np.log(np.maximum(squared_radii, 1e-300)) / 2
        log_area = math.log(2) + dim / 2 * math.log(math.pi) - math.lgamma(dim / 2)
        constant = log_area + math.log(self.thickness * math.sqrt(2 * math.pi))
        return -0.5 * ((log_radii - self._log_median(dim)) / self.thickness) ** 2 - dim * log_radii - constant

    def arrange(self, rng: Generator, components: Components) -> Components:
        if self.nest == 1:
            return components
        index = np.arange(len(components.means))
        return components.take(index - index % self.nest).scaled((1 + index % self.nest).astype(float))

    def _log_median(self, dim: int) -> float:
        return math.log(dim) / 2 - self.thickness**2
