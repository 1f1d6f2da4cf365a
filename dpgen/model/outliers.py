"""Laws of the rows that belong to no cluster."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.random import Generator

from dpgen.arrays import Columns, Floats


class Outliers(Protocol):
    def sample(self, rng: Generator, count: int) -> Floats: ...

    def log_density(self, X: Floats) -> Floats: ...

    def columns(self) -> Columns: ...


@dataclass(frozen=True, eq=False)
class BoxOutliers:
    """Uniform in a box."""

    low: Floats  # (dim,)
    high: Floats

    @classmethod
    def around(cls, X: Floats) -> "BoxOutliers":
        # Quantiles, since a base can have tails that no variance describes.
        low, high = np.quantile(X, [0.025, 0.975], axis=0)
        margin = np.maximum((high - low) / 4, np.spacing(abs(high)))
        return cls(low - margin, high + margin)

    def sample(self, rng: Generator, count: int) -> Floats:
        return self.low + (self.high - self.low) * rng.random((count, len(self.low)))

    def log_density(self, X: Floats) -> Floats:
        widths = self.high - self.low
        inside = (abs(X - (self.low + self.high) / 2) <= widths * (0.5 + 1e-9)).all(axis=1)  # slack for rounding
        return np.where(inside, -np.log(widths).sum(), -np.inf)

    def columns(self) -> Columns:
        return {"outlier_low": self.low, "outlier_high": self.high}
