"""What the report's charts share: their size, and a colour and marker for each algorithm."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter

from dpgen.reporting.comparison.matrix import AlgorithmRuns
from dpgen.reporting.comparison.ranking import Ranking
from dpgen.reporting.document.blocks import Block, Chart
from dpgen.reporting.pictures.colours import colours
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
MOST_DRAWN = 12
MARKERS = "osD^vP<X>p*h"


class ChartFigure(NotebookFigure):
    """It keeps the report's style wherever it is saved."""

    def savefig(self, *args: Any, **kwargs: Any) -> None:
        with matplotlib.rc_context(STYLE):
            super().savefig(*args, **kwargs)


class Figures(Mapping[str, Figure]):
    """The figures of some blocks, by name. Each is drawn when it is first asked for."""

    def __init__(self, blocks: Iterable[Block]) -> None:
        with matplotlib.rc_context(STYLE):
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
    """The leading algorithms, each with its column and its look."""
    palette = colours(np.arange(MOST_DRAWN))
    return [
        (column, algorithm, {"color": colour, "marker": marker, "markersize": 5, "label": " " + name_of(algorithm)})
        for (column, algorithm), colour, marker in zip(ranking.ranked, palette, MARKERS, strict=False)
    ]


def name_of(algorithm: AlgorithmRuns, most: int = 36) -> str:
    """A long label loses its middle, since its end is what tells namesakes apart."""
    label = algorithm.label
    return label if len(label) <= most else shortened(label, most // 2) + label[-most // 2 :]


def canvas(x: str, y: str, title: str = "", size: tuple[float, float] = (4.8, 3.3)) -> tuple[Figure, Axes]:
    figure = ChartFigure(figsize=size, layout="constrained")
    ax = figure.subplots()
    ax.set(xlabel=x, ylabel=y, title=title)
    return figure, ax


def add_legend(figure: Figure, ax: Axes) -> Figure:
    """Below the axes, in room of its own."""
    labels = ax.get_legend_handles_labels()[1]
    columns = int(np.clip(68 // (max(map(len, labels)) + 6), 1, 3))
    figure.set_figheight(figure.get_figheight() + 0.2 * -(-len(labels) // columns))
    figure.legend(loc="outside lower center", ncols=columns, frameon=False, fontsize=9, columnspacing=1)
    return figure


def plain_log_ticks(axis: Axis) -> None:
    """The usual ones are written as mathematics, which the style turns off."""
    low, high = axis.get_view_interval()
    axis.set_major_locator(LogLocator(subs=(1, 2, 5) if high < 200 * low else (1,)))
    axis.set_major_formatter("{x:g}")
    axis.set_minor_formatter(NullFormatter())
