"""Pictures of the datasets on which each algorithm did worst."""

import textwrap
from collections.abc import Iterator
from pathlib import Path

from matplotlib.figure import Figure

from dpgen.reporting.comparison.grid import Entrant, Grid
from dpgen.reporting.comparison.metrics import Run
from dpgen.reporting.comparison.standings import Standings
from dpgen.reporting.document.blocks import Chart
from dpgen.reporting.document.canvas import name_of
from dpgen.reporting.document.tables import number
from dpgen.reporting.pictures import View, draw_points
from dpgen.reporting.pictures.answer import Answer
from dpgen.reporting.pictures.colours import FAINT
from dpgen.reporting.pictures.marks import counted, dot_area
from dpgen.storage.reading import StoredDataset
from dpgen.storage.runs import read_labels

CASES = 2
POINTS = 2000
MOST_VALUES = 2 * 10**7
"""A larger dataset would take longer to read than all the rest of the report."""


def worst_cases(standings: Standings) -> Iterator[Chart]:
    grid = standings.grid
    for _, entrant in standings.ranked:
        if chosen := _worst(grid, entrant):
            caption = f"{entrant.label}: {' and '.join(grid.cases[row].name for row, _ in chosen)}"
            yield Chart(caption, [_picture(grid, entrant, row, run) for row, run in chosen], dense=True)


def _worst(grid: Grid, entrant: Entrant) -> list[tuple[int, Run]]:
    """Finished runs, each on a dataset of its own."""

    def merit(entry: tuple[int, Run]) -> float:
        value = grid.metric.of(entry[1]) or 0
        if grid.metric.cost:
            return -value
        best = entry[1].get(f"oracle_{grid.metric.key}")
        return value - (best if best is not None else 1 if grid.metric.bounded else entry[1]["k_true"])

    each = (
        [
            (row, run)
            for run in case.finished(entrant)
            if run.get("predictions") and run["n"] * run["dim"] <= MOST_VALUES
        ]
        for row, case in enumerate(grid.cases)
    )
    return sorted((min(entries, key=merit) for entries in each if entries), key=merit)[:CASES]


def _picture(grid: Grid, entrant: Entrant, row: int, run: Run) -> Figure:
    data, predicted = StoredDataset(run["dataset"]), read_labels(Path(run["predictions"]).parent)
    rows, X, truth = data.sample(POINTS)
    labels = Answer.of(data.labels, predicted).renamed(predicted[rows])
    view, area = View.of(X, truth, data.table.get("mean", X[:0])), dot_area(len(X)) / 2.5

    figure = Figure(figsize=(4.8, 3.1))
    left, right = figure.subplots(
        1, 2, gridspec_kw={"left": 0.01, "right": 0.99, "bottom": 0.01, "top": 0.72, "wspace": 0.04}
    )
    draw_points(left, X, truth, view, area=area)
    draw_points(right, X, labels, view, wrong=(labels != truth) & (truth >= 0), area=area)
    for ax in (left, right):
        ax.set(xticks=[], yticks=[], xlabel="", ylabel="")
        ax.spines[:].set(visible=True, color=FAINT, linewidth=0.5)
    score, best = number(grid.metric.of(run)), number(grid.oracle[row, 0])
    left.set_title(f"Truth: {counted(run['k_true'], 'cluster')}" + f"\nBayes-optimal {best}" * (best != "-"), size=9)
    right.set_title(f"{name_of(entrant, 18)}: {run['k_found']:,} found\n{grid.metric.title} {score}", size=9)
    where = grid.scenario_names[grid.scenario_of[row]] + (f" seed={run['seed']}" if "seed" in run else "")
    figure.suptitle(textwrap.fill(where, 64, max_lines=2), color=FAINT, size=9, y=0.91, va="center")
    return figure
