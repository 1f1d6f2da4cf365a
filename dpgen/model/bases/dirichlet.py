from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.random import Generator

from dpgen.checks import numbers, set_fields
from dpgen.errors import SpecError
from dpgen.model.bases import per_dimension
from dpgen.model.components import Spherical


@dataclass(frozen=True)
class Dirichlet:
    """The base for count data: a cluster is a point of the simplex, its chances of each of dim words.

    ``concentration`` is one number or one for each word. Below 1, a cluster favours a few words.
    """

    name: ClassVar[str] = "dirichlet"
    concentration: float | tuple[float, ...] = 0.5

    def __post_init__(self) -> None:
        set_fields(self, concentration=numbers("base.concentration", self.concentration))
        if not np.size(self.concentration) or np.min(self.concentration) < 1e-6:
            raise SpecError(f"base.concentration must be at least 1e-06, got {self.concentration}")

    def draw(self, rng: Generator, count: int, dim: int) -> Spherical:
        shapes = per_dimension("base.concentration", self.concentration, dim)
        gamma_rng, uniform_rng = rng.spawn(2)
        # In logs, since every gamma of a row can underflow at a small concentration.
        logs = np.log(gamma_rng.standard_gamma(shapes + 1, (count, dim)))
        logs -= uniform_rng.standard_exponential((count, dim)) / shapes
        chances = np.exp(logs - logs.max(axis=1, keepdims=True))
        return Spherical(chances / chances.sum(axis=1, keepdims=True), 0.0)
