"""Inverse-Wishart covariances, drawn as triangular factors (Bartlett, 1933)."""

import numpy as np
from numpy.random import Generator

from dpgen.arrays import Floats
from dpgen.errors import SpecError
from dpgen.model.components import check_full_dim


def inverse_wishart_factors(rng: Generator, count: int, dim: int, nu: float) -> Floats:
    """(count, dim, dim) lower-triangular L with L L' ~ InvWishart(nu, I).

    L L' can be singular to rounding, so it is never formed and factorised again.
    """
    check_full_dim(dim, "base")
    normal_rng, gamma_rng = rng.spawn(2)
    diagonal = np.arange(dim)
    upper = np.triu(normal_rng.standard_normal((count, dim, dim)))
    chi_squares = 2 * gamma_rng.standard_gamma((nu - dim + 1 + diagonal) / 2, (count, dim))
    if (chi_squares < 1e-100).any():
        raise SpecError(f"base.nu={nu:g} is so close to dim - 1 that a covariance overflows; raise it")
    upper[:, diagonal, diagonal] = np.sqrt(chi_squares)
    return np.ascontiguousarray(np.linalg.inv(upper).mT)
