"""What the report's charts share: their size, and a colour and marker for each algorithm."""

import textwrap
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.image import AxesImage
from matplotlib.ticker import LogLocator, NullFormatter

from dpgen.arrays import Floats
from dpgen.reporting.comparison.matrix import AlgorithmRuns
from dpgen.reporting.comparison.ranking import Ranking
from dpgen.reporting.document.blocks import Block, Chart
from dpgen.reporting.pictures.colours import INK, NOISE, colours
from dpgen.reporting.pictures.files import NotebookFigure
from dpgen.reporting.wording import shortened

STYLE: Any = {
    "text.parse_math": False,  # a name may hold dollar signs
    "text.usetex": False,
    "font.size": 10,
    "axes.titlesize": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.useoffset": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "dpgen",
    "pdf.fonttype": 42,
}
"""In force while charts are built, and while they are saved."""
MOST_DRAWN = 30
MARKERS = "osD^vP<X>p*hd"
OPTIMAL: dict[str, Any] = {"color": INK, "linestyle": "--", "linewidth": 1}
PANELS_IN_A_ROW = 5


class ChartFigure(NotebookFigure):
    """It keeps the report's style wherever it is saved."""

    def savefig(self, *args: Any, **kwargs: Any) -> None:
        with matplotlib.rc_context(STYLE):
            super().savefig(*args, **kwargs)


class Figures(Mapping[str, Figure]):
    """The figures of some blocks, by name. Each is drawn when it is first asked for."""

    def __init__(self, blocks: Iterable[Block]) -> None:
        charts = [block for block in blocks if isinstance(block, Chart)]
        self._draw = {name: draw for chart in charts for name, draw in chart.figures.items()}
        self._drawn: dict[str, Figure] = {}

    def __getitem__(self, name: str) -> Figure:
        if name not in self._draw:
            raise KeyError(f"there is no figure called {name}; there are {', '.join(self)}")
        if name not in self._drawn:
            with matplotlib.rc_context(STYLE):
                self._drawn[name] = self._draw[name]()
        return self._drawn[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._draw)

    def __len__(self) -> int:
        return len(self._draw)

    def __repr__(self) -> str:
        return f"Figures({', '.join(self)})"


def drawn(ranking: Ranking) -> list[tuple[int, AlgorithmRuns, dict[str, Any]]]:
    """The leading algorithms and the focus, each with its column and its look."""
    chosen = ranking.order[:MOST_DRAWN]
    if ranking.focus is not None and ranking.focus not in chosen:
        chosen[-1] = ranking.focus
    algorithms = ranking.matrix.algorithms
    return [(column, algorithms[column], look_of(i, name_of(algorithms[column]))) for i, column in enumerate(chosen)]


def look_of(index: int, label: str) -> dict[str, Any]:
    """A legend would pass over a label that begins with an underscore."""
    (colour,) = colours(np.array([index]))
    return {"color": colour, "marker": MARKERS[index % len(MARKERS)], "markersize": 5, "label": " " + label}


def name_of(algorithm: AlgorithmRuns, most: int = 36) -> str:
    """A long label loses its middle, since its end is what tells namesakes apart."""
    label = algorithm.label
    return label if len(label) <= most else shortened(label, most // 2) + label[-most // 2 :]


def canvas(x: str, y: str, title: str = "", size: tuple[float, float] = (4.8, 3.3)) -> tuple[Figure, Axes]:
    figure = ChartFigure(figsize=size, layout="constrained")
    ax = figure.subplots()
    ax.set(xlabel=x, ylabel=y, title=title)
    return figure, ax


def panels(algorithms: list[AlgorithmRuns], x: str, y: str, sharey: bool = True) -> tuple[Figure, list[Axes]]:
    """A small panel for each algorithm, under its name."""
    rows = -(-len(algorithms) // PANELS_IN_A_ROW)
    columns = -(-len(algorithms) // rows)
    figure = ChartFigure(figsize=(max(3.2, 0.7 + 1.65 * columns), 0.6 + 1.55 * rows), layout="constrained")
    axes = figure.subplots(rows, columns, sharey=sharey, squeeze=False).ravel().tolist()
    for ax in axes[len(algorithms) :]:
        ax.remove()
    for ax, algorithm in zip(axes, algorithms, strict=False):
        ax.set_title(textwrap.fill(name_of(algorithm, 40), 22), size=9)
        ax.tick_params(labelsize=8)
    figure.supxlabel(x, size=10)
    figure.supylabel(y, size=10)
    return figure, axes[: len(algorithms)]


def shade(
    ax: Axes, values: Floats, texts: list[list[str]], low: float, high: float, origin: Any = "upper"
) -> AxesImage:
    """A heat map, with a text in each cell."""
    image = ax.imshow(values, "Blues", aspect="auto", origin=origin, vmin=low, vmax=high, interpolation="none")
    ax.set_facecolor(NOISE)
    size = 8 if max(len(text) for row in texts for text in row) < 6 else 6.5
    for (i, j), value in np.ndenumerate(values):
        if texts[i][j]:
            ink = "white" if value - low > 0.6 * (high - low) else INK
            ax.text(j, i, texts[i][j], ha="center", va="center", size=size, color=ink, in_layout=False)
    return image


def add_legend(figure: Figure, ax: Axes) -> Figure:
    """In room of its own: below the axes, or above panels, which have their common label below."""
    place: Any = "outside upper right" if figure.get_supxlabel() else "outside lower center"
    labels = ax.get_legend_handles_labels()[1]
    if not labels:
        return figure
    columns = int(np.clip(68 // (max(map(len, labels)) + 6), 1, 4))
    figure.set_figheight(figure.get_figheight() + 0.2 * -(-len(labels) // columns))
    figure.legend(loc=place, ncols=columns, frameon=False, fontsize=9, columnspacing=1)
    return figure


def labelled_canvas(x: str, y: str, lines: int) -> tuple[Figure, Axes]:
    """With room for ``label_ends``."""
    return canvas(x, y, size=(5.6, max(3.3, 0.8 + 0.2 * min(lines, MOST_DRAWN))))


def label_ends(figure: Figure, ax: Axes, ends: list[tuple[Any, Any, str, Any]]) -> None:
    """Name each line to the right of the axes, from the x and y of its end, its label and its colour."""
    ends = sorted(ends, key=lambda end: end[1])
    scale = ax.yaxis.get_transform().transform
    low, high = scale(np.array(ax.get_ylim()))
    wanted = (scale(np.array([end[1] for end in ends])) - low) / (high - low)
    # Each label moves up until it is a line of text above the last, and then all move down into the frame.
    steps = np.arange(len(ends)) * 0.17 / (figure.get_figheight() - 0.7)
    heights = np.minimum(np.maximum.accumulate(wanted - steps), 1 - steps.max(initial=0)) + steps
    for (x, y, label, colour), height in zip(ends, heights, strict=True):
        line = {"arrowstyle": "-", "color": colour, "linewidth": 0.8, "linestyle": ":", "relpos": (0, 0.5)}
        ax.annotate(label, (x, y), (1.06, height), textcoords="axes fraction", va="center", size=9, arrowprops=line)


def plain_log_ticks(axis: Axis) -> None:
    """The usual ones are written as mathematics, which the style turns off."""
    low, high = axis.get_view_interval()
    axis.set_major_locator(LogLocator(subs=(1, 2, 5) if high < 100 * low else (1,)))
    axis.set_major_formatter(lambda x, _: f"{x:,.0f}" if 1 <= x < 1e7 else f"{x:g}")
    axis.set_minor_formatter(NullFormatter())
