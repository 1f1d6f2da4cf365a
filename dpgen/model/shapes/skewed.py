import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.random import Generator

from dpgen.arrays import Floats
from dpgen.checks import number, set_fields
from dpgen.model.components import Components, Elliptical, squared_lengths
from dpgen.model.shapes import Shape, turned
from dpgen.model.shapes.gaussian import Gaussian


@dataclass(frozen=True)
class Skewed(Shape):
    """A long tail in one random direction, along which the law is log-normal with log-sd ``skew``."""

    name: ClassVar[str] = "skewed"
    skew: float = 0.6

    def __post_init__(self) -> None:
        set_fields(self, skew=number("shape.skew", self.skew, 1e-3, 2))

    @property
    def _moments(self) -> tuple[float, float]:
        mean = math.exp(self.skew**2 / 2)
        return mean, mean * math.sqrt(math.expm1(self.skew**2))

    def sample(self, rng: Generator, out: Floats) -> None:
        mean, sd = self._moments
        rng.standard_normal(out=out)
        out[:, 0] = (np.exp(self.skew * out[:, 0]) - mean) / sd

    def log_density(self, Z: Floats) -> Floats:
        mean, sd = self._moments
        positive = mean + sd * Z[..., 0]
        logs = np.log(np.maximum(positive, 1e-300))
        normal = Gaussian().log_density_at((logs / self.skew) ** 2 + squared_lengths(Z[..., 1:]), Z.shape[-1])
        return np.where(positive > 0, normal + math.log(sd / self.skew) - logs, -np.inf)

    def arrange(self, rng: Generator, components: Components) -> Elliptical:
        return turned(rng, components)
