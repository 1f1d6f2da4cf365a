from dataclasses import dataclass
from typing import ClassVar

from numpy.random import Generator

from dpgen.checks import number, numbers, set_fields
from dpgen.model.bases import Spread, check_sigma0, per_dimension, spread_of_means
from dpgen.model.components import Spherical


@dataclass(frozen=True)
class Normal:
    """Round clusters of one size: mu ~ N(mu0, sigma0^2 I) and x ~ N(mu, sigma^2 I)."""

    name: ClassVar[str] = "normal"
    mu0: float | tuple[float, ...] = 0.0
    sigma0: Spread = 1.5
    sigma: float = 0.3

    def __post_init__(self) -> None:
        set_fields(
            self,
            mu0=numbers("base.mu0", self.mu0),
            sigma0=check_sigma0(self.sigma0),
            sigma=number("base.sigma", self.sigma),
        )

    def draw(self, rng: Generator, count: int, dim: int) -> Spherical:
        means = rng.standard_normal((count, dim))
        means *= spread_of_means(self.sigma0, self.sigma, dim)
        means += per_dimension("base.mu0", self.mu0, dim)
        return Spherical(means, self.sigma)
