"""Comparing runs, and writing the report in the format that its file's suffix names."""

import inspect
import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure

from dpgen.checks import one_of
from dpgen.errors import SpecError
from dpgen.evaluation.records import Run
from dpgen.evaluation.results import stored_runs
from dpgen.evaluation.rows import Result, runs_in
from dpgen.reporting.comparison.metrics import metric_names
from dpgen.reporting.comparison.selection import as_filters, select, still_current
from dpgen.reporting.comparison.settings import distinct
from dpgen.reporting.document.blocks import Chart, Commands, Heading
from dpgen.reporting.document.latex import as_latex
from dpgen.reporting.document.page import as_html
from dpgen.reporting.document.plain import as_markdown
from dpgen.reporting.leaderboard import Leaderboard, PaperTable, as_csv
from dpgen.reporting.pictures import picture_path, save
from dpgen.reporting.reproduction import python_calls
from dpgen.reporting.wording import shortened
from dpgen.storage.atomic import replacing
from dpgen.studies.suite import with_scenarios

if TYPE_CHECKING:
    import pandas as pd

TEXTS = {".html": as_html, ".md": as_markdown, ".tex": as_latex}
FIGURE_FORMATS = ("pdf", "png", "svg")
MOST_UNREADABLE = 5


def report(
    runs: "str | PathLike[str] | pd.DataFrame | Iterable[Run | Result]" = "datasets",
    file: str | PathLike[str] | None = None,
    *,
    metric: str | Sequence[str] = "ari",
    focus: str | None = None,
    where: Mapping[str, Any] | None = None,
    exclude: Mapping[str, Any] | None = None,
    heat_map: Sequence[str] | None = None,
    table: str | None = None,
    spread: str = "sd",
    digits: int = 3,
    figures: str | PathLike[str] | None = None,
    figure_format: str = "pdf",
    out: str | PathLike[str] | None = None,
) -> Leaderboard:
    """Rank runs, and write the whole report, or the one ``table``, to ``file`` if one is given.

    ``runs`` is a folder (also called ``out``), a DataFrame as from ``load_results``, or what ``evaluate`` returned.
    ``file`` ends in .html, .md, .tex, .csv (the leaderboard) or .pdf (the figures). ``figures`` is a folder that
    gets a file for each figure. ``where`` keeps the runs that have a value, or one of a list, and ``exclude`` drops
    them: ``{"algorithm": ["bgm", "kmeans"], "dim": 2}``. ``heat_map`` is two swept keys.
    """
    path = None if file is None else report_path(file, table)
    metric_names(metric)
    one_of("figure_format", figure_format, FIGURE_FORMATS)
    if table is None and (spread, digits) != ("sd", 3):
        raise SpecError("spread and digits are those of one table; name it, as in table=leaderboard")
    found, notes = _read(runs if out is None else out)
    filters = as_filters({**(where or {}), **{f"{key}!": value for key, value in (exclude or {}).items()}})
    if any(key.startswith(("track", "scenario")) for key in filters):
        found = with_scenarios(found)
    chosen = select(found, filters, other_keys=inspect.signature(report).parameters)
    chosen, left_out = still_current(chosen, found, filters)
    board = Leaderboard(with_scenarios(chosen), metric, focus=focus, heat_map=heat_map, notes=left_out + notes)
    one = None if table is None else board.table(table, spread=spread, digits=digits)
    if path and one:
        write_table(path, one)
    elif path:
        write_report(path, board, python_calls(board.runs))
    if figures is not None:
        write_figures(Path(figures).expanduser(), board, figure_format)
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


def report_path(file: str | PathLike[str], table: str | None = None) -> Path:
    return picture_path(file, *((".tex", ".md", ".csv") if table else (*TEXTS, ".csv", ".pdf")))


def write_report(path: Path, board: Leaderboard, commands: list[str]) -> None:
    """``commands`` are the lines that make its runs again."""
    suffix = path.suffix.lower()
    with replacing(path) as draft:
        if suffix == ".csv":
            draft.write_text(as_csv(board.records), encoding="utf-8")
        elif suffix == ".pdf":
            with PdfPages(draft, metadata={"CreationDate": None}) as pages:
                for figure in _figures(board).values():
                    pages.savefig(figure)
        else:
            blocks = [block for block in board.sections() if suffix == ".html" or not isinstance(block, Chart)]
            blocks += [Heading("To reproduce"), Commands(commands)]
            used = [a for a, b in pairwise(blocks) if not (isinstance(a, Heading) and isinstance(b, Heading))]
            draft.write_text(TEXTS[suffix]([*used, blocks[-1]]), encoding="utf-8")


def write_table(path: Path, table: PaperTable) -> None:
    """In LaTeX its label is the file's name, so that the tables of one paper differ."""
    texts = {".tex": table.latex(path.stem), ".md": table.markdown(), ".csv": table.csv()}
    with replacing(path) as draft:
        draft.write_text(texts[path.suffix.lower()], encoding="utf-8")


def write_figures(folder: Path, board: Leaderboard, suffix: str) -> None:
    """Under names that LaTeX and every file system take."""
    if folder.exists() and not folder.is_dir():
        raise SpecError(f"figures must name a folder, and {folder} is a file")
    figures = _figures(board)
    stems = distinct(re.sub(r"[^a-z0-9-]+", "_", name.lower()).strip("_") for name in figures)
    for stem, figure in zip(stems, figures.values(), strict=True):
        save(figure, folder / f"{stem.replace(' #', '-')}.{suffix}")


def _figures(board: Leaderboard) -> Mapping[str, Figure]:
    if not board.figures:
        raise SpecError("every dataset has one cluster, so there are no figures; any other format has their table")
    return board.figures
