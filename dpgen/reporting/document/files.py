"""Writing a report in the format that its file's suffix names."""

import csv
import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.backends.backend_pdf import PdfPages

from dpgen.errors import SpecError
from dpgen.reporting.document.blocks import Block, Chart
from dpgen.reporting.document.canvas import STYLE
from dpgen.reporting.document.contents import contents
from dpgen.reporting.document.latex import as_latex
from dpgen.reporting.document.page import as_html
from dpgen.reporting.document.plain import as_markdown
from dpgen.reporting.leaderboard import Leaderboard
from dpgen.storage.atomic import replacing

TEXTS = {".html": as_html, ".md": as_markdown, ".tex": as_latex}
SUFFIXES = (*TEXTS, ".csv", ".pdf")


def write_report(path: Path, board: Leaderboard, commands: list[str], heat_map: Sequence[str]) -> None:
    suffix = path.suffix.lower()
    if suffix == ".pdf" and not board.standings.grid.cases:
        raise SpecError("every dataset has one cluster, so there are no figures; any other format has their table")
    blocks = contents(board, commands, heat_map, illustrated=suffix in (".html", ".pdf"))
    with replacing(path) as draft, matplotlib.rc_context(STYLE):
        if suffix == ".csv":
            _write_csv(draft, board.records)
        elif suffix == ".pdf":
            _write_figures(draft, blocks)
        else:
            draft.write_text(TEXTS[suffix](blocks), encoding="utf-8")


def _write_figures(path: Path, blocks: Iterable[Block]) -> None:
    with PdfPages(path, metadata={"CreationDate": None}) as pages:
        for block in blocks:
            for figure in block.figures if isinstance(block, Chart) else []:
                pages.savefig(figure)


def _write_csv(path: Path, records: list[dict[str, Any]]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([list(records[0]), *(map(_cell, record.values()) for record in records)])


def _cell(value: Any) -> Any:
    """A leading apostrophe keeps a spreadsheet from taking a name for a formula."""
    if isinstance(value, dict):
        return json.dumps(value, ensure_ascii=False)
    return "'" + value if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")) else value
