"""The algorithms in order, with all the numbers that the tables and charts draw on."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from statistics import median
from typing import Any

import numpy as np

from dpgen.arrays import Floats
from dpgen.evaluation.records import Run
from dpgen.evaluation.versions import outdated
from dpgen.reporting.comparison.matrix import AlgorithmRuns, ScoreMatrix
from dpgen.reporting.comparison.metrics import metric_named
from dpgen.reporting.comparison.selection import comparable, usual_setup
from dpgen.reporting.comparison.statistics import DIGITS, block_sums
from dpgen.reporting.comparison.verdicts import Verdicts

UNFINISHED = ("failed", "timeout", "skipped", "missing")


@dataclass(frozen=True)
class Times:
    """Times that can be compared: on the same datasets, machine and number of threads."""

    machine: str | None
    threads: int | None
    datasets: int
    seconds: dict[AlgorithmRuns, float]
    """Medians, in which a run that did not finish is the slowest. There is none where half did not."""

    @classmethod
    def of(cls, matrix: ScoreMatrix) -> "Times":
        setup = usual_setup(matrix.runs)

        def seconds(runs: list[Run]) -> float | None:
            usable = [run for run in runs if not run.ok or (run.fit.machine, run.fit.threads) == setup]
            times = [run.fit.seconds if run.ok else math.inf for run in usable]
            return median(known) if (known := [time for time in times if time is not None]) else None

        table = np.array(
            [[seconds(dataset.cells.get(each, [])) for each in matrix.algorithms] for dataset in matrix.datasets],
            dtype=float,
        ).reshape(matrix.scores.shape)
        timed = np.isfinite(table).any(axis=0)
        table = table[~np.isnan(table[:, timed]).any(axis=1)]
        medians = {matrix.algorithms[i]: float(np.median(table[:, i])) for i in np.flatnonzero(timed) if len(table)}
        return cls(*setup, len(table), {each: value for each, value in medians.items() if value < math.inf})


class Ranking:
    def __init__(self, runs: Iterable[Run], metric: str) -> None:
        self.metric = metric_named(metric)
        chosen, self.left_out = comparable(runs, self.metric)
        self.outdated = outdated(chosen)
        self.matrix = matrix = ScoreMatrix(chosen, self.metric)
        # Between equal means, the one that left fewer runs unfinished is ahead. A cost has no worst value to
        # charge for such a run, so there their number comes first.
        means = matrix.estimate(matrix.merits).mean.round(DIGITS).tolist()
        places = [(-mean, matrix.unfinished(each)) for mean, each in zip(means, matrix.algorithms, strict=True)]
        self._places = [place[::-1] for place in places] if self.metric.worst is None else places
        self.order = sorted(range(len(matrix.algorithms)), key=self._places.__getitem__)
        """Columns of the matrix, the best first."""

    @property
    def ranked(self) -> list[tuple[int, AlgorithmRuns]]:
        return [(column, self.matrix.algorithms[column]) for column in self.order]

    @cached_property
    def verdicts(self) -> Verdicts:
        return Verdicts(self.matrix, self.order)

    @cached_property
    def times(self) -> Times:
        return Times.of(self.matrix)

    def by_scenario(self, values: Floats) -> Floats:
        """Each scenario's mean of each column."""
        return block_sums(values, self.matrix.scenario_of) / np.bincount(self.matrix.scenario_of)[:, None]

    def found_one_cluster(self, algorithm: AlgorithmRuns) -> int:
        """The one-cluster datasets on which every run of it found one cluster."""
        cells = (dataset.cells.get(algorithm) for dataset in self.matrix.one_cluster)
        return sum(all(run.scores["k_found"] == 1 for run in cell) for cell in cells if cell)

    @cached_property
    def records(self) -> list[dict[str, Any]]:
        """The leaderboard as JSON values, the best first."""
        matrix = self.matrix
        score = matrix.estimate(matrix.scores)
        low, high = matrix.interval(score)
        gap = matrix.estimate(matrix.optimal - matrix.scores).mean
        return [
            {
                "rank": 1 + sum(place < self._places[column] for place in self._places) if matrix.datasets else None,
                "name": algorithm.name,
                "algorithm": algorithm.record.name,
                "parameters": dict(algorithm.record.parameters),
                **algorithm.marks,
                "outdated": algorithm.record.identity in self.outdated,
                "metric": self.metric.name,
                "mean": _defined(score.mean[column]),
                "low": _defined(low[column]),
                "high": _defined(high[column]),
                "gap": _defined(gap[column]),
                "seconds": self.times.seconds.get(algorithm),
                "scenarios": len(matrix.scenarios),
                "datasets": len(matrix.datasets),
                **{status: matrix.outcomes[algorithm][status] for status in ("ok", *UNFINISHED)},
                "one_cluster_datasets": len(matrix.one_cluster),
                "one_cluster_found": self.found_one_cluster(algorithm),
            }
            for column, algorithm in self.ranked
        ]


def _defined(value: float) -> float | None:
    return None if math.isnan(value) else float(value)
