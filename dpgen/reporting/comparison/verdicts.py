"""Which differences between algorithms are real."""

import itertools
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np

from dpgen.arrays import Floats
from dpgen.reporting.comparison import statistics
from dpgen.reporting.comparison.matrix import AlgorithmRuns, ScoreMatrix
from dpgen.reporting.comparison.statistics import DIGITS, LEVEL, Friedman, fewest_units, group_sums, holm

MOST_SEEDS = 1000
"""A difference that would take more is as good as none."""

Finding = Literal["better", "never worse", "unfinished", "depends", "too few", "one seed", "alike"]


@dataclass(frozen=True)
class Pair:
    """``first`` has the better mean."""

    first: AlgorithmRuns
    second: AlgorithmRuns
    difference: float
    margin: float
    record: tuple[int, int, int]
    """Units won, tied and lost."""
    p: float
    p_holm: float
    finding: Finding
    seeds_needed: int | None


class Verdicts:
    """Paired tests over scenarios; or, where those are too few for any test to pass, over seeds.

    ``pairs`` are columns of the matrix, the better first. Holm's correction is over these alone.
    """

    def __init__(self, matrix: ScoreMatrix, pairs: list[tuple[int, int]]) -> None:
        self.matrix, self._columns = matrix, pairs
        self.fewest = fewest_units(len(pairs))
        self.over_scenarios = len(matrix.scenarios) >= self.fewest
        self.unit = "scenario" if self.over_scenarios else matrix.block_noun
        self._weighted = matrix.weights(np.arange(len(matrix.datasets)))[:, None] * matrix.merits
        sums = group_sums(self._weighted, matrix.scenario_of if self.over_scenarios else matrix.block_of)
        self.units: Floats = sums * len(sums)
        """(units, algorithms), whose mean is the leaderboard's."""
        self._friedman: dict[tuple[int, ...], Friedman] = {}

    def friedman(self, columns: list[int]) -> Friedman | None:
        if len(columns) < 3 or len(self.units) < 2:
            return None
        if tuple(columns) not in self._friedman:
            by_seed = group_sums(self._weighted[:, columns], self.matrix.block_of)
            # As for pairs, what scenarios show must hold from seed to seed too.
            steady = not self.over_scenarios or (len(by_seed) > 1 and Friedman.of(by_seed).p < LEVEL)
            self._friedman[tuple(columns)] = replace(Friedman.of(self.units[:, columns]), steady=steady)
        return self._friedman[tuple(columns)]

    @cached_property
    def pairs(self) -> list[Pair]:
        if not self._columns:
            return []
        matrix, (first, second) = self.matrix, np.transpose(self._columns)
        differences = (self.units[:, first] - self.units[:, second]).round(DIGITS).T
        p, leaning = np.transpose([statistics.signed_rank(row) for row in differences])
        mean = matrix.estimate(matrix.merits[:, first] - matrix.merits[:, second])
        # Scenarios that share their seeds are not independent, so a lead must also hold from seed to seed.
        p_holm, steady, margins = holm(p), (holm(mean.p) < LEVEL) & (mean.mean > 0), mean.margin
        pairs = []
        for i, row in enumerate(differences):
            ranked = p_holm[i] < LEVEL and leaning[i] > 0
            finding, needed = self._finding(ranked, steady[i], mean.mean[i], mean.error[i])
            record = int((row > 0).sum()), int((row == 0).sum()), int((row < 0).sum())
            both = matrix.algorithms[first[i]], matrix.algorithms[second[i]]
            if finding == "depends" and not record[2]:  # ties left too few scenarios for the test to pass
                finding = "never worse"
            if matrix.metric.worst is None and matrix.unfinished(both[0]) != matrix.unfinished(both[1]):
                finding, needed = "unfinished", None
            pairs.append(Pair(*both, mean.mean[i], margins[i], record, p[i], p_holm[i], finding, needed))
        return pairs

    def _finding(self, ranked: bool, steady: bool, difference: float, error: float) -> tuple[Finding, int | None]:
        blocks = self.matrix.blocks
        if steady and ranked:
            return "better", None
        if steady and self.over_scenarios:
            return "depends", None
        if blocks == 1:
            return "one seed", max(self.fewest, 10)
        effect = abs(difference) / max(error * blocks**0.5, 10.0**-DIGITS)
        needed = statistics.units_needed(max(effect, 1e-6), len(self._columns))
        if needed > MOST_SEEDS:
            return "alike", None
        return "too few", max(needed, blocks + 1 + blocks // 4, 0 if self.over_scenarios else self.fewest)


def pairs_to_test(order: list[int], groups: list[list[int]], focus: int | None) -> list[tuple[int, int]]:
    """The focus with each other ranked algorithm; or, without one, every pair within a group. ``order`` is by mean."""
    if focus is None:
        return [pair for group in groups for pair in itertools.combinations(group, 2)]
    ranked = [column for column in order if any(column in group for group in groups)]
    return [pair for pair in itertools.combinations(ranked, 2) if focus in pair]
