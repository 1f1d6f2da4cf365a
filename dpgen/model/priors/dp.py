from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

from numpy.random import Generator

from dpgen.arrays import Floats
from dpgen.checks import number, set_fields
from dpgen.model.laws import ALPHA_RANGE, expected_clusters
from dpgen.model.priors import batch_sizes


@dataclass(frozen=True)
class DP:
    """Dirichlet-process weights: every stick is Beta(1, alpha).

    The number of clusters grows like alpha * log(n) (Sethuraman, 1994).
    """

    name: ClassVar[str] = "dp"
    alpha: float = 2.0

    def __post_init__(self) -> None:
        set_fields(self, alpha=number("alpha", self.alpha, *ALPHA_RANGE))

    def sticks(self, rng: Generator) -> Iterator[Floats]:
        # -log(1 - V) is exponential with rate alpha. V itself would round to 1 at a small alpha.
        for size in batch_sizes():
            yield rng.standard_exponential(size) / -self.alpha

    def expected_clusters(self, n: int) -> float:
        return expected_clusters(self.alpha, n)
