from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.random import Generator

from dpgen.arrays import Floats
from dpgen.checks import number, numbers, set_fields
from dpgen.errors import SpecError
from dpgen.model.bases import per_dimension
from dpgen.model.bases.wishart import inverse_wishart_factors
from dpgen.model.components import Elliptical, cholesky


@dataclass(frozen=True)
class NormalInverseWishart:
    """The conjugate base: Sigma ~ InvWishart(nu, psi), mu ~ N(mu0, Sigma / kappa), x ~ N(mu, Sigma).

    ``nu`` is dim when unset, which makes the marginals Cauchy. ``psi`` is a multiple of the identity,
    a diagonal or a matrix.
    """

    name: ClassVar[str] = "niw"
    mu0: float | tuple[float, ...] = 0.0
    kappa: float = 1.0
    nu: float | None = None
    psi: float | tuple[float, ...] | tuple[tuple[float, ...], ...] = 1.0

    def __post_init__(self) -> None:
        set_fields(
            self,
            mu0=numbers("base.mu0", self.mu0),
            kappa=number("base.kappa", self.kappa),
            nu=None if self.nu is None else number("base.nu", self.nu),
            psi=numbers("base.psi", self.psi, depth=2),
        )

    def psi_factor(self, dim: int) -> Floats:
        """Lower-triangular L with L L' = psi."""
        psi = self.psi if np.ndim(self.psi) == 2 else np.diag(per_dimension("base.psi", self.psi, dim))
        return cholesky("base.psi", psi, dim)

    def draw(self, rng: Generator, count: int, dim: int) -> Elliptical:
        nu = dim if self.nu is None else self.nu
        if nu <= dim - 1:
            raise SpecError(f"base.nu must be above dim - 1 = {dim - 1} for base=niw, got {nu:g}")
        factors = inverse_wishart_factors(rng, count, dim, nu)
        factors = self.psi_factor(dim) @ factors
        offsets = (factors @ rng.standard_normal((count, dim, 1)))[..., 0] / np.sqrt(self.kappa)
        return Elliptical(per_dimension("base.mu0", self.mu0, dim) + offsets, factors)
