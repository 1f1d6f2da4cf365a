import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.random import Generator

from dpgen.arrays import Floats
from dpgen.checks import set_fields, whole


@dataclass(frozen=True)
class Counts:
    """Documents: a row counts how often each of dim words came up in ``length`` draws by its cluster's chances."""

    name: ClassVar[str] = "counts"
    length: int = 30

    def __post_init__(self) -> None:
        set_fields(self, length=whole("shape.length", self.length, high=10**9))

    def sample(self, rng: Generator, chances: Floats, out: Floats) -> None:
        """``chances`` has a row for each row of ``out``."""
        out[:] = rng.multinomial(self.length, chances)

    def log_density(self, X: Floats, chances: Floats) -> Floats:
        """(K, n) log probabilities of the rows of X, under each of the K rows of ``chances``."""
        return self.log_orderings(X) + np.log(np.maximum(chances, np.finfo(float).tiny)) @ X.T

    def log_orderings(self, X: Floats) -> Floats:
        from scipy.special import gammaln

        return math.lgamma(self.length + 1) - gammaln(X + 1).sum(axis=1)
