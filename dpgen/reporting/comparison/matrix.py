"""Runs laid out as datasets by algorithms, with a value in every cell."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean

import numpy as np

from dpgen.arrays import Floats, Ints
from dpgen.errors import SpecError
from dpgen.evaluation.records import MARKS, AlgorithmRecord, Run
from dpgen.generation.origin import DatasetRecord
from dpgen.generation.spec import essentials
from dpgen.reporting.comparison.metrics import Metric
from dpgen.reporting.comparison.settings import (
    Settings,
    algorithm_names,
    as_json,
    dataset_name,
    scenario_names,
    settings_of,
)
from dpgen.reporting.comparison.statistics import Estimate

MOST_ALGORITHMS = 100


@dataclass(frozen=True, eq=False)
class AlgorithmRuns:
    """An algorithm with one choice of settings, and its runs."""

    name: str
    runs: list[Run]

    @property
    def record(self) -> AlgorithmRecord:
        return self.runs[0].algorithm

    @property
    def identity(self) -> str:
        return self.record.identity

    @cached_property
    def trials(self) -> int:
        """Its tuning budget; 0 if it was not tuned, or had nothing to tune."""
        searched = any(run.tuning and run.tuning.space for run in self.runs)
        return self.record.search.trials if self.record.search and searched else 0

    @cached_property
    def marks(self) -> dict[str, bool]:
        return {"given_k": self.record.given_k, "at_home": any(run.at_home for run in self.runs)}

    @cached_property
    def label(self) -> str:
        return self.name + "".join(MARKS[mark][0] for mark, has in self.marks.items() if has)


@dataclass(frozen=True, eq=False)
class DatasetRuns:
    """A dataset, and each algorithm's runs on it: one, or one for each of the algorithm's seeds."""

    name: str
    cells: dict[AlgorithmRuns, list[Run]]

    @cached_property
    def runs(self) -> list[Run]:
        return [run for cell in self.cells.values() for run in cell]

    @property
    def record(self) -> DatasetRecord:
        return self.runs[0].dataset

    @cached_property
    def settings(self) -> Settings:
        return settings_of(self.runs[0])

    @property
    def k_true(self) -> int:
        return self.record.k_true or 0

    def finished(self, algorithm: AlgorithmRuns) -> list[Run]:
        return [run for run in self.cells[algorithm] if run.ok]


def arrange(runs: Iterable[Run]) -> tuple[list[AlgorithmRuns], list[DatasetRuns]]:
    grouped: dict[str, list[Run]] = defaultdict(list)
    for run in runs:
        grouped[run.algorithm.identity].append(run)
    if len(grouped) > MOST_ALGORITHMS:
        raise SpecError(
            f"at most {MOST_ALGORITHMS} algorithms can be compared, and with their parameters these are "
            f"{len(grouped):,}; choose some with a filter on algorithm or algorithm.FIELD"
        )
    groups = sorted(
        grouped.values(), key=lambda group: (group[0].algorithm.name, as_json(group[0].algorithm.parameters))
    )
    algorithms = list(map(AlgorithmRuns, algorithm_names([group[0].algorithm for group in groups]), groups))
    cells: dict[str, dict[AlgorithmRuns, list[Run]]] = defaultdict(dict)
    for algorithm in algorithms:
        for run in algorithm.runs:
            cells[dataset_name(run.dataset)].setdefault(algorithm, []).append(run)
    return algorithms, [DatasetRuns(name, cells[name]) for name in sorted(cells)]


class ScoreMatrix:
    """Every algorithm has a run on every dataset. ``datasets`` are ranked on, and ``one_cluster`` counted apart."""

    def __init__(self, runs: Iterable[Run], metric: Metric) -> None:
        self.metric = metric
        self.algorithms, self.every_dataset = arrange(runs)
        self.one_cluster = [dataset for dataset in self.every_dataset if dataset.k_true == 1]
        self.datasets = [each for each in self.every_dataset if each.k_true > 1 and metric.applies(each.runs)]
        if not self.datasets and not self.one_cluster:
            raise SpecError(f"metric={metric.name} is defined on none of these datasets")
        self.runs = [run for dataset in self.datasets for run in dataset.runs]

        scenarios = [{k: v for k, v in dataset.settings.items() if k != "seed"} for dataset in self.datasets]
        self.scenario_of = _numbered(as_json(essentials(scenario)) for scenario in scenarios)
        self.scenarios = [scenarios[i] for i in np.unique(self.scenario_of, return_index=True)[1]]
        self.scenario_names = scenario_names(self.scenarios)
        self.track_of = _numbered(dataset.runs[0].track for dataset in self.datasets)
        # One seed gives related data in every scenario: at a larger n, say, the very same clusters.
        self.block_of = _numbered(dataset.settings.get("seed", dataset.name) for dataset in self.datasets)
        self.blocks = len(set(self.block_of))
        self.block_noun = "seed" if any("seed" in dataset.settings for dataset in self.datasets) else "dataset"

    def counted_as(self, algorithm: AlgorithmRuns) -> list[list[float]]:
        """For each dataset, the values of the algorithm's runs. They never depend on the other algorithms."""
        cells = [list(map(self.metric.at_least, dataset.cells[algorithm])) for dataset in self.datasets]
        worst = self.metric.worst
        if worst is None:
            worst = max((value for cell in cells for value in cell if value is not None), default=0)
        return [[worst if value is None else value for value in cell] for cell in cells]

    @cached_property
    def scores(self) -> Floats:
        """(datasets, algorithms). Repeats on one dataset are averaged."""
        return np.array([list(map(fmean, self.counted_as(algorithm))) for algorithm in self.algorithms]).T

    @cached_property
    def lower_bounds(self) -> np.ndarray:
        """(datasets, algorithms): the true value is higher, since a run was stopped."""
        stopped = [
            [any(map(self.metric.is_cut_short, each.cells[a])) for each in self.datasets] for a in self.algorithms
        ]
        return np.array(stopped, dtype=bool).T

    @cached_property
    def unknown(self) -> np.ndarray:
        """(algorithms,): it has no value at all, of a metric that has no worst value to count in its place."""
        cells = ([run for dataset in self.datasets for run in dataset.cells[each]] for each in self.algorithms)
        lacking = [all(self.metric.at_least(run) is None for run in runs) for runs in cells]
        return np.array(lacking) & (self.metric.worst is None)

    @property
    def merits(self) -> Floats:
        """The scores, signed so that more is better."""
        return -self.scores if self.metric.lower_is_better else self.scores

    @cached_property
    def optimal(self) -> Floats:
        """(datasets, 1): the Bayes-optimal score, or NaN."""
        return np.array([self.metric.optimal(dataset.runs[0]) for dataset in self.datasets], dtype=float)[:, None]

    def weights(self, rows: Ints) -> Floats:
        """Among these datasets every track weighs the same, and within it every scenario, however many seeds it has."""
        _, first, index, seeds = np.unique(self.scenario_of[rows], True, True, True)
        _, track, scenarios = np.unique(self.track_of[rows][first], return_inverse=True, return_counts=True)
        return (1 / (len(scenarios) * scenarios[track] * seeds))[index]

    def estimate(self, values: Floats, among: np.ndarray | bool = True) -> Estimate:
        """The mean of each column, over the chosen datasets that have values."""
        rows = np.flatnonzero(among & ~np.isnan(values).any(axis=1))
        if not len(rows):
            unknown = np.full(values.shape[1], np.nan)
            return Estimate(unknown, unknown, 1)
        return Estimate.of(values[rows], self.weights(rows), self.block_of[rows], self.scenario_of[rows])

    def interval(self, estimate: Estimate) -> tuple[Floats, Floats]:
        """Of a mean score, cut at what the metric can reach."""
        lowest = np.where((self.scores < 0).any(axis=0), -1, 0)
        margin, highest = estimate.margin, 1 if self.metric.bounded else np.inf
        return np.maximum(estimate.mean - margin, lowest), np.minimum(estimate.mean + margin, highest)

    def deviation(self, algorithm: AlgorithmRuns) -> float:
        """The standard deviation of its runs' values, weighted as in the mean."""
        cells = self.counted_as(algorithm)
        values, repeats = np.concatenate(cells), np.array(list(map(len, cells)))
        weights = np.repeat(self.weights(np.arange(len(cells))) / repeats, repeats)
        return float(np.cov(values, aweights=weights)) ** 0.5 if len(values) > 1 else np.nan

    def unfinished(self, algorithm: AlgorithmRuns) -> int:
        return self.outcomes[algorithm].total() - self.outcomes[algorithm]["ok"]

    @cached_property
    def outcomes(self) -> dict[AlgorithmRuns, Counter[str]]:
        """Each algorithm's runs by status."""
        return {
            algorithm: Counter(run.fit.status for each in self.datasets for run in each.cells[algorithm])
            for algorithm in self.algorithms
        }


def _numbered(keys: Iterable[object]) -> Ints:
    numbers: dict[object, int] = {}
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys], dtype=int)
