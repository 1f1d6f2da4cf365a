from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.random import Generator

from dpgen.checks import number, set_fields
from dpgen.errors import SpecError
from dpgen.model.bases import Spread, check_sigma0, spread_of_means
from dpgen.model.bases.wishart import inverse_wishart_factors
from dpgen.model.components import Elliptical


@dataclass(frozen=True)
class Anisotropic:
    """Ellipsoids of unit mean covariance: Sigma ~ InvWishart(nu, (nu - dim - 1) I), mu ~ N(0, sigma0^2 I).

    ``nu`` is 2 dim + 4 when unset. A larger one gives rounder clusters.
    """

    name: ClassVar[str] = "anisotropic"
    nu: float | None = None
    sigma0: Spread = "auto"

    def __post_init__(self) -> None:
        nu = None if self.nu is None else number("base.nu", self.nu)
        set_fields(self, nu=nu, sigma0=check_sigma0(self.sigma0))

    def draw(self, rng: Generator, count: int, dim: int) -> Elliptical:
        nu = 2 * dim + 4 if self.nu is None else self.nu
        if nu <= dim + 1:
            raise SpecError(f"base.nu must be above dim + 1 = {dim + 1} for base=anisotropic, got {nu:g}")
        factors = inverse_wishart_factors(rng, count, dim, nu)
        factors *= np.sqrt(nu - dim - 1)
        return Elliptical(spread_of_means(self.sigma0, 1.0, dim) * rng.standard_normal((count, dim)), factors)
