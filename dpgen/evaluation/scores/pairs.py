"""Scores that count pairs of rows."""

import math
from dataclasses import dataclass

from dpgen.evaluation.scores import Score
from dpgen.evaluation.scores.contingency import Contingency


@dataclass(frozen=True)
class AdjustedRand(Score):
    """The adjusted Rand index (Hubert and Arabie, 1985)."""

    name = "ari"
    title = "ARI"
    reference = "sample"

    def of(self, table: Contingency) -> float:
        both, true, found = table.pairs
        if both == true == found:
            return 1.0
        every = math.comb(int(table.true_sizes.sum()), 2)
        return 2 * (both * every - true * found) / ((true + found) * every - 2 * true * found)


@dataclass(frozen=True)
class PairPrecision(Score):
    """Of the pairs of rows put together, the share that belong together."""

    name = "pair_precision"
    title = "pair precision"

    def of(self, table: Contingency) -> float | None:
        both, _, found = table.pairs
        return both / found if found else None


@dataclass(frozen=True)
class PairRecall(Score):
    """Of the pairs of rows that belong together, the share put together."""

    name = "pair_recall"
    title = "pair recall"

    def of(self, table: Contingency) -> float | None:
        both, true, _ = table.pairs
        return both / true if true else None
