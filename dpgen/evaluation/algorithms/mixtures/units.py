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
        columns = np.flatnonzero(np.ptp(X, axis=0))
        centre, scale = np.transpose([_centre_and_scale(X[:, column]) for column in columns])
        return cls(columns, centre, scale)

    def times(self, factors: Floats) -> Self:
        return replace(self, scale=self.scale * factors)

    def apply(self, rows: Floats) -> Floats:
        return (rows[:, self.columns] - self.centre) / self.scale


def _centre_and_scale(column: Floats) -> tuple[float, float]:
    """The scale is the standard deviation times the root of the kurtosis, with far outliers brought in.

    The standard deviation alone would magnify a column that is nearly always zero. This scale gives the most weight
    to a column with two modes, whose kurtosis is the lowest.
    """
    (low, high), extent = np.quantile(column, [0.01, 0.99]), np.ptp(column)
    if high > low:
        column = np.clip(column, low - 10 * (high - low), high + 10 * (high - low))
    squares = np.square((column - column.mean()) / np.ptp(column))
    scale = np.ptp(column) * np.sqrt(np.square(squares).sum() / squares.sum())
    return column.mean(), max(scale, 1e-4 * extent)  # else an outlier's square would drown every sum of squares


def dequantize(X: Floats, seed: int) -> Floats:
    """Spreads the values of each rounded column evenly over the rounding step, in place.

    A component on a single value has no variance, so a mixture would otherwise give each value its own. A column of
    under five values is taken for a category, and is left as it is.
    """
    rng, sample = np.random.default_rng(seed), X[:: 1 + len(X) // 10_000]
    for column, sampled in zip(X.T, sample.T, strict=True):
        values = np.unique(sampled)
        if 5 <= len(values) < len(sampled) / 2:
            column += np.diff(values).min() * rng.uniform(-0.5, 0.5, len(X))
    return X
