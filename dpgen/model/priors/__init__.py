"""Priors: laws of the clusters' weights."""

from collections.abc import Iterator
from typing import Protocol, runtime_checkable

from numpy.random import Generator

from dpgen.arrays import Floats


@runtime_checkable
class Prior(Protocol):
    def sticks(self, rng: Generator) -> Iterator[Floats]:
        """Batches of ``log(1 - V)``, where V is the share that a stick takes of what is left.

        Sticks come in size-biased order. A finite prior ends with V = 1, which is ``-inf`` here.
        """
        ...


def batch_sizes() -> Iterator[int]:
    """Small at first, so that few clusters are cheap; never tied to n, so that prefixes are stable."""
    size = 64
    while True:
        yield size
        size = min(2 * size, 2**16)
