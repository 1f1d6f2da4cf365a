import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.random import Generator

from dpgen.arrays import Floats
from dpgen.checks import number, set_fields
from dpgen.errors import SpecError
from dpgen.model.laws import ALPHA_RANGE, expected_clusters
from dpgen.model.priors import batch_sizes, beta_sticks
from dpgen.model.priors.concentration import alpha_range


@dataclass(frozen=True)
class PitmanYor:
    """Pitman-Yor weights: stick k is Beta(1 - discount, alpha + k discount), for any alpha above -discount.

    Sizes follow a power law, and the number of clusters grows like n**discount (Pitman and Yor, 1997).
    """

    name: ClassVar[str] = "pitman_yor"
    alpha: float = 2.0
    discount: float = 0.25

    def __post_init__(self) -> None:
        set_fields(self, discount=number("prior.discount", self.discount, 0, 1))
        if self.discount == 1:
            raise SpecError("prior.discount must be from 0 to below 1, got 1")
        set_fields(self, alpha=number("alpha", self.alpha, -1, ALPHA_RANGE[1]))
        if self.alpha + self.discount < ALPHA_RANGE[0]:
            raise SpecError(f"alpha must be above -prior.discount = {-self.discount:zg}, got {self.alpha:g}")

    @property
    def alpha_range(self) -> tuple[float, float]:
        return 1e-9 - self.discount if self.discount > 1e-9 else ALPHA_RANGE[0], ALPHA_RANGE[1]

    def sticks(self, rng: Generator) -> Iterator[Floats]:
        done = 0
        for size in batch_sizes():
            yield beta_sticks(rng, 1 - self.discount, self.alpha + self.discount * (done + 1 + np.arange(size)))
            done += size

    def expected_clusters(self, n: int) -> float:
        """Row i multiplies E[K] + alpha / s by 1 + s / (alpha + i); past 10,000 rows the product is closed."""
        alpha, s = self.alpha, self.discount
        if s <= 1e-9:
            return expected_clusters(alpha, n)
        head = min(n, 10_000)
        log_growth = np.log1p(s / (alpha + np.arange(1, head))).sum()
        log_growth += s * math.log1p((n - head) / (alpha + head + (s - 1) / 2))
        return 1 + (alpha + s) * (math.expm1(log_growth) / s)


alpha_range.register(PitmanYor, lambda prior: prior.alpha_range)
