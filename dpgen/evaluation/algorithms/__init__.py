"""Clustering algorithms, each a small adapter."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol, runtime_checkable

from numpy.typing import ArrayLike

from dpgen.arrays import Floats


@dataclass(frozen=True)
class Fit:
    """What an algorithm answers."""

    labels: ArrayLike
    converged: bool | None = None
    note: str | None = None
    """Anything that a reader of the score should know."""
    predict: Callable[[Floats], Any] | None = None
    """Labels further rows. An algorithm with a ``fit_rows`` field gives it."""


@runtime_checkable
class Algorithm(Protocol):
    def memory(self, n: int, dim: int) -> float:
        """About how many bytes a fit takes, beside X."""
        ...

    def cluster(self, X: Floats, seed: int) -> Fit: ...
