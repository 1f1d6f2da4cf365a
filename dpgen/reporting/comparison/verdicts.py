"""Which differences between algorithms are real."""

import itertools
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np

from dpgen.arrays import Floats
from dpgen.reporting.comparison import statistics
from dpgen.reporting.comparison.matrix import AlgorithmRuns, ScoreMatrix
from dpgen.reporting.comparison.statistics import DIGITS, LEVEL, Friedman, block_sums, fewest_units, holm

MOST_SEEDS = 1000
"""A difference that would take more is as good as none."""

Finding = Literal["better", "never worse", "unfinished", "depends", "too few", "far too few", "alike"]
"""With far too few seeds, the number needed cannot be estimated, and one to try is given."""


@dataclass(frozen=True)
class Pair:
    """``first`` ranks higher."""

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
    """Paired tests over scenarios; or, where those are too few for any test to pass, over seeds."""

    def __init__(self, matrix: ScoreMatrix, order: list[int]) -> None:
        self.matrix = matrix
        self._columns = list(itertools.combinations(order, 2))
        self.fewest = fewest_units(len(self._columns))
        self.over_scenarios = len(matrix.scenarios) >= self.fewest
        self.unit = "scenario" if self.over_scenarios else matrix.block_noun
        self._weighted = matrix.weights(np.arange(len(matrix.datasets)))[:, None] * matrix.merits
        sums = block_sums(self._weighted, matrix.scenario_of if self.over_scenarios else matrix.block_of)
        self.units: Floats = sums * len(sums)
        """(units, algorithms), whose mean is the leaderboard's."""

    @cached_property
    def friedman(self) -> Friedman | None:
        if self.units.shape[1] < 3 or len(self.units) < 2:
            return None
        test, by_seed = Friedman.of(self.units), block_sums(self._weighted, self.matrix.block_of)
        # As for pairs, what scenarios show must hold from seed to seed too.
        steady = not self.over_scenarios or (len(by_seed) > 1 and Friedman.of(by_seed).p < LEVEL)
        return replace(test, steady=steady)

    @cached_property
    def pairs(self) -> list[Pair]:
        if not self._columns:
            return []
        matrix, (first, second) = self.matrix, np.transpose(self._columns)
        differences = (self.units[:, first] - self.units[:, second]).round(DIGITS).T
        p, leaning = np.transpose([statistics.signed_rank(row) for row in differences])
        mean = matrix.estimate(matrix.merits[:, first] - matrix.merits[:, second])
        # Scenarios that share their seeds share their luck, so a lead must also hold from seed to seed.
        p_holm, steady, margins = holm(p), holm(mean.p) < LEVEL, mean.margin
        pairs = []
        for i, row in enumerate(differences):
            ranked = p_holm[i] < LEVEL and leaning[i] > 0
            finding, needed = self._finding(ranked, steady[i], mean.mean[i], mean.error[i])
            record = int((row > 0).sum()), int((row == 0).sum()), int((row < 0).sum())
            algorithms = matrix.algorithms[first[i]], matrix.algorithms[second[i]]
            if finding == "depends" and not record[2]:  # ties left too few scenarios for the test to pass
                finding = "never worse"
            if matrix.metric.worst is None and matrix.unfinished(algorithms[0]) != matrix.unfinished(algorithms[1]):
                finding, needed = "unfinished", None
            pairs.append(Pair(*algorithms, mean.mean[i], margins[i], record, p[i], p_holm[i], finding, needed))
        return pairs

    def _finding(self, ranked: bool, steady: bool, difference: float, error: float) -> tuple[Finding, int | None]:
        blocks, first_try = self.matrix.blocks, max(self.fewest, 10)
        if steady and ranked:
            return "better", None
        if steady and self.over_scenarios:
            return "depends", None
        if blocks == 1:
            return "far too few", first_try
        effect = abs(difference) / max(error * blocks**0.5, 10.0**-DIGITS)
        needed = statistics.units_needed(max(effect, 1e-6), len(self._columns))
        if needed > MOST_SEEDS:
            return ("far too few", first_try) if blocks < first_try else ("alike", None)
        return "too few", max(needed, blocks + 1 + blocks // 4, 0 if self.over_scenarios else self.fewest)
