from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.random import Generator

from dpgen.arrays import Floats, Ints
from dpgen.checks import number, set_fields, whole
from dpgen.model.priors.concentration import alpha_range
from dpgen.model.priors.dp import DP
from dpgen.model.seating import Seating, seat


@dataclass(frozen=True)
class HDP:
    """Groups that share clusters in different proportions (Teh, Jordan, Beal and Blei, 2006).

    The shared weights are GEM(gamma), and each group's are DP(alpha) around them: a larger alpha makes the
    groups more alike. Row i is in group i mod ``groups``.
    """

    name: ClassVar[str] = "hdp"
    alpha_range: ClassVar[tuple[float, float]] = (1e-6, 1e6)
    alpha: float = 2.0
    gamma: float = 5.0
    groups: int = 3

    def __post_init__(self) -> None:
        set_fields(
            self,
            alpha=number("alpha", self.alpha, *self.alpha_range),
            gamma=number("prior.gamma", self.gamma, *self.alpha_range),
            groups=whole("prior.groups", self.groups, high=1000),
        )

    def sticks(self, rng: Generator) -> Iterator[Floats]:
        return DP(self.gamma).sticks(rng)

    def expected_clusters(self, n: int) -> float:
        """The chance that an atom of weight w is used, integrated over the weights' intensity."""
        from scipy.special import betaln

        step = 0.05
        t = np.exp(np.arange(-50, 4.5, step))  # w = 1 - exp(-t / gamma), on a grid even in log t
        rows, extra = divmod(n, self.groups)
        log_unused = np.zeros(len(t))
        for size, count in ((rows, self.groups - extra), (rows + 1, extra)):
            if size and count:
                log_unused += count * (betaln(self.alpha, size) - betaln(self.alpha * np.exp(-t / self.gamma), size))
        return float(step * np.sum(t * np.exp(-t) * np.expm1(log_unused) / np.expm1(-t / self.gamma)))


class Franchise:
    """Each group seats its rows at tables; the tables, in the order that they open, are seated at clusters."""

    def __init__(self, prior: HDP, n: int, rng: Generator, most_clusters: int, outliers: float) -> None:
        count = min(prior.groups, n)
        *group_rngs, shared_rng, choice_rng = rng.spawn(prior.groups + 2)
        groups = [
            Seating(DP(prior.alpha), len(range(group, n, prior.groups)), group_rngs[group], 10**7 // count, outliers)
            for group in range(count)
        ]
        opened = np.concatenate([seats.first_rows * prior.groups + g for g, seats in enumerate(groups)])
        shared = Seating(prior, len(opened), shared_rng, most_clusters)
        clusters = np.empty(len(opened), dtype=np.int32)
        if len(opened):
            clusters[np.argsort(opened)] = shared.labels(0, choice_rng.random(len(opened)))
        tables = np.concatenate([seats.weights for seats in groups])
        unopened = max(0.0, prior.groups - tables.sum())  # goes to the clusters as the shared weights say
        self.weights = (np.bincount(clusters, tables) + unopened * shared.weights) / prior.groups

        # All the groups' sticks stand in one array, so that a block's labels take no loop over groups.
        # Each stick begins with a piece for the outliers, whose cluster is -1.
        sizes = np.array([len(seats.ends) for seats in groups])
        self._count, self._firsts = prior.groups, np.cumsum(sizes) - sizes
        self._ends = np.concatenate([seats.ends for seats in groups])
        self._clusters = np.insert(clusters, self._firsts - np.arange(count), -1)
        self._pieces = np.delete(np.arange(len(self._ends)), self._firsts)[np.argsort(opened)]
        self._opened = np.sort(opened)
        # Complex numbers sort by their real part first: here by group, and then by the place on its stick.
        inner_ends = self._ends.copy()
        inner_ends[self._firsts + sizes - 1] = 2
        self._keys = np.repeat(np.arange(count), sizes) + 1j * inner_ends
        # As in a Ruler, most places lie in a cell that is inside one piece.
        self._cells_each = 2 ** min(n // (16 * count), 2**20 // count, 256 * int(sizes.max())).bit_length()
        edges = np.arange(count)[:, None] + 1j * np.arange(self._cells_each + 2) / self._cells_each
        pieces = np.searchsorted(self._keys, edges, side="right").astype(np.int32)
        self._cells = np.where(pieces[:, :-1] == pieces[:, 1:], pieces[:, :-1], np.int32(-1)).ravel()

    def labels(self, start: int, uniforms: Floats) -> Ints:
        before, after = np.searchsorted(self._opened, [start, start + len(uniforms)])
        openers, new = self._opened[before:after] - start, self._pieces[before:after]
        last = self._firsts + np.bincount(self._opened[:before] % self._count, minlength=len(self._firsts))
        one_round = (start + np.arange(min(self._count, len(uniforms)))) % self._count
        rounds = -(-len(uniforms) // len(one_round))
        groups, open_lengths = np.tile(one_round, rounds), np.tile(self._ends[last[one_round]], (rounds, 1))
        if len(new):
            open_lengths.ravel()[openers] = self._ends[new]
            np.maximum.accumulate(open_lengths, out=open_lengths)
        groups, places = groups[: len(uniforms)], uniforms * open_lengths.ravel()[: len(uniforms)]
        pieces = self._cells.take(groups * (self._cells_each + 1) + (places * self._cells_each).astype(np.intp))
        unsure = np.flatnonzero(pieces < 0)
        pieces[unsure] = np.searchsorted(self._keys, groups[unsure] + 1j * places[unsure], side="right")
        pieces[openers] = new
        return self._clusters.take(pieces)


seat.register(HDP, Franchise)
alpha_range.register(HDP, lambda prior: prior.alpha_range)
