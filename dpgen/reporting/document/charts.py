"""Charts of all the datasets together: ranks, time, and the clusters that were found."""

from collections import Counter
from collections.abc import Iterator
from functools import partial

import numpy as np
from matplotlib.ticker import MaxNLocator

from dpgen.evaluation.scores.clusters import SIZE_BANDS
from dpgen.reporting.comparison.matrix import AlgorithmRuns, DatasetRuns
from dpgen.reporting.comparison.ranking import Ranking
from dpgen.reporting.document.blocks import Chart
from dpgen.reporting.document.canvas import add_legend, canvas, drawn, name_of, plain_log_ticks
from dpgen.reporting.pictures.colours import FAINT, INK


def critical_difference(ranking: Ranking) -> Iterator[Chart]:
    verdicts = ranking.verdicts
    if not (test := verdicts.friedman):
        return
    order, groups, k = np.argsort(test.ranks, kind="stable"), test.groups(), len(test.ranks)
    top = 1 + 0.4 * len(groups)
    figure, ax = canvas("", "", size=(4.8, 0.9 + 0.22 * (k + top + 1.5)))
    ax.set(xlim=(0.9, max(k, 1 + test.critical_difference) + 0.1), ylim=(top + k + 1.2, 0))
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.xaxis.tick_top()
    ax.spines[["left", "bottom"]].set_visible(False)
    ax.spines["top"].set_visible(True)
    figure.suptitle(f"Mean rank over {len(verdicts.units):,} {verdicts.unit}s; 1 is best", size=10)
    for row, column in enumerate(order):
        ax.plot([test.ranks[column], test.ranks[column], 0.9], [0, top + row, top + row], color=FAINT, linewidth=0.8)
    labels = [f"{name_of(ranking.matrix.algorithms[column], 26)}  {test.ranks[column]:.2f}" for column in order]
    ax.set_yticks(top + np.arange(k), labels)
    ax.tick_params(left=False)
    for row, ends in enumerate(groups):
        ax.plot(ends, [0.5 + 0.4 * row] * 2, color=INK, linewidth=3)
    ax.plot([1, 1 + test.critical_difference], [top + k + 0.8] * 2, color=INK, marker="|")
    ax.text(1, top + k + 0.4, f"critical difference {test.critical_difference:.2f}", size=9)
    caption = (
        "A thick bar joins algorithms whose mean ranks Friedman's and Nemenyi's tests do not tell apart. Ranks ignore "
        "the size of a lead: for one pair, go by the table."
    )
    yield Chart(caption, {"ranks": lambda: figure})


def against_time(ranking: Ranking) -> Iterator[Chart]:
    matrix, seconds = ranking.matrix, ranking.times.seconds
    timed = [(column, seconds[algorithm], look) for column, algorithm, look in drawn(ranking) if seconds.get(algorithm)]
    if not timed or matrix.metric.name == "seconds":
        return
    figure, ax = canvas("median seconds", matrix.metric.title)
    score = matrix.estimate(matrix.scores)
    low, high = matrix.interval(score)
    for column, time, look in timed:
        ax.vlines(time, low[column], high[column], color=look["color"], alpha=0.5)
        ax.plot(time, score.mean[column], linestyle="", **look)
    if not np.isnan(matrix.optimal).any():
        ax.axhline(matrix.estimate(matrix.optimal).mean[0], color=INK, linestyle="--", label="Bayes-optimal")
    ax.set(xscale="log", xlim=(min(time for _, time, _ in timed) / 2.5, max(time for _, time, _ in timed) * 2.5))
    plain_log_ticks(ax.xaxis)
    yield Chart(
        f"Mean {matrix.metric.title}, with its 95% interval, against time.", {"time": lambda: add_legend(figure, ax)}
    )


def clusters_found(ranking: Ranking) -> Chart:
    datasets, figures = ranking.matrix.datasets, []
    for _, algorithm, look in drawn(ranking):
        counts = Counter(
            (dataset.k_true, run.scores["k_found"]) for dataset in datasets for run in dataset.finished(algorithm)
        )
        points, runs = np.reshape(list(counts), (-1, 2)), np.array(list(counts.values()))
        figure, ax = canvas("true clusters", "found", name_of(algorithm), (3.2, 2.7))
        ax.axline((0, 0), slope=1, color=INK, linestyle="--", linewidth=0.8)
        areas = 8 + 50 * runs / runs.max(initial=4)
        ax.scatter(points[:, 0], points[:, 1], areas, color=look["color"], alpha=0.6, linewidths=0, clip_on=False)
        most = max(dataset.k_true for dataset in datasets)
        ax.set(xlim=(0, 1.05 * most), ylim=(0, 1.05 * points.max(initial=most)))
        for axis in (ax.xaxis, ax.yaxis):
            axis.set_major_locator(MaxNLocator(5, integer=True))
        figures.append(figure)
    caption = "Clusters found against the true number, for the finished runs. A larger dot is more runs."
    return Chart(caption, {f"clusters_{i}": partial(figures.__getitem__, i) for i in range(len(figures))})


def recovery(ranking: Ranking) -> Iterator[Chart]:
    datasets = ranking.matrix.datasets
    sizes: list[dict[str, list[int]]] = [
        next((run.scores["recovery"] for run in dataset.runs if run.scores["recovery"]), {}) for dataset in datasets
    ]
    totals = {band: sum(known[band][1] for known in sizes if band in known) for band in SIZE_BANDS}
    bands = [band for band, total in totals.items() if total]
    if not bands:
        return
    figure, ax = canvas("rows in the true cluster", "share recovered")
    for _, algorithm, look in drawn(ranking):
        ax.plot(
            [sum(_recovered(dataset, algorithm, band) for dataset in datasets) / totals[band] for band in bands], **look
        )
    ax.set_xticks(range(len(bands)), [f"{band}\n({totals[band]:,} clusters)" for band in bands], size=9)
    ax.set(xlim=(-0.4, len(bands) - 0.6), ylim=(-0.03, 1.03))
    caption = (
        "True clusters that share over half their union with a found one, by their size. "
        "An unfinished or missing run recovers none."
    )
    yield Chart(caption, {"recovery": lambda: add_legend(figure, ax)})


def _recovered(dataset: DatasetRuns, algorithm: AlgorithmRuns, band: str) -> float:
    runs = dataset.cells.get(algorithm, [])
    return sum((run.scores["recovery"] or {}).get(band, [0])[0] for run in runs) / max(len(runs), 1)
