"""The algorithms in order, with all the figures that the tables and charts draw on."""

import math
from collections.abc import Iterable
from functools import cached_property
from typing import Any

import numpy as np

from dpgen.arrays import Floats
from dpgen.evaluation.results import MARKS
from dpgen.reporting.comparison.grid import Entrant, Grid
from dpgen.reporting.comparison.metrics import Run, metric_named
from dpgen.reporting.comparison.statistics import DIGITS, block_sums
from dpgen.reporting.comparison.times import Times
from dpgen.reporting.comparison.verdicts import Verdicts

UNFINISHED = ("failed", "timeout", "skipped", "missing")


class Standings:
    def __init__(self, runs: Iterable[Run], metric: str) -> None:
        self.grid = grid = Grid(runs, metric_named(metric))
        self.metric = grid.metric
        # Between equal means, the one that left fewer runs unfinished is ahead. A cost has no worst value to
        # charge for such a run, so there their number comes first.
        means = grid.estimate(grid.merits).mean.round(DIGITS).tolist()
        places = [(-mean, grid.unfinished(entrant)) for mean, entrant in zip(means, grid.entrants, strict=True)]
        self._places = [place[::-1] for place in places] if self.metric.cost else places
        self.order = sorted(range(len(grid.entrants)), key=self._places.__getitem__)
        """Columns of the grid, the best first."""

    @property
    def ranked(self) -> list[tuple[int, Entrant]]:
        return [(column, self.grid.entrants[column]) for column in self.order]

    @cached_property
    def verdicts(self) -> Verdicts:
        return Verdicts(self.grid, self.order)

    @cached_property
    def times(self) -> Times:
        return Times.of(self.grid)

    def by_scenario(self, values: Floats) -> Floats:
        """Each scenario's mean of each column."""
        return block_sums(values, self.grid.scenario_of) / np.bincount(self.grid.scenario_of)[:, None]

    def found_one_cluster(self, entrant: Entrant) -> int:
        """The one-cluster datasets on which every run of it found one cluster."""
        cells = (case.cells.get(entrant) for case in self.grid.one_cluster)
        return sum(all(run["status"] == "ok" and run["k_found"] == 1 for run in cell) for cell in cells if cell)

    @cached_property
    def records(self) -> list[dict[str, Any]]:
        """The leaderboard as JSON values, the best first."""
        grid = self.grid
        score = grid.estimate(grid.scores)
        low, high = grid.interval(score) if grid.cases else (score.mean, score.mean)
        gap = grid.estimate(grid.oracle - grid.scores).mean
        return [
            {
                "rank": 1 + sum(place < self._places[column] for place in self._places) if grid.cases else None,
                "name": entrant.name,
                "algorithm": entrant.runs[0]["algorithm"],
                "parameters": entrant.runs[0]["parameters"],
                **{mark: entrant.has(mark) for mark in MARKS},
                "metric": self.metric.key,
                "mean": _defined(score.mean[column]),
                "low": _defined(low[column]),
                "high": _defined(high[column]),
                "gap": _defined(gap[column]),
                "seconds": self.times.seconds.get(entrant),
                "scenarios": len(grid.scenarios),
                "datasets": len(grid.cases),
                **{status: grid.outcomes[entrant][status] for status in ("ok", *UNFINISHED)},
                "one_cluster_datasets": len(grid.one_cluster),
                "one_cluster_found": self.found_one_cluster(entrant),
            }
            for column, entrant in self.ranked
        ]


def _defined(value: float) -> float | None:
    return None if math.isnan(value) else float(value)
