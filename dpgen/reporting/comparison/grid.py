"""Runs laid out as datasets by algorithms, with a score in every cell."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePath
from statistics import fmean

import numpy as np

from dpgen.arrays import Floats, Ints
from dpgen.errors import SpecError
from dpgen.evaluation.results import MARKS
from dpgen.generation.spec import essentials
from dpgen.reporting.comparison.metrics import Metric, Run
from dpgen.reporting.comparison.settings import Settings, algorithm_names, identity, scenario_names, settings_of
from dpgen.reporting.comparison.statistics import Estimate

MOST_ENTRANTS = 100


@dataclass(frozen=True, eq=False)
class Entrant:
    """An algorithm with one choice of parameters."""

    name: str
    runs: list[Run]

    def has(self, mark: str) -> bool:
        return any(run.get(mark) for run in self.runs)

    @cached_property
    def label(self) -> str:
        return self.name + "".join(sign for mark, (sign, _) in MARKS.items() if self.has(mark))


@dataclass(frozen=True, eq=False)
class Case:
    """A dataset, and each entrant's runs on it: none, one, or one for each of the algorithm's seeds."""

    name: str
    cells: dict[Entrant, list[Run]]

    @cached_property
    def runs(self) -> list[Run]:
        return [run for cell in self.cells.values() for run in cell]

    @cached_property
    def settings(self) -> Settings:
        return settings_of(self.runs[0])

    @cached_property
    def scenario(self) -> Settings:
        return {key: value for key, value in self.settings.items() if key != "seed"}

    @property
    def k_true(self) -> int:
        return self.runs[0]["k_true"]

    def finished(self, entrant: Entrant) -> list[Run]:
        return [run for run in self.cells.get(entrant, []) if run["status"] == "ok"]


def arrange(runs: Iterable[Run]) -> tuple[list[Entrant], list[Case]]:
    """A dataset is known by its folder's name, wherever that folder is."""
    grouped: dict[tuple[str, str], list[Run]] = defaultdict(list)
    for run in runs:
        grouped[run["algorithm"], identity(run["parameters"])].append(run)
    if len(grouped) > MOST_ENTRANTS:
        raise SpecError(
            f"at most {MOST_ENTRANTS} algorithms can be compared, and with their parameters these are "
            f"{len(grouped):,}; choose some with algorithm=A,B or algorithm.FIELD=VALUE"
        )
    groups = [grouped[key] for key in sorted(grouped)]
    names = algorithm_names([(group[0]["algorithm"], group[0]["parameters"]) for group in groups])
    entrants = list(map(Entrant, names, groups))
    cells: dict[str, dict[Entrant, list[Run]]] = defaultdict(dict)
    for entrant in entrants:
        for run in entrant.runs:
            cells[PurePath(run["dataset"]).name].setdefault(entrant, []).append(run)
    return entrants, [Case(name, cells[name]) for name in sorted(cells)]


class Grid:
    """``cases`` are the datasets that are ranked on; the other lists hold those that are set apart."""

    def __init__(self, runs: Iterable[Run], metric: Metric) -> None:
        self.metric = metric
        runs = list(runs)
        # Labels that were only scored have no cost, and are not charged another's.
        unmeasured = [run for run in runs if metric.cost and run["status"] == "ok" and metric.of(run) is None]
        if unmeasured and len(unmeasured) == len(runs):
            raise SpecError(f"no run has a value of metric={metric.key}")
        self.unmeasured, set_apart = sorted({run["algorithm"] for run in unmeasured}), set(map(id, unmeasured))
        self.entrants, self.every_case = arrange(run for run in runs if id(run) not in set_apart)
        if not self.entrants:
            raise SpecError("there are no runs to compare")
        self.one_cluster = [case for case in self.every_case if case.k_true == 1]
        self.cases = [case for case in self.every_case if case.k_true > 1 and metric.applies(case.runs)]
        if not self.cases and not self.one_cluster:
            raise SpecError(f"metric={metric.key} is defined on none of these datasets")
        self.runs = [run for case in self.cases for run in case.runs]
        if metric.cost and self.runs and all(metric.of(run) is None for run in self.runs):
            raise SpecError(f"no run has a value of metric={metric.key}")
        self.machines = Counter(run["machine"] for run in self.runs if run.get("machine"))
        if metric.key == "seconds" and len(self.machines) > 1:
            first = min(self.machines)
            raise SpecError(f'times from different machines are not compared; choose one, as in machine="{first!r}"')

        self.scenario_of = _numbered(identity(essentials(case.scenario)) for case in self.cases)
        self.scenarios = [self.cases[i].scenario for i in np.unique(self.scenario_of, return_index=True)[1]]
        self.scenario_names = scenario_names(self.scenarios)
        # One seed gives related data in every scenario: at a larger n, say, the very same clusters.
        self.block_of = _numbered(case.settings.get("seed", case.name) for case in self.cases)
        self.blocks = len(set(self.block_of))
        self.block_noun = "seed" if any("seed" in case.settings for case in self.cases) else "dataset"

    @cached_property
    def worst(self) -> Floats:
        """For each dataset, what a run without a score counts as."""
        if self.metric.cost:
            limits = [run.get("timeout") or 0 for run in self.runs if self.metric.key == "seconds"]
            return np.full(len(self.cases), max([0, *limits, *(self.metric.of(run) or 0 for run in self.runs)]))
        return np.array([min(0, *(self.metric.of(run) or 0 for run in case.runs)) for case in self.cases])

    @cached_property
    def scores(self) -> Floats:
        """(datasets, entrants). Repeats on one dataset are averaged."""
        scores = np.empty((len(self.cases), len(self.entrants)))
        for row, case, worst in zip(scores, self.cases, self.worst, strict=True):
            for column, entrant in enumerate(self.entrants):
                values = list(map(self.metric.of, case.cells.get(entrant, []))) or [None]
                row[column] = fmean(worst if value is None else value for value in values)
        return scores

    @property
    def merits(self) -> Floats:
        """The scores, signed so that more is better."""
        return -self.scores if self.metric.cost else self.scores

    @cached_property
    def oracle(self) -> Floats:
        """(datasets, 1): the Bayes-optimal score, or NaN."""
        return np.array([case.runs[0].get(f"oracle_{self.metric.key}") for case in self.cases], dtype=float)[:, None]

    def weights(self, rows: Ints) -> Floats:
        """Every scenario among these datasets weighs the same, however many seeds it has."""
        _, index, sizes = np.unique(self.scenario_of[rows], return_inverse=True, return_counts=True)
        return 1 / (len(sizes) * sizes[index])

    def estimate(self, values: Floats, among: np.ndarray | bool = True) -> Estimate:
        """The mean of each column, over the chosen datasets that have values."""
        rows = np.flatnonzero(among & ~np.isnan(values).any(axis=1))
        if not len(rows):
            unknown = np.full(values.shape[1], np.nan)
            return Estimate(unknown, unknown, 1)
        return Estimate.of(values[rows], self.weights(rows), self.block_of[rows])

    def interval(self, estimate: Estimate) -> tuple[Floats, Floats]:
        """Of a mean score, cut at what the metric can reach."""
        lowest = 0 if self.metric.cost or self.worst.min() == 0 else -1
        margin, highest = estimate.margin, 1 if self.metric.bounded else np.inf
        return np.maximum(estimate.mean - margin, lowest), np.minimum(estimate.mean + margin, highest)

    def unfinished(self, entrant: Entrant) -> int:
        return self.outcomes[entrant].total() - self.outcomes[entrant]["ok"]

    @cached_property
    def outcomes(self) -> dict[Entrant, Counter[str]]:
        """Each entrant's runs by status, and the datasets with no run as ``missing``."""
        absent = [{"status": "missing"}]
        return {
            entrant: Counter(run["status"] for case in self.cases for run in case.cells.get(entrant, absent))
            for entrant in self.entrants
        }


def _numbered(keys: Iterable[object]) -> Ints:
    numbers: dict[object, int] = {}
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys], dtype=int)
