"""Pictures of the datasets on which each algorithm did worst."""

import textwrap
from collections.abc import Iterator
from functools import partial

from matplotlib.figure import Figure

from dpgen.evaluation.records import Run
from dpgen.reporting.charts.canvas import ChartFigure, drawn, name_of
from dpgen.reporting.comparison.matrix import AlgorithmRuns, ScoreMatrix
from dpgen.reporting.comparison.ranking import Ranking
from dpgen.reporting.document.blocks import Chart
from dpgen.reporting.pictures import Projection, draw_points
from dpgen.reporting.pictures.colours import FAINT
from dpgen.reporting.pictures.marks import dot_area
from dpgen.reporting.pictures.matched import MatchedLabels
from dpgen.reporting.wording import counted, number
from dpgen.storage.reading import StoredDataset
from dpgen.storage.runs import read_labels

CASES = 2
POINTS = 2000
MOST_VALUES = 2 * 10**7
"""A larger dataset would take longer to read than all the rest of the report."""


def worst_cases(ranking: Ranking) -> Iterator[Chart]:
    matrix = ranking.matrix
    figures = {
        f"worst_{algorithm.name}_{place}": partial(_picture, matrix, algorithm, row, run)
        for _, algorithm, _ in drawn(ranking)
        for place, (row, run) in enumerate(_worst(matrix, algorithm), 1)
    }
    caption = (
        "Each algorithm's worst finished runs, measured from the Bayes-optimal score where there is one. Crosses are "
        f"mistakes and grey is noise. At most {POINTS:,} rows are drawn, in the plane where the clusters spread most."
    )
    if any(run.dataset.n * run.dataset.dim > MOST_VALUES for run in matrix.runs):
        caption += f" Datasets of more than {MOST_VALUES:,} values are passed over."
    if figures:
        yield Chart(caption, figures, dense=True)


def _worst(matrix: ScoreMatrix, algorithm: AlgorithmRuns) -> list[tuple[int, Run]]:
    """Finished runs, each on a dataset of its own."""

    def merit(entry: tuple[int, Run]) -> float:
        value = matrix.metric.of(entry[1]) or 0
        if matrix.metric.lower_is_better:
            return -value
        best = matrix.metric.optimal(entry[1])
        return value - (best if best is not None else 1 if matrix.metric.bounded else matrix.datasets[entry[0]].k_true)

    each = (
        [(row, run) for run in dataset.finished(algorithm) if _can_be_drawn(run)]
        for row, dataset in enumerate(matrix.datasets)
    )
    return sorted((min(entries, key=merit) for entries in each if entries), key=merit)[:CASES]


def _can_be_drawn(run: Run) -> bool:
    return bool(run.predictions and run.predictions.exists()) and run.dataset.n * run.dataset.dim <= MOST_VALUES


def _picture(matrix: ScoreMatrix, algorithm: AlgorithmRuns, row: int, run: Run) -> Figure:
    assert run.dataset.folder and run.predictions
    data, predicted = StoredDataset(run.dataset.folder), read_labels(run.predictions.parent)
    rows, X, truth = data.sample(POINTS)
    labels = MatchedLabels.of(data.labels, predicted).renamed(predicted[rows])
    view, area = Projection.of(X, truth, data.table.get("mean", X[:0])), dot_area(len(X)) / 2.5

    figure = ChartFigure(figsize=(4.8, 3.1))
    left, right = figure.subplots(
        1, 2, gridspec_kw={"left": 0.01, "right": 0.99, "bottom": 0.01, "top": 0.72, "wspace": 0.04}
    )
    draw_points(left, X, truth, view, area=area)
    draw_points(right, X, labels, view, wrong=(labels != truth) & (truth >= 0), area=area)
    for ax in (left, right):
        ax.set(xticks=[], yticks=[], xlabel="", ylabel="")
        ax.spines[:].set(visible=True, color=FAINT, linewidth=0.5)
    score, best = number(matrix.metric.of(run)), number(matrix.optimal[row, 0])
    title = f"Truth: {counted(matrix.datasets[row].k_true, 'cluster')}"
    left.set_title(title if best == "-" else f"{title}\nBayes-optimal {best}", size=9)
    right.set_title(f"{name_of(algorithm, 18)}: {run.scores['k_found']:,} found\n{matrix.metric.title} {score}", size=9)
    seed = run.dataset.origin.seed
    where = matrix.scenario_names[matrix.scenario_of[row]] + ("" if seed is None else f" seed={seed}")
    figure.suptitle(textwrap.fill(where, 64, max_lines=2), color=FAINT, size=9, y=0.91, va="center")
    return figure
