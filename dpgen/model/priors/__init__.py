"""Priors: laws of the clusters' weights."""

from collections.abc import Iterator
from typing import Protocol, runtime_checkable

import numpy as np
from numpy.random import Generator

from dpgen.arrays import Floats


@runtime_checkable
class Prior(Protocol):
    def sticks(self, rng: Generator) -> Iterator[Floats]:
        """Batches of ``log(1 - V)``, where V is the share that a stick takes of what is left.

        Sticks come in size-biased order. A finite prior ends with V = 1, which is ``-inf`` here.
        """
        ...


class Concentrated(Prior, Protocol):
    """A dataclass prior with a field ``alpha``, which ``alpha=`` and ``clusters=`` set."""

    def expected_clusters(self, n: int) -> float: ...


def batch_sizes() -> Iterator[int]:
    """Small at first, so that few clusters are cheap; never tied to n, so that prefixes are stable."""
    size = 64
    while True:
        yield size
        size = min(2 * size, 2**16)


def beta_sticks(rng: Generator, a: float, b: Floats) -> Floats:
    """``log(1 - V)`` for V ~ Beta(a, b), exact even where V rounds to 0 or 1. At b = 0, V is 1."""
    shapes = np.stack([np.full(len(b), a), b])
    with np.errstate(divide="ignore", over="ignore"):
        # Gamma(s) is Gamma(s + 1) U^(1/s), whose logarithm does not underflow at a small s.
        log_gammas = np.log(rng.standard_gamma(shapes + 1)) - rng.standard_exponential(shapes.shape) / shapes
    return -np.logaddexp(0, log_gammas[0] - log_gammas[1])
