"""Scores against the keys that were swept."""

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
from dpgen.reporting.comparison.matrix import ScoreMatrix
from dpgen.reporting.comparison.ranking import Ranking
from dpgen.reporting.comparison.settings import Settings, as_json, shown, sort_key, swept_keys
from dpgen.reporting.document.blocks import Chart
from dpgen.reporting.document.canvas import add_legend, canvas, drawn, name_of, plain_log_ticks
from dpgen.reporting.pictures.colours import INK, NOISE
from dpgen.reporting.wording import shortened

MOST_TICKS = 8
MOST_WRITTEN = 6
"""Cells along a side of a heat map that leave room for their numbers."""


@dataclass(frozen=True, eq=False)
class Axis:
    """A swept key."""

    key: str
    values: list[Any]
    of_dataset: Ints
    """Each dataset's index into ``values``, or -1 where the key does not apply."""

    @classmethod
    def of(cls, matrix: ScoreMatrix, key: str) -> "Axis":
        found: list[Settings] = [{} if "source" in scenario else scenario for scenario in matrix.scenarios]
        values = sorted({as_json(s[key]): s[key] for s in found if key in s}.values(), key=sort_key)
        places = {as_json(value): i for i, value in enumerate(values)}
        return cls(
            key, values, np.array([places[as_json(s[key])] if key in s else -1 for s in found])[matrix.scenario_of]
        )

    @property
    def is_numeric(self) -> bool:
        return all(type(value) in (int, float) for value in self.values)

    def ticks(self) -> tuple[list[int], list[str]]:
        chosen = list(range(0, len(self.values), -(-len(self.values) // MOST_TICKS)))
        labels = [f"{value:g}" if type(value) is float else shortened(shown(value), 16) for value in self.values]
        return chosen, [labels[i] for i in chosen]

    def label(self, ax: Axes, places: Floats, room: int) -> None:
        """Along the bottom, slanted if ``room`` letters are too few."""
        chosen, labels = self.ticks()
        slant = {"rotation": 35, "ha": "right"} if len(labels) * (1 + max(map(len, labels))) > room else {}
        ax.set_xticks(places[chosen], labels, **slant)  # type: ignore[arg-type]
        ax.minorticks_off()


def heat_map_keys(matrix: ScoreMatrix, wanted: Any) -> list[str]:
    """The two keys that were asked for, or else the two with the most values."""
    keys = swept_keys(matrix.scenarios)
    if wanted is None:
        return sorted(keys, key=lambda key: -len(Axis.of(matrix, key).values))[:2]
    if not isinstance(wanted, list | tuple) or len(wanted) != 2 or wanted[0] == wanted[1]:
        raise SpecError(f"heat_map must be two swept keys, as in [alpha,dim], got {wanted!r}")
    return [one_of("swept key", key, keys) for key in wanted]


def sweep_charts(ranking: Ranking, heat_map: Sequence[str]) -> Iterator[Chart]:
    matrix = ranking.matrix
    axes = {key: Axis.of(matrix, key) for key in swept_keys(matrix.scenarios)}
    if not axes:
        return
    caption = f"Mean {matrix.metric.title} against each swept key, with 95% intervals."
    if len(axes) > 1:
        caption += " Each point averages over the other keys."
    if uneven := [key for key, axis in axes.items() if not _is_crossed(axis, list(axes.values()))]:
        caption += f" Other settings change along with {', '.join(uneven)}, so a trend there may be theirs."
    yield Chart(caption, {f"by_{key}": partial(_against, ranking, axis) for key, axis in axes.items()})
    if len(heat_map) == 2:
        caption = f"Mean {matrix.metric.title} by {heat_map[0]} and {heat_map[1]}, on one scale. Grey was not run."
        maps = list(_heat_maps(ranking, axes[heat_map[0]], axes[heat_map[1]]))
        yield Chart(caption, {f"heat_map_{i}": partial(maps.__getitem__, i) for i in range(len(maps))})


def _is_crossed(axis: Axis, axes: list[Axis]) -> bool:
    """Whether each of its values was run with the same values of the other keys, its own fields aside."""
    others = [other.of_dataset for other in axes if other is not axis and not other.key.startswith(axis.key + ".")]
    beside = [frozenset(zip(*(o[axis.of_dataset == i] for o in others), strict=True)) for i in range(len(axis.values))]
    return len(set(beside)) == 1


def _against(ranking: Ranking, axis: Axis) -> Figure:
    matrix, count = ranking.matrix, len(axis.values)
    figure, ax = canvas(axis.key, matrix.metric.title)
    x = np.array(axis.values if axis.is_numeric else range(count), dtype=float)
    estimates = [matrix.estimate(matrix.scores, axis.of_dataset == i) for i in range(count)]
    means = np.array([estimate.mean for estimate in estimates])
    low, high = np.stack([matrix.interval(estimate) for estimate in estimates], axis=1)
    algorithms = drawn(ranking)
    for place, (column, _, look) in enumerate(algorithms):
        if axis.is_numeric:
            ax.fill_between(x, low[:, column], high[:, column], color=look["color"], alpha=0.13, linewidth=0)
            ax.plot(x, means[:, column], **look)
        else:
            beside = x + 0.7 * ((place + 0.5) / len(algorithms) - 0.5)
            ax.vlines(beside, low[:, column], high[:, column], color=look["color"], alpha=0.5)
            ax.plot(beside, means[:, column], linestyle="", **look)
    # A mean over only some of a point's datasets would be no reference for it.
    known = [not np.isnan(matrix.optimal[axis.of_dataset == i]).any() for i in range(count)]
    optimal = np.where(
        known, [matrix.estimate(matrix.optimal, axis.of_dataset == i).mean[0] for i in range(count)], np.nan
    )
    if any(known) and axis.is_numeric:
        ax.plot(x, optimal, color=INK, linestyle="--", label="Bayes-optimal")
    elif any(known):
        ax.hlines(optimal, x - 0.4, x + 0.4, color=INK, linestyle="--", label="Bayes-optimal")
    _frame(ax, axis, x)
    return add_legend(figure, ax)


def _frame(ax: Axes, axis: Axis, x: Floats) -> None:
    """On a linear or a logarithmic scale, whichever keeps the closest values further apart."""

    def closest(places: Floats) -> float:
        return float(np.diff(places).min() / np.ptp(places))

    spread = closest(x)
    if x[0] > 0 and closest(np.log(x)) > spread:
        ax.set_xscale("log")
        spread = closest(np.log(x))
    if spread * -(-len(x) // MOST_TICKS) > 0.09:
        axis.label(ax, x, 48)
    elif ax.get_xscale() == "log":
        plain_log_ticks(ax.xaxis)


def _heat_maps(ranking: Ranking, across: Axis, up: Axis) -> Iterator[Figure]:
    matrix, algorithms = ranking.matrix, drawn(ranking)
    means = np.full((len(up.values), len(across.values), len(matrix.algorithms)), np.nan)
    for i, j in set(zip(up.of_dataset, across.of_dataset, strict=True)):
        if min(i, j) >= 0:
            means[i, j] = matrix.estimate(matrix.scores, (up.of_dataset == i) & (across.of_dataset == j)).mean
    known = means[~np.isnan(means)]
    low, high = known.min(initial=0), 1 if matrix.metric.bounded else known.max(initial=1e-9)
    for column, algorithm, _ in algorithms:
        figure, ax = canvas(across.key, up.key, name_of(algorithm), (3.2, 2.7))
        image = ax.imshow(means[..., column], "Blues", aspect="auto", origin="lower", vmin=low, vmax=high)
        across.label(ax, np.arange(len(across.values), dtype=float), 28)
        ax.set_yticks(*up.ticks())
        ax.set_facecolor(NOISE)
        if max(means.shape[:2]) > MOST_WRITTEN:
            figure.colorbar(image)
        else:
            for i, j in np.argwhere(~np.isnan(means[..., column])):
                value = means[i, j, column]
                ink = "white" if value - low > 0.6 * (high - low) else INK
                text = f"{value:z.2f}" if value < 10 else f"{value:.0f}"
                ax.text(j, i, text, ha="center", va="center", size=9, color=ink, in_layout=False)
        yield figure
