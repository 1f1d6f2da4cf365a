"""Clustering algorithms, each a small adapter."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Protocol, runtime_checkable

from numpy.typing import ArrayLike

from dpgen.arrays import Floats
from dpgen.evaluation.records import AlgorithmRecord
from dpgen.plugins import arguments_for

TRUE_K = "true_k"
"""As the value of a setting: the true number of clusters, which marks the run as given K."""


class CannotRun(Exception):
    """The algorithm cannot run on data of this size. The run is skipped, with this reason."""


@dataclass(frozen=True)
class Given:
    """All that an algorithm gets beside X."""

    seed: int
    threads: int = 1
    k: int | None = None
    """Only for an algorithm whose ``given_k`` is true."""


@dataclass(frozen=True)
class Fit:
    """What an algorithm answers."""

    labels: ArrayLike
    converged: bool | None = None
    note: str | None = None
    """Anything that a reader of the score should know."""
    predict: Callable[[Floats], Any] | None = None
    """Labels further rows. An algorithm with a ``fit_rows`` field gives it."""
    seconds: float | None = None
    """Where the adapter has work of its own to leave out of the time."""
    probabilities: Callable[[Floats], Any] | None = None
    """For rows, their (rows, clusters) probabilities, from a method that has them."""


@runtime_checkable
class Algorithm(Protocol):
    @property
    def given_k(self) -> bool: ...

    def describe(self) -> AlgorithmRecord:
        """Its name, its effective settings and the version of its code."""
        ...

    def cluster(self, X: Floats, given: Given) -> Fit: ...

    def rows_to_fit(self, n: int) -> int:
        """Of n rows. The rest are predicted."""
        return n

    def memory(self, n: int, dim: int) -> float:
        """About how many bytes a fit takes, beside X. Where that is unknown, room for every pair's distance."""
        return 8.0 * n * (n + 2 * dim)

    def check_size(self, n: int, dim: int) -> None:
        """Raise CannotRun if a fit of this size is hopeless."""
        return None

    def warm_up(self) -> None:
        """Import and compile, before the clock starts."""
        return None

    def search_space(self, n: int, dim: int) -> dict[str, Any]:
        """For tuning: each field's candidates, as a list or a scipy.stats distribution."""
        return {}

    def with_settings(self, changes: dict[str, Any]) -> "Algorithm":
        """A copy with other values of some parameters."""
        return replace(self, **arguments_for("algorithm.search_space", type(self), changes))  # type: ignore[type-var]
