"""Times that can be compared: on the same datasets, machine and number of threads."""

import math
from collections import defaultdict
from dataclasses import dataclass
from statistics import median

import numpy as np

from dpgen.evaluation.records import Run
from dpgen.reporting.comparison.selection import shared, usual_setup
from dpgen.reporting.comparison.settings import dataset_name


@dataclass(frozen=True)
class Time:
    seconds: float
    lower_bound: bool
    """Runs that were stopped at their limit decide it, so the true time is longer."""


@dataclass(frozen=True)
class Times:
    machine: str | None
    threads: int | None
    datasets: int
    medians: dict[str, Time]
    """By the algorithm's identity. A failed run is the slowest, so there is none where half of the runs failed."""

    @classmethod
    def of(cls, runs: list[Run]) -> "Times":
        setup = usual_setup(runs)
        timed = {run.algorithm.identity for run in runs if _seconds(run) < math.inf and _is_on(run, setup)}
        usable = [run for run in runs if run.algorithm.identity in timed and _is_on(run, setup)]
        cells: dict[str, dict[str, list[Run]]] = defaultdict(lambda: defaultdict(list))
        for run in shared(usable) if usable else []:
            cells[run.algorithm.identity][dataset_name(run.dataset)].append(run)
        medians = {key: _median(list(datasets.values())) for key, datasets in cells.items()}
        known = {key: time for key, time in medians.items() if time.seconds < math.inf}
        return cls(*setup, max(map(len, cells.values()), default=0), known)


def _is_on(run: Run, setup: tuple[str | None, int | None]) -> bool:
    """A run that never started has no machine, and counts on any."""
    return (run.fit.machine, run.fit.threads) == setup or not (run.ok or run.fit.machine)


def _seconds(run: Run) -> float:
    seconds = run.fit.seconds if run.ok else run.fit.timeout if run.fit.status == "timeout" else None
    return math.inf if seconds is None else seconds


def _median(cells: list[list[Run]]) -> Time:
    least = median(median(map(_seconds, cell)) for cell in cells)
    most = median(median(_seconds(run) if run.ok else math.inf for run in cell) for cell in cells)
    return Time(least, most > least)


def slope(sizes: list[int], seconds: list[float]) -> float | None:
    """The least-squares slope on log-log axes: 1 if time grows in proportion to size, and 2 if as its square."""
    return float(np.polyfit(np.log(sizes), np.log(seconds), 1)[0]) if len(sizes) > 1 else None
