"""Charts of all the datasets together: means, ranks, and the clusters that were found."""

from collections import Counter
from collections.abc import Iterator
from functools import partial
from statistics import fmean

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from dpgen.evaluation.scores.clusters import SIZE_BANDS
from dpgen.reporting.charts.canvas import OPTIMAL, canvas, drawn, name_of, panels, plain_log_ticks, shade
from dpgen.reporting.comparison.matrix import AlgorithmRuns, DatasetRuns
from dpgen.reporting.comparison.metrics import COSTS
from dpgen.reporting.comparison.ranking import Ranking
from dpgen.reporting.document.blocks import AT_LEAST, Chart
from dpgen.reporting.pictures.colours import FAINT, INK


def leaderboard(ranking: Ranking) -> Chart:
    caption = f"Mean {ranking.metric.title} with its 95% interval, the best at the top."
    if any(algorithm.record.given_k for _, algorithm in ranking.ranked):
        caption += " * was given the true number of clusters."
    return Chart(caption, {"leaderboard": partial(_leaderboard, ranking)})


def _leaderboard(ranking: Ranking) -> Figure:
    matrix, metric, shown = ranking.matrix, ranking.metric, drawn(ranking)
    figure, ax = canvas(f"mean {metric.title}", "", size=(5.6, 1 + 0.24 * len(shown)))
    means, firsts = [], [*(group[0] for group in ranking.groups.values()), *ranking.unranked[:1]]
    for row, (column, algorithm, look) in enumerate(shown):
        summary = ranking.summaries[algorithm.identity]
        if summary["low"] is not None:
            ax.hlines(row, summary["low"], summary["high"], color=look["color"], alpha=0.5, linewidth=3)
        if summary["mean"] is not None:
            ax.plot(summary["mean"], row, ">" if summary["lower_bound"] else "o", color=look["color"])
        if row and column in firsts:
            ax.axhline(row - 0.5, color=FAINT, linewidth=0.6)
        means.append((f"{AT_LEAST} " if summary["lower_bound"] else "") + metric.shown(summary["mean"]))
    ax.set_yticks(range(len(shown)), [name_of(algorithm) for _, algorithm, _ in shown])
    for label, (column, _, _) in zip(ax.get_yticklabels(), shown, strict=True):
        label.set_fontweight("bold" if column == ranking.focus else "normal")
    values = ax.secondary_yaxis("right")
    values.set_yticks(range(len(shown)), means)
    for side in (ax, values):
        side.tick_params(axis="y", length=0)
        side.spines[["left", "right"]].set_visible(False)
    ax.set_ylim(len(shown) - 0.4, -0.6)
    ax.grid(axis="y", color="#eeeeee")
    ax.set_axisbelow(True)
    if metric.name in COSTS and all(summary["mean"] for summary in ranking.summaries.values()):
        known = [summary["mean"] for summary in ranking.summaries.values()]
        ax.set(xscale="log", xlim=(min(known) / 2.5, max(known) * 2.5))
        plain_log_ticks(ax.xaxis)
    if not np.isnan(matrix.optimal).any():
        best = matrix.estimate(matrix.optimal).mean[0]
        ax.axvline(best, **OPTIMAL)
        ax.text(best, -0.7, "Bayes-optimal", ha="right", va="bottom", size=9, color=FAINT)
    return figure


def critical_difference(ranking: Ranking, title: str, group: list[int]) -> Iterator[Chart]:
    if test := ranking.verdicts.friedman(group):
        caption = "The tests do not show that the mean ranks differ, so the figure tells no two algorithms apart."
        if test.differ:
            caption = (
                "A thick bar joins algorithms whose mean ranks are closer than the critical difference. Ranks ignore "
                "the size of a lead: for one pair, go by the table."
            )
        name = "ranks_given_k" if title == "are given K" else "ranks"
        yield Chart(caption, {name: partial(_critical_difference, ranking, group)})


def _critical_difference(ranking: Ranking, group: list[int]) -> Figure:
    verdicts = ranking.verdicts
    test = verdicts.friedman(group)
    assert test
    order, bars, k = np.argsort(test.ranks, kind="stable"), test.groups() if test.differ else [], len(group)
    top = 1 + 0.4 * len(bars)
    figure, ax = canvas("", "", size=(4.8, 0.9 + 0.22 * (k + top + 1.5)))
    ax.set(xlim=(0.9, max(k, 1 + test.critical_difference) + 0.1), ylim=(top + k + 1.2, 0))
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.xaxis.tick_top()
    ax.spines[["left", "bottom"]].set_visible(False)
    ax.spines["top"].set_visible(True)
    figure.suptitle(f"Mean rank over {len(verdicts.units):,} {verdicts.unit}s; 1 is best", size=10)
    for row, i in enumerate(order):
        ax.plot([test.ranks[i], test.ranks[i], 0.9], [0, top + row, top + row], color=FAINT, linewidth=0.8)
    labels = [f"{name_of(ranking.matrix.algorithms[group[i]], 26)}  {test.ranks[i]:.2f}" for i in order]
    ax.set_yticks(top + np.arange(k), labels)
    ax.tick_params(left=False)
    for row, ends in enumerate(bars):
        ax.plot(ends, [0.5 + 0.4 * row] * 2, color=INK, linewidth=3, gid="group")
    if test.differ:
        ax.plot([1, 1 + test.critical_difference], [top + k + 0.8] * 2, color=INK, marker="|")
    note = f"critical difference {test.critical_difference:.2f}" if test.differ else "not shown to differ"
    ax.text(1, top + k + 0.4, note, size=9)
    return figure


def clusters_found(ranking: Ranking) -> Chart:
    caption = "Clusters found against the true number, for the finished runs. A larger dot is more runs."
    return Chart(caption, {"clusters": partial(_clusters_found, ranking)})


def _clusters_found(ranking: Ranking) -> Figure:
    datasets, shown = ranking.matrix.datasets, drawn(ranking)
    figure, axes = panels([algorithm for _, algorithm, _ in shown], "true clusters", "clusters found", sharey=False)
    most = max(dataset.k_true for dataset in datasets)
    for ax, (_, algorithm, look) in zip(axes, shown, strict=True):
        counts = Counter((each.k_true, run.scores["k_found"]) for each in datasets for run in each.finished(algorithm))
        points, runs = np.reshape(list(counts), (-1, 2)), np.array(list(counts.values()))
        ax.axline((0, 0), slope=1, color=INK, linestyle="--", linewidth=0.8)
        areas = 6 + 40 * runs / runs.max(initial=4)
        ax.scatter(points[:, 0], points[:, 1], areas, color=look["color"], alpha=0.6, linewidths=0, clip_on=False)
        ax.set(xlim=(0, 1.05 * most), ylim=(0, 1.05 * points.max(initial=most)))
        for axis in (ax.xaxis, ax.yaxis):
            axis.set_major_locator(MaxNLocator(4, integer=True))
    return figure


def recovery(ranking: Ranking) -> Iterator[Chart]:
    if any(run.scores["recovery"] for run in ranking.matrix.runs):
        caption = (
            "The share of the true clusters that were recovered, by their size. A cluster is recovered if it shares "
            "over half of their union with a found one. An unfinished run recovers none."
        )
        yield Chart(caption, {"recovery": partial(_recovery, ranking)})


def _recovery(ranking: Ranking) -> Figure:
    datasets, algorithms = ranking.matrix.datasets, [algorithm for _, algorithm, _ in drawn(ranking)]
    known = [next(filter(None, (run.scores["recovery"] for run in dataset.runs)), None) for dataset in datasets]
    totals = {band: sum(sizes[band][1] for sizes in known if sizes and band in sizes) for band in SIZE_BANDS}
    bands = [band for band, total in totals.items() if total]
    shares = [
        [sum(_recovered(each, a, band) for each in datasets) / totals[band] for band in bands] for a in algorithms
    ]
    figure, ax = canvas("rows in the true cluster (how many there are)", "", size=(4.8, 1 + 0.24 * len(algorithms)))
    shade(ax, np.array(shares), [[f"{share:.0%}" for share in row] for row in shares], 0, 1)
    ax.set_xticks(range(len(bands)), [f"{band}\n({totals[band]:,})" for band in bands])
    ax.set_yticks(range(len(algorithms)), [name_of(algorithm, 26) for algorithm in algorithms])
    return figure


def _recovered(dataset: DatasetRuns, algorithm: AlgorithmRuns, band: str) -> float:
    return fmean((run.scores["recovery"] or {}).get(band, [0])[0] for run in dataset.cells[algorithm])
