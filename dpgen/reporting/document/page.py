"""Blocks as one HTML page that loads nothing and runs nothing."""

import base64
import io
import warnings
from collections.abc import Iterable

import jinja2
from matplotlib.figure import Figure

from dpgen.reporting.charts.canvas import Figures
from dpgen.reporting.document.blocks import Block

DPI = 160
PIXELS = 100
"""To an inch of a figure, on the page."""


def as_html(blocks: Iterable[Block], template: str = "page.html") -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    parts = [(type(block).__name__, block) for block in blocks]
    return environment.get_template(template).render(
        parts=parts, figures=Figures(block for _, block in parts), source=_source, pixels=PIXELS
    )


def _source(figure: Figure, dense: bool) -> str:
    buffer = io.BytesIO()
    with warnings.catch_warnings():
        if dense:
            figure.savefig(buffer, format="png", dpi=DPI)
        else:
            warnings.filterwarnings("ignore", "Glyph .* missing")  # the browser draws the text, in its own fonts
            figure.savefig(buffer, format="svg", metadata={"Date": None})
    return f"data:image/{'png' if dense else 'svg+xml'};base64,{base64.b64encode(buffer.getvalue()).decode()}"
