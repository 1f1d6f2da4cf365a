from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.random import Generator

from dpgen.arrays import Floats
from dpgen.checks import number, set_fields
from dpgen.model.priors.concentration import alpha_range
from dpgen.model.priors.finite import dirichlet_occupied, dirichlet_sticks


@dataclass(frozen=True)
class MixtureOfFiniteMixtures:
    """K - 1 ~ Poisson(alpha) components, with Dirichlet(gamma, ..., gamma) weights (Miller and Harrison, 2018).

    Unlike under a Dirichlet process, the number of clusters settles as n grows.
    """

    name: ClassVar[str] = "mfm"
    alpha_range: ClassVar[tuple[float, float]] = (1e-300, 1e6)
    alpha: float = 2.0
    gamma: float = 1.0

    def __post_init__(self) -> None:
        alpha, gamma = number("alpha", self.alpha, *self.alpha_range), number("prior.gamma", self.gamma, 1e-6, 1e6)
        set_fields(self, alpha=alpha, gamma=gamma)

    def sticks(self, rng: Generator) -> Iterator[Floats]:
        # Counting a Poisson process's arrivals uses only a stream that NumPy has kept stable.
        arrivals = np.cumsum(rng.standard_exponential(self._most_extra()))
        yield from dirichlet_sticks(rng, 1 + int(np.searchsorted(arrivals, self.alpha)), self.gamma)

    def expected_clusters(self, n: int) -> float:
        from scipy.special import gammaln

        extra = np.arange(max(0, int(2 * self.alpha) - self._most_extra()), self._most_extra())
        chances = np.exp(extra * np.log(self.alpha) - self.alpha - gammaln(extra + 1))
        return float(chances @ dirichlet_occupied(extra + 1, self.gamma, n))

    def _most_extra(self) -> int:
        """A count that Poisson(alpha) reaches with a chance below 1e-30."""
        return int(self.alpha + 12 * self.alpha**0.5) + 40


alpha_range.register(MixtureOfFiniteMixtures, lambda prior: prior.alpha_range)
