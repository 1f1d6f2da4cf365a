"""The true mixture behind a dataset: its density, and the labels that no method beats on average."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from dpgen.arrays import Columns, Floats, Ints
from dpgen.model.components import Components, components_from


@dataclass(frozen=True, eq=False)
class Mixture:
    """The clusters that hold rows. Their weights sum to less than 1 by the unbroken stick."""

    weights: Floats  # (K,)
    components: Components

    @classmethod
    def from_columns(cls, columns: Columns) -> "Mixture":
        return cls(columns["weight"], components_from(columns))

    def columns(self) -> Columns:
        return {"weight": self.weights} | self.components.columns()

    @property
    def dim(self) -> int:
        return self.components.means.shape[1]

    def sample(self, rng: Generator, labels: Ints, out: Floats) -> None:
        """Fill ``out`` (n, dim) with one draw from each row's cluster."""
        rng.standard_normal(out=out)
        self.components.place(out, labels)

    def log_joint(self, X: Floats) -> Floats:
        """(K, n) log of weight times density."""
        constants = np.log(self.weights) - self.components.log_determinants - self.dim * np.log(2 * np.pi) / 2
        return constants[:, None] - self.components.squared_distances(X) / 2

    def classify(self, X: Floats) -> Ints:
        """The Bayes-optimal label of each row."""
        step = max(1, 2**18 // (len(self.weights) * self.dim))
        parts = [self.log_joint(X[start : start + step]).argmax(axis=0) for start in range(0, len(X), step)]
        return np.concatenate(parts)
