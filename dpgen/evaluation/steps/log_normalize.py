from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from dpgen.arrays import Floats
from dpgen.checks import number, set_fields
from dpgen.errors import SpecError
from dpgen.evaluation.algorithms import Given
from dpgen.evaluation.steps import Step, Transform


@dataclass(frozen=True)
class LogNormalize(Step):
    """Scales each row of counts to one total, then takes log(1 + x), as is usual for single-cell RNA.

    The total is ``target_sum``, or when that is unset the median total of the rows that are not empty.
    """

    name: ClassVar[str] = "log_normalize"
    target_sum: float | None = None

    def __post_init__(self) -> None:
        if self.target_sum is not None:
            set_fields(self, target_sum=number("log_normalize.target_sum", self.target_sum))

    def fit_transform(self, X: Floats, given: Given) -> tuple[Floats, Transform]:
        totals = _totals(X)
        target = self.target_sum or (np.median(totals[totals > 0]) if totals.any() else 1.0)

        def transform(rows: Floats) -> Floats:
            totals = _totals(rows)
            return np.log1p(rows * (target / np.where(totals > 0, totals, 1)))

        return transform(X), transform


def _totals(rows: Floats) -> Floats:
    if rows.min() < 0:
        raise SpecError(f"log_normalize needs counts, but the data hold negative values such as {rows.min():g}")
    return rows.sum(axis=1, keepdims=True)
