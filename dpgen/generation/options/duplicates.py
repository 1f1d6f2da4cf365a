from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

import numpy as np
from numpy.random import Generator

from dpgen.arrays import Columns, Floats
from dpgen.checks import number, set_fields
from dpgen.errors import SpecError
from dpgen.generation.options import Option

if TYPE_CHECKING:
    from dpgen.generation.spec import Spec


@dataclass(frozen=True)
class Duplicates(Option):
    """With this chance, a row repeats the last one of its cluster in its block. Each row alone keeps its law."""

    name: ClassVar[str] = "duplicates"
    order: ClassVar[int] = 100
    needs: ClassVar[str | None] = None
    duplicates: float = 0.0

    def __post_init__(self) -> None:
        set_fields(self, duplicates=number("duplicates", self.duplicates, 0, 0.99))

    def check(self, spec: "Spec") -> None:
        if spec.value("drift"):
            raise SpecError("duplicates cannot go with drift, under which no two rows have the same law")

    def edit_block(self, rng: Callable[[], Generator], X: Floats, truth: Columns) -> None:
        labels = truth["label"]
        order = labels.astype(np.min_scalar_type(-2 - labels.max())).argsort(kind="stable")  # linear for small types
        repeats = (rng().random(len(X)) < self.duplicates)[order]
        repeats &= np.diff(labels[order], prepend=-2) == 0
        originals = np.maximum.accumulate(np.where(repeats, 0, np.arange(len(X))))
        for values in (X, *truth.values()):
            values[order[repeats]] = values[order[originals[repeats]]]
