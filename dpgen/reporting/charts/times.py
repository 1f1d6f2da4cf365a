"""Charts of time: against the score, and against the size of the data."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import partial

import numpy as np
from matplotlib.figure import Figure

from dpgen.evaluation.records import Run
from dpgen.reporting.charts.canvas import (
    OPTIMAL,
    add_legend,
    canvas,
    drawn,
    label_ends,
    labelled_canvas,
    name_of,
    plain_log_ticks,
)
from dpgen.reporting.comparison.ranking import Ranking
from dpgen.reporting.comparison.settings import as_json, by_dataset, settings_of
from dpgen.reporting.comparison.times import Times, slope
from dpgen.reporting.document.blocks import Chart


def against_score(ranking: Ranking) -> Iterator[Chart]:
    medians = ranking.times.medians
    if ranking.metric.name != "seconds" and any(algorithm.identity in medians for _, algorithm, _ in drawn(ranking)):
        caption = f"Mean {ranking.metric.title}, with its 95% interval, against time."
        if any(time.lower_bound for time in medians.values()):
            caption += " An arrow marks a lower bound, where runs met their time limit."
        yield Chart(caption, {"time": partial(_against_score, ranking)})


def _against_score(ranking: Ranking) -> Figure:
    matrix, medians = ranking.matrix, ranking.times.medians
    figure, ax = canvas("median seconds", f"mean {matrix.metric.title}")
    for _, algorithm, look in drawn(ranking):
        time, summary = medians.get(algorithm.identity), ranking.summaries[algorithm.identity]
        if time and summary["mean"] is not None:
            if summary["low"] is not None:
                ax.vlines(time.seconds, summary["low"], summary["high"], color=look["color"], alpha=0.4)
            ax.plot(time.seconds, summary["mean"], linestyle="", **look)
            if time.lower_bound:
                arrow = {"arrowstyle": "<-", "color": look["color"]}
                ax.annotate("", (time.seconds, summary["mean"]), (20, 0), textcoords="offset points", arrowprops=arrow)
    if not np.isnan(matrix.optimal).any():
        ax.axhline(matrix.estimate(matrix.optimal).mean[0], label="Bayes-optimal", **OPTIMAL)
    seconds = [max(time.seconds, 1e-6) for time in medians.values()]
    ax.set(xscale="log", xlim=(min(seconds) / 2, max(seconds) * 3))
    plain_log_ticks(ax.xaxis)
    return add_legend(figure, ax)


def against_size(ranking: Ranking) -> Iterator[Chart]:
    """Of every run on the usual machine, since a slow algorithm is seldom run on the largest data."""
    runs = [run for run in ranking.comparable if run.fit.machine in (None, ranking.times.machine)]
    sweeps = {key: _by_size(runs, key) for key in ("n", "dim") if ranking.times.medians}
    figures = {f"time_by_{k}": partial(_against_size, ranking, k, runs) for k, runs in sweeps.items() if len(runs) > 1}
    if figures:
        caption = (
            "Median time against size, on logarithmic axes, over scenarios that were run at every size. "
            "A slope of 1 is time in proportion to size, and 2 is as "
            "its square. The slope is fitted to the filled marks. A triangle is a lower bound, where runs met their "
            "time limit, and a hollow circle was run on another number of threads."
        )
        yield Chart(caption, figures)


def _by_size(runs: list[Run], key: str) -> dict[int, list[Run]]:
    """Of the scenarios that were run at the same sizes and differ in nothing else, the set with the most sizes."""
    alike: dict[str, dict[int, list[Run]]] = defaultdict(lambda: defaultdict(list))
    for same_data in by_dataset(runs).values():
        settings = settings_of(same_data[0])
        if "source" not in settings and settings.get(key):
            rest = {other: value for other, value in settings.items() if other not in (key, "seed", "scenario")}
            alike[as_json(rest)][settings[key]] += same_data
    sizes = max((sorted(each) for each in alike.values()), key=len, default=[])
    chosen = [each for each in alike.values() if sorted(each) == sizes]
    return {size: [run for each in chosen for run in each[size]] for size in sizes}


def _against_size(ranking: Ranking, key: str, by_size: dict[int, list[Run]]) -> Figure:
    times = {size: Times.of(by_size[size]) for size in sorted(by_size)}
    ((threads, _),) = Counter(times[size].threads for size in reversed(times)).most_common(1)
    shown, ends = drawn(ranking), []
    figure, ax = labelled_canvas(key, "median seconds", len(shown))
    for _, algorithm, look in shown:
        points = {
            size: each.medians[algorithm.identity] for size, each in times.items() if algorithm.identity in each.medians
        }
        if not points:
            continue
        measured = [size for size, time in points.items() if not time.lower_bound and times[size].threads == threads]
        for sizes, style in ((list(points), ":"), (measured, "-")):
            ax.plot(sizes, [points[size].seconds for size in sizes], style, color=look["color"], linewidth=1.2)
        for size, time in points.items():
            marker, face = "^" if time.lower_bound else "o", look["color"] if size in measured else "white"
            ax.plot(size, time.seconds, marker, color=look["color"], markerfacecolor=face, markersize=4.5)
        fitted = slope(measured, [points[size].seconds for size in measured])
        label = name_of(algorithm, 26) + ("" if fitted is None else f", slope {fitted:z.2f}")
        ends.append((max(points), points[max(points)].seconds, label, look["color"]))
    ax.set(xscale="log", yscale="log")
    plain_log_ticks(ax.xaxis)
    plain_log_ticks(ax.yaxis)
    label_ends(figure, ax, ends)
    return figure
