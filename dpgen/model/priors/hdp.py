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
        self._stride = prior.groups
        self._groups = [
            Seating(DP(prior.alpha), len(range(group, n, prior.groups)), group_rngs[group], 10**7 // count, outliers)
            for group in range(count)
        ]
        opened = np.concatenate([seats.first_rows * prior.groups + g for g, seats in enumerate(self._groups)])
        shared = Seating(prior, len(opened), shared_rng, most_clusters)
        clusters = np.empty(len(opened), dtype=np.int32)
        if len(opened):
            clusters[np.argsort(opened)] = shared.labels(0, choice_rng.random(len(opened)))
        cuts = np.cumsum([len(seats.weights) for seats in self._groups])[:-1]
        # An outlier's table is -1, which finds the -1 at the end.
        self._clusters = [np.append(part, np.int32(-1)) for part in np.split(clusters, cuts)]
        tables = np.concatenate([seats.weights for seats in self._groups])
        unopened = max(0.0, prior.groups - tables.sum())  # goes to the clusters as the shared weights say
        self.weights = (np.bincount(clusters, tables) + unopened * shared.weights) / prior.groups

    def labels(self, start: int, uniforms: Floats) -> Ints:
        labels = np.empty(len(uniforms), dtype=np.int32)
        for offset in range(min(self._stride, len(uniforms))):
            row, group = divmod(start + offset, self._stride)
            tables = self._groups[group].labels(row, uniforms[offset :: self._stride])
            labels[offset :: self._stride] = self._clusters[group].take(tables)
        return labels


seat.register(HDP, Franchise)
alpha_range.register(HDP, lambda prior: prior.alpha_range)
