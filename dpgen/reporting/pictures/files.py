"""Figures in files, which appear whole or not at all, and in notebooks."""

import io
from os import PathLike
from pathlib import Path

from matplotlib.figure import Figure

from dpgen.errors import SpecError
from dpgen.storage.atomic import replacing

STILL = (".png", ".svg", ".pdf")
DPI = 150


class NotebookFigure(Figure):
    """A plain Figure shows in Jupyter only after pyplot has been used. This one always does."""

    def _repr_png_(self) -> bytes:
        self.savefig(buffer := io.BytesIO(), format="png", dpi=100)
        return buffer.getvalue()


def picture_path(file: str | PathLike[str], *suffixes: str) -> Path:
    """``file``, once it is known to end in one of the suffixes: those of a still picture unless given."""
    path, suffixes = Path(file).expanduser(), suffixes or STILL
    if path.suffix.lower() not in suffixes:
        raise SpecError(f"file must end in {' or '.join(suffixes)}, got {path}")
    if path.is_dir():
        raise SpecError(f"file must name a file, and {path} is a folder")
    return path


def save(figure: Figure, file: str | PathLike[str]) -> Path:
    """Write a figure as PNG, SVG or PDF, by the file's suffix."""
    path = picture_path(file)
    with replacing(path) as draft:
        figure.savefig(draft, dpi=DPI)
    return path
