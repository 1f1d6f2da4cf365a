"""Scores against the dataset keys and the algorithms' parameters that were swept."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from dpgen.arrays import Floats, Ints
from dpgen.checks import one_of
from dpgen.errors import SpecError
from dpgen.reporting.charts.canvas import (
    MOST_DRAWN,
    OPTIMAL,
    add_legend,
    canvas,
    drawn,
    look_of,
    panels,
    plain_log_ticks,
    shade,
)
from dpgen.reporting.comparison.matrix import ScoreMatrix
from dpgen.reporting.comparison.metrics import COSTS
from dpgen.reporting.comparison.ranking import Ranking
from dpgen.reporting.comparison.settings import (
    Settings,
    as_json,
    parameters_of,
    shown,
    sort_key,
    stem_of,
    swept_keys,
    varying,
)
from dpgen.reporting.document.blocks import AT_LEAST, Chart
from dpgen.reporting.wording import shortened

MOST_TICKS = 8
MOST_OVERLAID = 6
"""Of more algorithms than this, each gets a panel of its own."""
MOST_WRITTEN = 4
"""Cells along a side of a heat map that leave room for their numbers."""


@dataclass(frozen=True, eq=False)
class SweptKey:
    key: str
    values: list[Any]
    index: Ints
    """Of each dataset or algorithm into ``values``, or -1 where the key does not apply."""

    @classmethod
    def of(cls, key: str, many: list[Settings]) -> "SweptKey":
        values = sorted({as_json(each[key]): each[key] for each in many if key in each}.values(), key=sort_key)
        places = {as_json(value): i for i, value in enumerate(values)}
        return cls(key, values, np.array([places[as_json(each[key])] if key in each else -1 for each in many]))

    @property
    def is_numeric(self) -> bool:
        return all(type(value) in (int, float) for value in self.values)

    @property
    def places(self) -> Floats:
        return np.array(self.values if self.is_numeric else range(len(self.values)), dtype=float)

    def ticks(self, most: int = MOST_TICKS) -> tuple[list[int], list[str]]:
        chosen = list(range(0, len(self.values), -(-len(self.values) // most)))
        labels = [f"{value:g}" if type(value) is float else shortened(shown(value), 16) for value in self.values]
        return chosen, [labels[i] for i in chosen]

    def label(self, ax: Axes, places: Floats, room: int) -> None:
        """Along the bottom, slanted if ``room`` letters are too few."""
        chosen, labels = self.ticks()
        slant = {"rotation": 45, "ha": "right"} if len(labels) * (1 + max(map(len, labels))) > room else {}
        ax.set_xticks(places[chosen], labels, **slant)  # type: ignore[arg-type]
        ax.minorticks_off()

    def frame(self, ax: Axes, room: int) -> None:
        """On a linear or a logarithmic scale, whichever keeps the closest values further apart."""

        def closest(places: Floats) -> float:
            return float(np.diff(places).min() / np.ptp(places)) if len(places) > 1 else 1

        x = self.places
        spread = closest(x)
        if x[0] > 0 and closest(np.log(x)) > spread:
            ax.set_xscale("log")
            spread = closest(np.log(x))
        if spread * -(-len(x) // MOST_TICKS) > 0.09:
            self.label(ax, x, room)
        elif ax.get_xscale() == "log":
            plain_log_ticks(ax.xaxis)

    def draw(self, ax: Axes, points: Floats, look: dict[str, Any], shift: float = 0) -> None:
        """``points`` is (4, values): the mean, the ends of its interval, and whether it is a lower bound."""
        (mean, low, high, stopped), colour = points, look["color"]
        x = self.places + (0 if self.is_numeric else shift)
        low, high = np.where(stopped, np.nan, [low, high])
        if self.is_numeric:
            ax.fill_between(x, low, high, color=colour, alpha=0.15, linewidth=0)
        else:
            ax.vlines(x, low, high, color=colour, alpha=0.5)
        ax.plot(x, mean, linestyle="-" if self.is_numeric else "", **look)
        for place in np.flatnonzero(stopped > 0):
            arrow = {"arrowstyle": "<-", "color": colour}
            ax.annotate("", (x[place], mean[place]), (0, 13), textcoords="offset points", arrowprops=arrow)


def _swept_dataset_keys(matrix: ScoreMatrix) -> dict[str, SweptKey]:
    settings: list[Settings] = [{} if "source" in each.settings else each.settings for each in matrix.datasets]
    return {key: SweptKey.of(key, settings) for key in swept_keys(matrix.scenarios)}


def heat_map_keys(matrix: ScoreMatrix, wanted: Any) -> list[str]:
    """The two keys that were asked for, or else the two with the most values."""
    keys = swept_keys(matrix.scenarios)
    if wanted is None:
        return sorted(keys, key=lambda key: -len(SweptKey.of(key, matrix.scenarios).values))[:2]
    if not isinstance(wanted, list | tuple) or len(wanted) != 2 or wanted[0] == wanted[1]:
        raise SpecError(f"heat_map must be two swept keys, as in [alpha,dim], got {wanted!r}")
    return [one_of("swept key", key, keys) for key in wanted]


def by_setting(ranking: Ranking, heat_map: Sequence[str]) -> Iterator[Chart]:
    title, keys = ranking.metric.title, _swept_dataset_keys(ranking.matrix)
    uneven = [name for name, key in keys.items() if not _is_crossed(key, list(keys.values()))]
    if any(run.scenario for run in ranking.matrix.runs):  # a suite's scenarios differ in many keys at once
        keys, uneven = {name: key for name, key in keys.items() if name not in uneven}, []
    if not keys:
        return
    caption = f"Mean {title} against each swept key, with 95% intervals."
    if len(keys) > 1:
        caption += " Each point averages over the other keys."
    if uneven:
        caption += f" Other settings change along with {', '.join(uneven)}, so a trend there may be theirs."
    if len(ranking.order) > MOST_OVERLAID:
        caption += " The other algorithms are in grey."
    if ranking.matrix.lower_bounds.any():
        caption += " An arrow marks a lower bound, where runs met their time limit."
    yield Chart(caption, {f"by_{name}": partial(_by_setting, ranking, key) for name, key in keys.items()})
    if len(keys.keys() & heat_map) == 2:
        caption = f"Mean {title} by {heat_map[0]} and {heat_map[1]}, on one scale. Grey was not run."
        yield Chart(caption, {"heat_map": partial(_heat_map, ranking, keys[heat_map[0]], keys[heat_map[1]])})


def _is_crossed(key: SweptKey, keys: list[SweptKey]) -> bool:
    """Whether each of its values was run with the same values of the other keys, its own fields aside."""
    others = [other.index for other in keys if other is not key and not other.key.startswith(key.key + ".")]
    beside = [frozenset(zip(*(o[key.index == i] for o in others), strict=True)) for i in range(len(key.values))]
    return len(set(beside)) == 1


def _points(matrix: ScoreMatrix, among: np.ndarray) -> Floats:
    """(4, algorithms), as ``SweptKey.draw`` takes them."""
    estimate = matrix.estimate(matrix.scores, among)
    points = np.array([estimate.mean, *matrix.interval(estimate), matrix.lower_bounds[among].any(axis=0)])
    points[:3, matrix.unknown] = np.nan
    return points


def _by_setting(ranking: Ranking, key: SweptKey) -> Figure:
    matrix, algorithms, title = ranking.matrix, drawn(ranking), f"mean {ranking.metric.title}"
    subsets = [key.index == i for i in range(len(key.values))]
    points = np.stack([_points(matrix, among) for among in subsets], axis=2)
    # A mean over only some of a point's datasets would be no reference for it.
    known = [not np.isnan(matrix.optimal[among]).any() for among in subsets]
    optimal = np.where(known, [matrix.estimate(matrix.optimal, among).mean[0] for among in subsets], np.nan)
    if overlaid := len(algorithms) <= MOST_OVERLAID:
        figure, ax = canvas(key.key, title)
        axes = [ax]
        for place, (column, _, look) in enumerate(algorithms):
            key.draw(ax, points[:, column], look, 0.7 * ((place + 0.5) / len(algorithms) - 0.5))
    else:
        figure, axes = panels([algorithm for _, algorithm, _ in algorithms], key.key, title)
        others = points[0, [column for column, _, _ in algorithms]].T
        for ax, (column, _, look) in zip(axes, algorithms, strict=True):
            ax.plot(key.places, others, "-" if key.is_numeric else "_", color="#d5d5d5", linewidth=0.7, zorder=0)
            key.draw(ax, points[:, column], look | {"label": None, "markersize": 4})
    for ax in axes:
        label = "Bayes-optimal" if ax is axes[0] else ""
        if any(known) and key.is_numeric:
            ax.plot(key.places, optimal, label=label, **OPTIMAL)
        elif any(known):
            ax.hlines(optimal, key.places - 0.4, key.places + 0.4, label=label, **OPTIMAL)
        key.frame(ax, 48 if overlaid else 16)
        if matrix.metric.name in COSTS and np.nanmin(points[0]) > 0:
            ax.set(yscale="log", ylim=(np.nanmin(points[0]) / 2, np.nanmax(points[0]) * (20 if points[3].any() else 2)))
            plain_log_ticks(ax.yaxis)
    return add_legend(figure, axes[0])


def _heat_map(ranking: Ranking, across: SweptKey, up: SweptKey) -> Figure:
    matrix, algorithms = ranking.matrix, drawn(ranking)
    points = np.full((4, len(matrix.algorithms), len(up.values), len(across.values)), np.nan)
    for i, j in set(zip(up.index, across.index, strict=True)):
        if min(i, j) >= 0:
            points[..., i, j] = _points(matrix, (up.index == i) & (across.index == j))
    known = points[0][~np.isnan(points[0])]
    low, high = known.min(initial=0), 1 if matrix.metric.bounded else known.max(initial=1e-9)
    figure, axes = panels([algorithm for _, algorithm, _ in algorithms], across.key, up.key)
    written = max(points.shape[2:]) <= MOST_WRITTEN

    def text(mean: float, stopped: float) -> str:
        value = matrix.metric.shown(mean, 2) if written and not np.isnan(mean) else ""
        return AT_LEAST + value if stopped > 0 else value

    for ax, (column, _, _) in zip(axes, algorithms, strict=True):
        means, stopped = points[0, column], points[3, column]
        texts = [list(map(text, *rows)) for rows in zip(means, stopped, strict=True)]
        image = shade(ax, means, texts, low, high, "lower")
        across.label(ax, np.arange(len(across.values), dtype=float), 16)
        ax.set_yticks(*up.ticks(5))
    if not written:
        figure.colorbar(image, ax=axes, label=f"mean {matrix.metric.title}", shrink=0.8)
    return figure


def by_parameter(ranking: Ranking) -> Iterator[Chart]:
    namesakes = defaultdict(list)
    for column, algorithm in enumerate(ranking.matrix.algorithms):
        if not algorithm.record.search:
            namesakes[stem_of(algorithm.record)].append(column)
    figures = {}
    for stem, columns in namesakes.items():
        settings = [parameters_of(ranking.matrix.algorithms[column].record) for column in columns]
        for name in varying(settings):
            figures[f"by_{stem}.{name}"] = partial(
                _by_parameter, ranking, stem, name, dict(zip(columns, settings, strict=True))
            )
    if figures:
        yield Chart(f"Mean {ranking.metric.title} against an algorithm's parameter, with 95% intervals.", figures)


def _by_parameter(ranking: Ranking, stem: str, name: str, settings: dict[int, Settings]) -> Figure:
    """A line for each choice of the algorithm's other parameters."""
    matrix, key = ranking.matrix, SweptKey.of(name, list(settings.values()))
    others = [other for other in varying(list(settings.values())) if other != name]
    points = _points(matrix, np.ones(len(matrix.datasets), dtype=bool))
    lines: dict[str, Floats] = defaultdict(lambda: np.full((4, len(key.values)), np.nan))
    for place, (column, own) in zip(key.index, settings.items(), strict=True):
        if place >= 0:
            label = ", ".join(f"{other}={shown(own.get(other))}" for other in others)
            lines[label or stem][:, place] = points[:, column]
    figure, ax = canvas(f"{name} of {stem}", f"mean {matrix.metric.title}")
    for i, (label, line) in enumerate(list(lines.items())[:MOST_DRAWN]):
        key.draw(ax, line, look_of(i, shortened(label, 40)), 0.7 * ((i + 0.5) / min(len(lines), MOST_DRAWN) - 0.5))
    if not np.isnan(matrix.optimal).any():
        ax.axhline(matrix.estimate(matrix.optimal).mean[0], label="Bayes-optimal", **OPTIMAL)
    key.frame(ax, 48)
    return add_legend(figure, ax)
