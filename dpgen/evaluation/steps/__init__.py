"""Preprocessing steps, which run before an algorithm and count toward its time."""

from collections.abc import Callable
from typing import ClassVar, Protocol, runtime_checkable

from dpgen.arrays import Floats
from dpgen.evaluation.algorithms import Given

Transform = Callable[[Floats], Floats]


@runtime_checkable
class Step(Protocol):
    libraries: ClassVar[tuple[str, ...]] = ()
    """The distributions that it needs, whose versions are part of a run."""

    def warm_up(self) -> None:
        """Import and compile, before the clock starts."""
        return None

    def fit_transform(self, X: Floats, given: Given) -> tuple[Floats, Transform]:
        """The new rows, and the function that treats further rows alike. X is left as it is."""
        ...
