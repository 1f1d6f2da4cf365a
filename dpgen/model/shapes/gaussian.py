import math
from dataclasses import dataclass
from typing import ClassVar

from numpy.random import Generator

from dpgen.arrays import Floats
from dpgen.model.shapes import Radial


@dataclass(frozen=True)
class Gaussian(Radial):
    name: ClassVar[str] = "gaussian"

    def sample(self, rng: Generator, out: Floats) -> None:
        rng.standard_normal(out=out)

    def log_density_at(self, squared_radii: Floats, dim: int) -> Floats:
        return -0.5 * (squared_radii + dim * math.log(2 * math.pi))
