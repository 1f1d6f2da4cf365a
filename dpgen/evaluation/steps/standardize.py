from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from dpgen.arrays import Floats
from dpgen.evaluation.algorithms import Given
from dpgen.evaluation.steps import Step, Transform


@dataclass(frozen=True)
class Standardize(Step):
    """Gives each column mean 0 and standard deviation 1. A constant column becomes zeros."""

    name: ClassVar[str] = "standardize"

    def fit_transform(self, X: Floats, given: Given) -> tuple[Floats, Transform]:
        # The mean of a constant column is rounded, which would leave it a tiny spread to divide by.
        is_constant = np.ptp(X, axis=0) == 0
        centre = np.where(is_constant, X[0], X.mean(axis=0))
        scale = np.where(is_constant, 1, X.std(axis=0))

        def transform(rows: Floats) -> Floats:
            return (rows - centre) / scale

        return transform(X), transform
