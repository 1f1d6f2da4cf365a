"""A scale for each column, so that a mixture's start and priors ignore the columns' units."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from dpgen.arrays import Floats, Ints


@dataclass(frozen=True)
class Units:
    columns: Ints
    """Those that vary."""
    centre: Floats
    scale: Floats

    @classmethod
    def of(cls, X: Floats) -> Self:
        """The scale is the standard deviation times the root of the kurtosis.

        The standard deviation alone would magnify a column that is nearly always zero. This scale gives the most
        weight to a column with two modes, whose kurtosis is the lowest.
        """
        ranges = np.ptp(X, axis=0)
        columns = np.flatnonzero(ranges)
        centre = X.mean(axis=0)[columns]
        squares = np.square((X[:, columns] - centre) / ranges[columns])
        return cls(columns, centre, ranges[columns] * np.sqrt(np.square(squares).sum(axis=0) / squares.sum(axis=0)))

    def times(self, factors: Floats) -> Self:
        return replace(self, scale=self.scale * factors)

    def apply(self, rows: Floats) -> Floats:
        return (rows[:, self.columns] - self.centre) / self.scale
