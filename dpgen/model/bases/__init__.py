"""Base measures: laws of one cluster's location and spread."""

from typing import Any, Literal, Protocol, runtime_checkable

import numpy as np
from numpy.random import Generator

from dpgen.arrays import Floats
from dpgen.checks import LARGEST, number
from dpgen.errors import SpecError
from dpgen.model.components import Components

MAX_DIM = 100_000
Spread = float | Literal["auto"]


@runtime_checkable
class Base(Protocol):
    def draw(self, rng: Generator, count: int, dim: int) -> Components:
        """``count`` independent clusters, which may be none. A larger count must extend a smaller one."""
        ...


def check_sigma0(value: Any) -> Spread:
    if value == "auto":
        return "auto"
    try:
        return number("base.sigma0", value, 0)
    except SpecError:
        raise SpecError(f"base.sigma0 must be auto or a number from 0 to {LARGEST:g}, got {value!r}") from None


def spread_of_means(sigma0: Spread, sigma: float, dim: int) -> float:
    """``auto`` is the spread at which two random clusters are confused 1% of the time, in any dim."""
    if sigma0 != "auto":
        return sigma0
    from scipy.special import stdtrit

    # Rounded, since SciPy's releases differ in the quantile's last digits.
    return sigma * float(f"{(2 / dim) ** 0.5 * stdtrit(dim, 0.99):.8g}")


def per_dimension(key: str, value: Any, dim: int) -> Floats:
    """One number for all dimensions, or one for each, as a (dim,) array."""
    if np.ndim(value) and np.shape(value) != (dim,):
        raise SpecError(f"{key} must be one number or a list of dim={dim} numbers, got {len(value)} of them")
    return np.full(dim, value, dtype=float)
