"""The predictive law of a Dirichlet process, which is also the base of its posterior."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from dpgen.arrays import Floats
from dpgen.checks import whole
from dpgen.machine import require_memory
from dpgen.model.bases import Base
from dpgen.model.sticks import Ruler
from dpgen.model.urn import Seed, generator


@dataclass(frozen=True, eq=False)
class Blend:
    """A law of locations: one of ``values`` with its probability, or else a new one from ``base``.

    It knows nothing of the spread of the clusters at those values, so it is no base for a dataset.
    """

    base: Base
    new_probability: float
    values: Floats  # (K, dim), distinct and sorted
    probabilities: Floats  # (K,)

    @classmethod
    def of(cls, base: "Base | Blend", dim: int) -> "Blend":
        return base if isinstance(base, Blend) else cls(base, 1.0, np.empty((0, dim)), np.empty(0))

    @property
    def dim(self) -> int:
        return self.values.shape[1]

    def updated(self, alpha: float, thetas: Floats) -> "Blend":
        """(alpha * this law + a unit mass at each of the n thetas) / (alpha + n)."""
        values = np.concatenate([self.values, thetas])
        masses = np.concatenate([alpha * self.probabilities, np.ones(len(thetas))])
        order = np.lexsort(values.T[::-1])
        values, first = values[order], np.ones(len(values), dtype=bool)
        first[1:] = (values[1:] != values[:-1]).any(axis=1)
        total = alpha + len(thetas)
        merged = np.bincount(np.cumsum(first) - 1, masses[order])
        return Blend(self.base, alpha / total * self.new_probability, values[first], merged / total)

    def sample(self, n: int, rng: Seed = None) -> Floats:
        """(n, dim) independent draws. From one seed, a larger n extends a smaller."""
        n = whole("n", n, low=0)
        require_memory(n, self.dim, "draw fewer at a time")
        pick_rng, new_rng = independent(generator(rng), 2)
        ends = np.cumsum(np.append(self.probabilities, self.new_probability))
        picks = Ruler(ends, n).find(pick_rng.random(n) * ends[-1])
        new = picks == len(self.values)
        thetas = np.empty((n, self.dim))
        thetas[~new] = self.values[picks[~new]]
        thetas[new] = self._new_locations(new_rng, int(new.sum()))
        return thetas

    def _new_locations(self, rng: Generator, count: int) -> Floats:
        # A base draws whole clusters, whose covariances can be far larger than the locations that are kept.
        step = max(1, 2**20 // self.base.draw(rng, 0, self.dim).numbers_each)
        parts = [self.base.draw(rng, min(step, count - done), self.dim).means for done in range(0, count, step)]
        return np.concatenate([self.values[:0], *parts])


def independent(rng: Generator, count: int) -> list[Generator]:
    """Generators that are decided by the state of ``rng``, which ``rng.spawn`` ignores."""
    return [np.random.default_rng(seed) for seed in rng.integers(2**63, size=(count, 2))]
