"""Comparing runs, and writing the report in the format that its file's suffix names."""

import csv
import json
from collections.abc import Iterable, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from matplotlib.backends.backend_pdf import PdfPages

from dpgen.errors import SpecError
from dpgen.evaluation.records import Run
from dpgen.evaluation.results import stored_runs
from dpgen.evaluation.rows import Result, runs_in
from dpgen.exchange.spreadsheet import escape_formula
from dpgen.reporting.comparison.metrics import metric_named
from dpgen.reporting.comparison.selection import as_filters, select
from dpgen.reporting.document.canvas import Figures
from dpgen.reporting.document.contents import whole_report
from dpgen.reporting.document.latex import as_latex
from dpgen.reporting.document.page import as_html
from dpgen.reporting.document.plain import as_markdown
from dpgen.reporting.leaderboard import Leaderboard
from dpgen.reporting.pictures import picture_path
from dpgen.reporting.reproduction import python_calls
from dpgen.reporting.wording import shortened
from dpgen.storage.atomic import replacing
from dpgen.studies.suite import with_scenarios

if TYPE_CHECKING:
    import pandas as pd

TEXTS = {".html": as_html, ".md": as_markdown, ".tex": as_latex}
MOST_UNREADABLE = 5


def report(
    runs: "str | PathLike[str] | pd.DataFrame | Iterable[Run | Result]" = "datasets",
    file: str | PathLike[str] | None = None,
    *,
    metric: str = "ari",
    where: Mapping[str, Any] | None = None,
    heat_map: Sequence[str] | None = None,
    out: str | PathLike[str] | None = None,
) -> Leaderboard:
    """Rank runs, and write the whole report to ``file`` if one is given.

    ``runs`` is a folder (also called ``out``), a DataFrame as from ``load_results``, or what ``evaluate`` returned.
    ``file`` ends in .html, .md, .tex, .csv (the leaderboard) or .pdf (the figures). ``where`` keeps the runs that
    have a value, or one of a list: ``{"algorithm": ["bgm", "kmeans"], "dim": 2}``. ``heat_map`` is two swept keys.
    """
    path = None if file is None else report_path(file)
    metric_named(metric)
    found, notes = _read(runs if out is None else out)
    chosen = select(found, as_filters(where or {}), other_keys=("file", "metric", "heat_map", "out"))
    board = Leaderboard(with_scenarios(chosen), metric, heat_map, notes)
    if path:
        write_report(path, board, python_calls(board.runs))
    return board


def _read(source: Any) -> tuple[list[Run], list[str]]:
    """The runs, and sentences about those that could not be read."""
    if hasattr(source, "to_dict"):
        return runs_in(source), []
    if not isinstance(source, str | PathLike):
        given = source if isinstance(source, Iterable) else [source]
        runs = [each.run if isinstance(each, Result) else each for each in given]
        if not all(isinstance(run, Run) for run in runs):
            raise SpecError("runs must be a folder, a DataFrame as from load_results, or a list of evaluate's results")
        return runs, []
    runs, unreadable = stored_runs(root := Path(source).expanduser())
    notes = [f"Skipped, since it cannot be read: {shortened(reason, 400)}." for reason in unreadable[:MOST_UNREADABLE]]
    if len(unreadable) > MOST_UNREADABLE:
        notes.append(f"{len(unreadable) - MOST_UNREADABLE:,} more were skipped likewise.")
    if not runs:
        raise SpecError(" ".join([f"{root} holds no runs; run some algorithms first.", *notes]))
    return runs, notes


def report_path(file: str | PathLike[str]) -> Path:
    return picture_path(file, *TEXTS, ".csv", ".pdf")


def write_report(path: Path, board: Leaderboard, commands: list[str], heat_map: Sequence[str] = ()) -> None:
    """``commands`` are the lines that make its runs again."""
    suffix = path.suffix.lower()
    if suffix == ".pdf" and not board.ranking.matrix.datasets:
        raise SpecError("every dataset has one cluster, so there are no figures; any other format has their table")
    illustrated = suffix in (".html", ".pdf")
    blocks = whole_report(board.ranking, board.notes, commands, heat_map or board.heat_map, illustrated)
    with replacing(path) as draft:
        if suffix == ".csv":
            _write_csv(draft, board.records)
        elif suffix == ".pdf":
            with PdfPages(draft, metadata={"CreationDate": None}) as pages:
                for figure in Figures(blocks).values():
                    pages.savefig(figure)
        else:
            draft.write_text(TEXTS[suffix](blocks), encoding="utf-8")


def _write_csv(path: Path, records: list[dict[str, Any]]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([list(records[0]), *(map(_cell, record.values()) for record in records)])


def _cell(value: Any) -> Any:
    if isinstance(value, dict):
        return json.dumps(value, ensure_ascii=False)
    return escape_formula(value) if isinstance(value, str) else value
