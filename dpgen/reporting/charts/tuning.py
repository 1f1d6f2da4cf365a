"""The score against the tuning budget."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from dpgen.arrays import Floats
from dpgen.reporting.charts.canvas import drawn, label_ends, labelled_canvas, name_of
from dpgen.reporting.comparison.matrix import AlgorithmRuns, ScoreMatrix
from dpgen.reporting.comparison.metrics import metric_named
from dpgen.reporting.comparison.ranking import Ranking
from dpgen.reporting.document.blocks import Chart


def against_budget(ranking: Ranking) -> Iterator[Chart]:
    if any(run.tuning and run.tuning.curve for run in ranking.matrix.runs):
        caption = (
            "The best score on the tuning data after each trial. The first trial is the defaults. The best was chosen "
            "on these same data, so the curves flatter the algorithms: the leaderboard has the scores on new data."
        )
        yield Chart(caption, {"tuning": partial(_against_budget, ranking)})


def _against_budget(ranking: Ranking) -> Figure:
    searches = {each: search for _, each in ranking.tuned if (search := each.record.search)}
    titles = " or ".join(dict.fromkeys(metric_named(search.metric).title for search in searches.values()))
    figure, ax = labelled_canvas("trials", f"best mean {titles} on the tuning data", len(searches))
    ends = []
    for _, algorithm, look in drawn(ranking):
        if algorithm in searches and len(curve := _mean_curve(ranking.matrix, algorithm, searches[algorithm].trials)):
            ax.step(
                1 + np.arange(len(curve)), curve, where="post", color=look["color"], marker="o", markevery=[0], ms=4
            )
            ends.append((len(curve), curve[-1], name_of(algorithm).replace(" (tuned)", ""), look["color"]))
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    label_ends(figure, ax, ends)
    return figure


def _mean_curve(matrix: ScoreMatrix, algorithm: AlgorithmRuns, trials: int) -> Floats:
    """A search that has tried every setting stays at its best."""
    tunings = [dataset.cells[algorithm][0].tuning for dataset in matrix.datasets]
    curves = {
        row: np.pad(tuning.curve, (0, trials - len(tuning.curve)), mode="edge")
        for row, tuning in enumerate(tunings)
        if tuning and tuning.curve
    }
    return matrix.weights(np.array(list(curves))) @ np.array(list(curves.values())) if curves else np.empty(0)
