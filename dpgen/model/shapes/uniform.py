import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.random import Generator

from dpgen.arrays import Floats
from dpgen.model.components import squared_lengths
from dpgen.model.shapes import Radial


@dataclass(frozen=True)
class Uniform(Radial):
    """A filled ellipsoid: the ball of radius sqrt(dim + 2), which has unit covariance."""

    name: ClassVar[str] = "uniform"

    def sample(self, rng: Generator, out: Floats) -> None:
        n, dim = out.shape
        rng.standard_normal(out=out)
        # The first dim coordinates of a point on the sphere in dim + 2 dimensions fill the ball evenly.
        out *= np.sqrt((dim + 2) / (squared_lengths(out) + 2 * rng.spawn(1)[0].standard_exponential(n)))[:, None]

    def log_density_at(self, squared_radii: Floats, dim: int) -> Floats:
        log_volume = dim / 2 * math.log(math.pi * (dim + 2)) - math.lgamma(dim / 2 + 1)
        return np.where(squared_radii <= (dim + 2) * (1 + 1e-9), -log_volume, -np.inf)  # slack for rounding
