import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.random import Generator

from dpgen.arrays import Floats
from dpgen.checks import number, set_fields
from dpgen.model.shapes import Radial


@dataclass(frozen=True)
class StudentT(Radial):
    """Heavy tails: the multivariate t with ``df`` degrees of freedom, above 2 so that it has a covariance."""

    name: ClassVar[str] = "student_t"
    df: float = 4.0

    def __post_init__(self) -> None:
        set_fields(self, df=number("shape.df", self.df, 2.001, 1e6))

    def sample(self, rng: Generator, out: Floats) -> None:
        rng.standard_normal(out=out)
        out *= np.sqrt((self.df / 2 - 1) / rng.spawn(1)[0].standard_gamma(self.df / 2, (len(out), 1)))

    def log_density_at(self, squared_radii: Floats, dim: int) -> Floats:
        half = (self.df + dim) / 2
        constant = math.lgamma(half) - math.lgamma(self.df / 2) - dim / 2 * math.log((self.df - 2) * math.pi)
        return constant - half * np.log1p(squared_radii / (self.df - 2))
