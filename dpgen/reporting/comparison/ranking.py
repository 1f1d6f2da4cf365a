"""The algorithms in order, with all the numbers that the tables and charts draw on."""

import math
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from typing import Any

import numpy as np

from dpgen.checks import one_of
from dpgen.errors import SpecError
from dpgen.evaluation.records import Run
from dpgen.evaluation.versions import outdated
from dpgen.reporting.comparison.matrix import AlgorithmRuns, ScoreMatrix, arrange
from dpgen.reporting.comparison.metrics import Metric, metric_named
from dpgen.reporting.comparison.selection import comparable, shared
from dpgen.reporting.comparison.settings import sort_key
from dpgen.reporting.comparison.statistics import DIGITS
from dpgen.reporting.comparison.times import Times
from dpgen.reporting.comparison.verdicts import Verdicts, pairs_to_test

UNFINISHED = ("failed", "timeout", "skipped")
NOT_RANKED = -1
"""The column of a focus that the metric does not rank. No pair is then tested."""


class Ranking:
    """Of runs that are known to be comparable. ``left_out`` says which others were not."""

    def __init__(self, runs: list[Run], metric: Metric, left_out: Iterable[str] = ()) -> None:
        self.comparable, self.metric, self.left_out = runs, metric, list(left_out)
        self.matrix = matrix = ScoreMatrix(shared(self.comparable), self.metric)
        self._places = _places(matrix)
        self._by_place = sorted(range(len(matrix.algorithms)), key=self._places.__getitem__)
        self.groups = _groups(matrix, self._by_place)
        """Columns of the matrix that are ranked together, the best first, under what sets them apart."""
        ranked = [column for group in self.groups.values() for column in group]
        self.unranked = [column for column in self._by_place if column not in ranked]
        self.order = ranked + self.unranked
        self.focus: int | None = None

    @classmethod
    def of(cls, runs: Iterable[Run], metric: str, focus: str | None = None) -> "Ranking":
        """``focus`` is the name or the identity of the one algorithm that the others are tested against."""
        chosen, left_out = comparable(runs, metric_named(metric))
        ranking = cls(chosen, metric_named(metric), left_out)
        ranking.focus = None if focus is None else ranking._column_of(str(focus))
        return ranking

    @cached_property
    def outdated(self) -> set[str]:
        return outdated(self.comparable)

    def _column_of(self, focus: str) -> int:
        algorithms = self.matrix.algorithms
        named = [column for column, each in enumerate(algorithms) if each.record.name == focus]
        exact = [column for column, each in enumerate(algorithms) if focus in (each.name, each.label, each.identity)]
        # Beside tuned baselines, it is the tuned version that a study is about.
        found = [column for column in named if algorithms[column].record.search] or exact or named
        if len(found) > 1:
            raise SpecError(f"focus={focus} could mean: {'; '.join(algorithms[column].name for column in found)}")
        if not found:
            one_of("focus", focus, [each.name for each in algorithms])
        return found[0]

    @property
    def ranked(self) -> list[tuple[int, AlgorithmRuns]]:
        return [(column, self.matrix.algorithms[column]) for column in self.order]

    @property
    def tuned(self) -> list[tuple[int, AlgorithmRuns]]:
        return [(column, algorithm) for column, algorithm in self.ranked if algorithm.record.search]

    @property
    def subjects(self) -> list[int]:
        """The columns that findings are about: the focus, or else the best of each group."""
        return [group[0] for group in self.groups.values()] if self.focus is None else [self.focus]

    def rank(self, column: int) -> int | None:
        """Within its group."""
        group = next((group for group in self.groups.values() if column in group), None)
        if group is None or not self.matrix.datasets:
            return None
        return 1 + sum(self._places[other] < self._places[column] for other in group)

    @cached_property
    def verdicts(self) -> Verdicts:
        return Verdicts(self.matrix, pairs_to_test(self._by_place, list(self.groups.values()), self.focus))

    @cached_property
    def times(self) -> Times:
        return Times.of(self.matrix.runs)

    @cached_property
    def missing(self) -> dict[AlgorithmRuns, int]:
        """For every algorithm, ranked or not, the datasets that others were run on and it was not."""
        algorithms, datasets = arrange(self.comparable)
        return {algorithm: sum(algorithm not in dataset.cells for dataset in datasets) for algorithm in algorithms}

    def by(self, metric: str) -> "Ranking":
        return self if metric == self.metric.name else self._with_same_focus(Ranking.of(self.matrix.runs, metric))

    def part(self, runs: list[Run]) -> "Ranking":
        return self._with_same_focus(Ranking(runs, self.metric))

    def _with_same_focus(self, part: "Ranking") -> "Ranking":
        if self.focus is not None:
            columns = {algorithm.identity: column for column, algorithm in enumerate(part.matrix.algorithms)}
            part.focus = columns.get(self.matrix.algorithms[self.focus].identity, NOT_RANKED)
        return part

    @cached_property
    def tracks(self) -> dict[str, "Ranking"]:
        runs = defaultdict(list)
        for run in self.matrix.runs:
            if run.track:
                runs[run.track].append(run)
        return {track: self.part(runs[track]) for track in sorted(runs)} if len(runs) > 1 else {}

    @cached_property
    def scenario_order(self) -> list[int]:
        keys = [[each.get("track"), each.get("scenario"), *each.values()] for each in self.matrix.scenarios]
        return sorted(range(len(keys)), key=lambda i: list(map(sort_key, keys[i])))

    @cached_property
    def scenarios(self) -> dict[str, "Ranking"]:
        matrix = self.matrix
        runs: dict[int, list[Run]] = defaultdict(list)
        for scenario, dataset in zip(matrix.scenario_of, matrix.datasets, strict=True):
            runs[scenario] += dataset.runs
        return {matrix.scenario_names[i]: self.part(runs[i]) for i in self.scenario_order}

    def found_one_cluster(self, algorithm: AlgorithmRuns) -> int:
        """The one-cluster datasets on which every run of it found one cluster."""
        cells = (dataset.cells[algorithm] for dataset in self.matrix.one_cluster)
        return sum(all(run.scores["k_found"] == 1 for run in cell) for cell in cells)

    @cached_property
    def summaries(self) -> dict[str, dict[str, Any]]:
        """Each algorithm's mean and its spread, by its identity, the best first."""
        matrix = self.matrix
        score = matrix.estimate(matrix.scores)
        low, high = matrix.interval(score)
        summaries = {}
        for column, algorithm in self.ranked:
            spread = matrix.deviation(algorithm) if matrix.datasets else np.nan
            values = {"mean": score.mean[column], "sd": spread, "low": low[column], "high": high[column]}
            bound = bool(matrix.lower_bounds[:, column].any())
            if bound:  # nothing is known of how far above it the true mean lies
                values |= dict.fromkeys(["sd", "low", "high"], np.nan)
            known = {key: None if matrix.unknown[column] else defined(value) for key, value in values.items()}
            summaries[algorithm.identity] = {"rank": self.rank(column), **known, "lower_bound": bound}
        return summaries

    @cached_property
    def records(self) -> list[dict[str, Any]]:
        """The leaderboard as JSON values, the best first."""
        matrix = self.matrix
        gap = matrix.estimate(matrix.optimal - matrix.scores).mean
        seconds = {key: time.seconds for key, time in self.times.medians.items() if not time.lower_bound}
        missing = {algorithm.identity: count for algorithm, count in self.missing.items()}
        return [
            {
                "rank": self.rank(column),
                "name": algorithm.name,
                "algorithm": algorithm.record.name,
                "parameters": dict(algorithm.record.parameters),
                **algorithm.marks,
                "trials": algorithm.trials,
                "outdated": algorithm.identity in self.outdated,
                "metric": self.metric.name,
                **self.summaries[algorithm.identity],
                "gap": defined(gap[column]),
                "seconds": seconds.get(algorithm.identity),
                "scenarios": len(matrix.scenarios),
                "datasets": len(matrix.datasets),
                **{status: matrix.outcomes[algorithm][status] for status in ("ok", *UNFINISHED)},
                "missing": missing[algorithm.identity],
                "one_cluster_datasets": len(matrix.one_cluster),
                "one_cluster_found": self.found_one_cluster(algorithm),
            }
            for column, algorithm in self.ranked
        ]


def _places(matrix: ScoreMatrix) -> list[tuple[float, ...]]:
    """Keys that sort the best first. Between equal means, the one that left fewer runs unfinished is ahead."""
    means = np.nan_to_num(matrix.estimate(matrix.merits).mean).round(DIGITS).tolist()
    unfinished = list(map(matrix.unfinished, matrix.algorithms))
    if matrix.metric.worst is None:  # there is no worst value to charge for such a run, so their number comes first
        return [(count, -mean) for mean, count in zip(means, unfinished, strict=True)]
    # Finishing nothing counts as 0, which must not beat a mean just below 0.
    idle = [not matrix.outcomes[algorithm]["ok"] for algorithm in matrix.algorithms]
    return list(zip(idle, [-mean for mean in means], unfinished, strict=True))


def _groups(matrix: ScoreMatrix, order: list[int]) -> dict[str, list[int]]:
    """An algorithm whose own answer is the truth of a twin is in none. A suite's tracks set apart those given K."""
    fair = [column for column in order if not matrix.algorithms[column].marks["at_home"]]
    given = [column for column in fair if matrix.algorithms[column].record.given_k]
    if 0 < len(given) < len(fair) and any(run.track for run in matrix.runs):
        return {"find K": [column for column in fair if column not in given], "are given K": given}
    return {"": fair} if fair else {}


def defined(value: float) -> float | None:
    return None if math.isnan(value) else float(value)
