"""One draw from a Dirichlet process, and the predictive law, which is also the base of its posterior."""

import bisect
import copy
import math
import operator
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from dpgen.arrays import Floats, Ints
from dpgen.checks import number, whole
from dpgen.errors import SpecError
from dpgen.machine import require_memory
from dpgen.model.bases import Base
from dpgen.model.components import Components
from dpgen.model.priors.dp import DP
from dpgen.model.sticks import Ruler, break_sticks
from dpgen.model.urn import Seed, generator

MAX_NUMBERS = 10**8
"""That a measure may hold: two for each stick, and those of its atom."""


@dataclass(frozen=True, eq=False)
class Predictive:
    """A law of locations: one of ``values`` with its probability, or else a new one from ``base``.

    It knows nothing of the spread of the clusters at those values, so it is no base for a dataset.
    """

    base: Base
    new_probability: float
    values: Floats  # (K, dim), distinct and sorted
    probabilities: Floats  # (K,)

    @classmethod
    def of(cls, base: "Base | Predictive", dim: int) -> "Predictive":
        return base if isinstance(base, Predictive) else cls(base, 1.0, np.empty((0, dim)), np.empty(0))

    @property
    def dim(self) -> int:
        return self.values.shape[1]

    def updated(self, alpha: float, thetas: Floats) -> "Predictive":
        """(alpha * this law + a unit mass at each of the n thetas) / (alpha + n)."""
        values = np.concatenate([self.values, thetas])
        masses = np.concatenate([alpha * self.probabilities, np.ones(len(thetas))])
        order = np.lexsort(values.T[::-1])
        values, first = values[order], np.ones(len(values), dtype=bool)
        first[1:] = (values[1:] != values[:-1]).any(axis=1)
        total = alpha + len(thetas)
        merged = np.bincount(np.cumsum(first) - 1, masses[order])
        return Predictive(self.base, alpha / total * self.new_probability, values[first], merged / total)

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


class RandomMeasure:
    """G = sum of weights[k] * delta(atoms[k]). It has no last stick, and breaks only those that are needed.

    Its seed decides every stick and atom, so what is asked of G changes how much of it shows, never G.
    """

    def __init__(self, prior: DP, base: Base | Predictive, dim: int, rng: Generator) -> None:
        self._alpha, self._base, self.dim = prior.alpha, base, dim
        stick_rng, self._atom_rng, self._place_rng = independent(rng, 3)
        self._batches = break_sticks(prior, stick_rng)
        # Sticks and atoms are drawn ahead in batches, and the first ``_broken`` of them show.
        self._log_weights, self._log_remainders = next(self._batches)
        self._atoms, self._broken = np.empty((0, dim)), 0
        each = dim if isinstance(base, Predictive) else self.clusters(0).numbers_each
        self._most = MAX_NUMBERS // (2 + each)

    @property
    def weights(self) -> Floats:
        """(K,) lengths of the sticks broken so far."""
        return np.exp(self._log_weights[: self._broken])

    @property
    def atoms(self) -> Floats:
        """(K, dim) their locations, read-only. Under a posterior, several sticks can have the same one."""
        if len(self._atoms) < self._broken:
            count = max(self._broken, min(2 * len(self._atoms), self._most))
            if isinstance(self._base, Predictive):
                self._atoms = self._base.sample(count, copy.deepcopy(self._atom_rng))
            else:
                self._atoms = self.clusters(count).means
            self._atoms.flags.writeable = False
        return self._atoms[: self._broken]

    @property
    def remainder(self) -> float:
        """The length of stick that is still unbroken."""
        return math.exp(self._log_remainders[self._broken - 1]) if self._broken else 1.0

    def clusters(self, count: int) -> Components:
        """The first ``count`` atoms with their spreads."""
        if isinstance(self._base, Predictive):
            raise SpecError("a posterior is a law of locations alone, so its atoms have no spread to draw points from")
        # From the same state a larger count extends a smaller one, so no atom ever moves.
        return self._base.draw(copy.deepcopy(self._atom_rng), count, self.dim)

    def pick(self, n: int) -> tuple[Floats, Ints]:
        """n uniform places on the stick, and the index of the piece that covers each."""
        n = whole("n", n, low=0)
        require_memory(n, self.dim + 2, "draw fewer at a time")
        places = self._place_rng.random(n)
        if not n:
            return places, np.empty(0, dtype=np.int32)
        self._break_below(math.log1p(-places.max()), "lower alpha, n or dim")
        return places, Ruler(-np.expm1(self._log_remainders[: self._broken]), n).find(places)

    def sample(self, n: int = 1) -> Floats:
        """(n, dim) independent draws from G: atoms, with ties."""
        _, sticks = self.pick(n)
        return self.atoms.take(sticks, axis=0)

    def mass(self, region: Callable[[Floats], ArrayLike], tolerance: float = 1e-9) -> float:
        """G(B), where ``region`` takes atoms (K, dim) and says which are in B.

        Sticks are broken until less than ``tolerance`` remains, so the answer is low by at most that.
        """
        if not callable(region):
            raise SpecError(f"region must be a function, such as lambda atoms: atoms[:, 0] < 0, got {region!r}")
        self._break_below(math.log(number("tolerance", tolerance, high=1)), "raise the tolerance or lower alpha")
        inside = np.asarray(region(self.atoms))
        if inside.dtype != bool or inside.shape not in ((self._broken,), (self._broken, 1)):
            raise SpecError(
                f"region must return True or False for each of the {self._broken:,} atoms, "
                f"got {inside.dtype} of shape {inside.shape}"
            )
        return min(float(self.weights[inside.ravel()].sum()), 1.0)

    def _break_below(self, log_remainder: float, advice: str) -> None:
        """Break sticks until less than this remains."""
        # Each stick takes 1 / alpha off the log of the remainder, on average.
        if (expected := self._alpha * -log_remainder) > self._most:
            raise SpecError(
                f"this would break about {expected:.3g} sticks, and a measure holds {self._most:,} at this dim "
                f"and base; {advice}"
            )
        batches = [(self._log_weights, self._log_remainders)]
        while batches[-1][1][-1] >= log_remainder:
            batches.append(next(self._batches))
        if len(batches) > 1:
            self._log_weights, self._log_remainders = map(np.concatenate, zip(*batches, strict=True))
        needed = bisect.bisect_right(self._log_remainders, -log_remainder, key=operator.neg) + 1
        self._broken = max(self._broken, needed)

    def __repr__(self) -> str:
        return f"RandomMeasure(sticks={self._broken}, remainder={self.remainder:.3g})"
