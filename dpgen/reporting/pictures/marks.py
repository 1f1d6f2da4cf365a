"""The parts of every picture, each drawn on an Axes: points, means and the stick."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from dpgen.arrays import Floats, Ints
from dpgen.reporting.pictures.colours import FAINT, INK, colours
from dpgen.reporting.pictures.projection import Projection
from dpgen.reporting.wording import counted

POINTS = 20_000
"""Of more points than this, a sample is drawn."""
MOST_MEANS = 500
MOST_PIECES = 2000
"""More would be thinner than a pixel."""
VECTOR_POINTS = 3000
"""More points than this are stored as an image inside an SVG or PDF."""


def dot_area(points: int) -> float:
    return float(np.clip(450 / max(points, 1) ** 0.5, 3, 40))


def draw_points(
    ax: Axes, X: Floats, labels: Ints, view: Projection, wrong: np.ndarray | None = None, area: float | None = None
) -> None:
    """Rows X (n, dim) in their labels' colours: a scatter, or a stacked histogram for dim=1.

    Negative labels are grey. Rows where ``wrong`` is true are crosses, or hatched.
    """
    view.frame(ax)
    places, inside = view.project(X)
    wrong = np.zeros(len(X), dtype=bool) if wrong is None else wrong
    area = area or dot_area(len(X))
    if view.is_line:
        _histogram(ax, places[inside, 0], labels[inside], wrong[inside], view)
    else:
        _scatter(ax, places[inside], labels[inside], wrong[inside], area)
    if not inside.all():
        far = places[~inside]
        heights = np.zeros(len(far)) if view.is_line else far[:, 1]
        ax.scatter(far[:, 0], heights, area, colours(labels[~inside]), marker="D", linewidths=0, clip_on=False)
        note = f"◆ {counted(len(far), 'point')} beyond the frame"
        box = {"facecolor": "white", "alpha": 0.8, "linewidth": 0, "pad": 2}
        ax.text(0.98, 0.98, note, transform=ax.transAxes, ha="right", va="top", size="small", color=FAINT, bbox=box)


def _scatter(ax: Axes, places: Floats, labels: Ints, wrong: np.ndarray, area: float) -> None:
    # Large clusters go down first, so that they bury no small one, and noise lies under them all.
    _, index, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    order = np.lexsort((-np.log2(sizes[index]).astype(int), labels >= 0))
    crowded = len(places) > VECTOR_POINTS
    for rows, marker in ((order[~wrong[order]], "o"), (order[wrong[order]], "X")):
        crossed = marker == "X"
        ax.scatter(
            places[rows, 0],
            places[rows, 1],
            max(1.7 * area, 9) if crossed else area,
            colours(labels[rows]),
            marker=marker,
            edgecolors=INK,
            linewidths=np.clip(area / 35, 0.25, 0.6) * crossed,
            alpha=1 if crossed else 0.8,
            rasterized=crowded,
        )


def _histogram(ax: Axes, values: Floats, labels: Ints, wrong: np.ndarray, view: Projection) -> None:
    bins = int(np.clip(3 * len(values) ** 0.5, 40, 120))
    width = (view.high[0] - view.low[0]) / bins
    columns = np.minimum((values - view.low[0]) // width, bins - 1).astype(int)
    (columns, wrong, labels), counts = np.unique([columns, wrong, labels], axis=1, return_counts=True)
    below = np.cumsum(counts) - counts
    below -= below[np.searchsorted(columns, columns)]
    boxes = _boxes(view.low[0] + width * columns, view.low[0] + width * (columns + 1), below, below + counts)
    ax.add_collection(PolyCollection(list(boxes), facecolors=colours(labels), linewidths=0))
    hatched = list(boxes[wrong == 1])
    ax.add_collection(PolyCollection(hatched, facecolors="none", edgecolors=INK, linewidths=0, hatch="xxxx"))
    ax.set_ylim(0, 1.1 * (below + counts).max(initial=4))
    ax.yaxis.set_major_locator(MaxNLocator(6, integer=True))


def _boxes(left: Floats, right: Floats, bottom: Floats | Ints, top: Floats | Ints) -> Floats:
    return np.array([[left, bottom], [right, bottom], [right, top], [left, top]]).transpose(2, 0, 1)


def draw_means(
    ax: Axes, means: Floats, labels: Ints, view: Projection, used: np.ndarray | None = None, scale: float = 1
) -> None:
    """Means (K, dim) as ringed discs, which are hollow where ``used`` is false."""
    places, inside = view.project(means)
    filled = (np.ones(len(means), dtype=bool) if used is None else used)[inside, None]
    places, colour = places[inside], colours(labels[inside])
    area = scale * float(np.clip(300 / max(len(places), 1) ** 0.5, 12, 80))
    ax.scatter(
        places[:, 0],
        np.zeros(len(places)) if view.is_line else places[:, 1],
        area,
        np.where(filled, colour, 1.0),
        edgecolors=np.where(filled, 0.1, colour).tolist(),
        linewidths=area**0.5 / 6,
        zorder=3,
        clip_on=False,
    )


def layout() -> ConstrainedLayoutEngine:
    """For a figure of square panels under their sticks."""
    return ConstrainedLayoutEngine(h_pad=0.09, w_pad=0.06, compress=True)


def stick_above(ax: Axes) -> Axes:
    """Axes for a stick, as wide as ``ax`` and just over it."""
    return ax.inset_axes((0, 1.025, 1, 0.06))


def draw_stick(ax: Axes, weights: Floats, labels: Ints | None = None, marker: float | None = None) -> None:
    """A bar of length 1, cut into ``weights`` in their labels' colours. What is left of it stays blank.

    Labels are 0, 1, ... unless given. ``marker`` is a place on the stick to point at.
    """
    labels = np.arange(len(weights)) if labels is None else labels
    edges = np.concatenate([[0], np.cumsum(weights)])
    if len(weights) > MOST_PIECES:
        cells = np.linspace(0, edges[-1], MOST_PIECES + 1)
        edges, labels = cells, labels[np.searchsorted(edges[1:-1], (cells[:-1] + cells[1:]) / 2)]
    boxes = _boxes(edges[:-1], edges[1:], np.zeros(len(labels)), np.ones(len(labels)))
    ax.add_collection(PolyCollection(list(boxes), facecolors=colours(labels), linewidths=0))
    if marker is not None:
        ax.plot([marker, marker], [0, 1], color=INK, linewidth=1.5)
        ax.plot(marker, 1.25, marker="v", color=INK, markersize=9, clip_on=False)
    ax.set(xlim=(0, 1), ylim=(0, 1), xticks=[], yticks=[])
    ax.spines[:].set_color(FAINT)


def key_entry(text: str, colour: Any, rim: float = 0, marker: str = "o") -> Line2D:
    """A marker and its meaning, for a legend."""
    return Line2D([], [], ls="", marker=marker, ms=8, mfc=colour, mec=INK, mew=rim, label=text)
