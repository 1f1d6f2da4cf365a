"""The demo in characters. A cluster is a letter: small for its points, capital for its mean."""

import os
import shutil
import sys
from string import ascii_lowercase

import numpy as np

from dpgen.arrays import Floats, Ints
from dpgen.model.scene import Scene
from dpgen.reporting.pictures.colours import colours
from dpgen.reporting.pictures.marks import MOST_MEANS, POINTS
from dpgen.reporting.pictures.projection import Projection
from dpgen.reporting.wording import counted

BLANK = -1
OTHER_LINES = 9
"""Those around the plot: the stick and its marker, the frame, the key, the title and the prompt."""


class TextScreen:
    def __init__(self) -> None:
        self._live = sys.stdout.isatty() and os.environ.get("TERM") != "dumb"
        self._coloured = self._live and not os.environ.get("NO_COLOR")

    def show(self, scene: Scene, view: Projection) -> None:
        columns, rows = shutil.get_terminal_size()
        height = max(5, min(rows - OTHER_LINES, 40))
        width = max(10, min(columns - 3, 4 * height))
        home = "\x1b[H\x1b[J" if self._live else ""
        print(home + "\n".join([*self._stick(scene, width), *self._plot(scene, view, width, height), scene.title]))

    def read(self) -> str:
        """The next line, or "" at the end of input."""
        line = sys.stdin.readline()
        if not (sys.stdin.isatty() and sys.stdout.isatty() and line.endswith("\n")):
            print()  # nothing has echoed the Enter
        return line

    def close(self) -> None:
        sys.stdout.flush()

    def _stick(self, scene: Scene, width: int) -> list[str]:
        pieces = np.searchsorted(np.cumsum(scene.weights), (np.arange(width) + 0.5) / width)
        pieces[pieces == len(scene.weights)] = BLANK
        marker = ""
        if len(scene.X):
            column = int(scene.places[-1] * width)
            marker, pieces[column] = " " * (1 + column) + "v", scene.labels[-1]  # even if thinner than a character
        return [marker, f"[{self._line(pieces, np.zeros(width, dtype=bool), solid=True)}]"]

    def _plot(self, scene: Scene, view: Projection, width: int, height: int) -> list[str]:
        grid, capital = np.full((height, width), BLANK), np.zeros((height, width), dtype=bool)
        labels = scene.labels[-POINTS:]
        cells, inside = _cells(scene.X[-POINTS:], view, width, height)
        if view.is_line:
            _stack(grid[1:], cells[1], labels[inside])
        else:
            grid[cells] = labels[inside]
        cells, shown = _cells(scene.means[:MOST_MEANS], view, width, height)
        grid[cells], capital[cells] = np.flatnonzero(shown), True
        ranges = [f"{name}: {a:.3g} to {b:.3g}" for name, a, b in zip(view.names, view.low, view.high, strict=True)]
        beyond = [f"{counted(int((~inside).sum()), 'point')} beyond the frame"] * (not inside.all())
        edge = f"+{'-' * width}+"
        body = [f"|{self._line(*row)}|" for row in zip(grid[::-1], capital[::-1], strict=True)]
        return [edge, *body, edge, "; ".join(ranges), "; ".join(["a point", "A mean", "v latest draw", *beyond])]

    def _line(self, labels: Ints, capital: np.ndarray, solid: bool = False) -> str:
        # The 6 x 6 x 6 cube of colours, which every terminal and multiplexer knows.
        codes = 16 + np.clip((255 * colours(labels) - 35) // 40, 0, 5).astype(int) @ [36, 6, 1]
        text = ""
        for label, big, code in zip(labels, capital, codes, strict=True):
            letter = ascii_lowercase[label % 26].upper() if big else ascii_lowercase[label % 26]
            painted = f"\x1b[{'7;' * bool(solid or big)}38;5;{code}m{letter}\x1b[0m" if self._coloured else letter
            text += " " if label == BLANK else painted
        return text


def _cells(X: Floats, view: Projection, width: int, height: int) -> tuple[tuple[Ints, Ints], np.ndarray]:
    """The rows, counted from the bottom, and columns of the points that are in the frame, and which those are."""
    places, inside = view.project(X)
    shares = np.minimum((places[inside] - view.low) / (view.high - view.low), 1 - 1e-9)
    rows = np.zeros(len(shares)) if view.is_line else shares[:, 1] * height
    return (rows.astype(int), (shares[:, 0] * width).astype(int)), inside


def _stack(grid: Ints, columns: Ints, labels: Ints) -> None:
    """Fill the grid with a histogram: a character a point until the tallest bar reaches the top."""
    step = max(1.0, np.bincount(columns).max(initial=0) / len(grid))
    for column in np.unique(columns):
        bar = np.sort(labels[columns == column])
        bar = bar[np.arange(0, len(bar) - 0.5, step).astype(int)]
        grid[: len(bar), column] = bar
