"""Comparing the stored runs."""

from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

from dpgen.errors import SpecError
from dpgen.evaluation.results import stored_rows
from dpgen.reporting.comparison.metrics import metric_named
from dpgen.reporting.comparison.selection import as_filters, select
from dpgen.reporting.document.commands import reproduction
from dpgen.reporting.document.files import SUFFIXES, write_report
from dpgen.reporting.document.sweep_charts import heat_map_keys
from dpgen.reporting.leaderboard import Leaderboard
from dpgen.reporting.pictures import picture_path


def report(
    out: str | PathLike[str] = "datasets",
    file: str | PathLike[str] | None = None,
    *,
    metric: str = "ari",
    where: Mapping[str, Any] | None = None,
    heat_map: Sequence[str] | None = None,
    scenarios: Mapping[str, str] | None = None,
) -> Leaderboard:
    """Rank the runs stored under ``out``, and write the whole report to ``file`` if one is given.

    ``file`` ends in .html, .md, .tex, .csv (the leaderboard) or .pdf (the figures). ``where`` keeps the runs that
    have a value, or one of a list: ``{"algorithm": ["bgm", "kmeans"], "dim": 2}``. ``heat_map`` is two swept keys.
    ``scenarios`` names scenarios by their datasets' folder names, and is used if it covers them all.
    """
    root, filters = Path(out).expanduser(), as_filters(where or {})
    path = None if file is None else picture_path(file, *SUFFIXES)
    metric_named(metric)
    if not (runs := list(stored_rows(root))):
        raise SpecError(f"{root} holds no runs; make some, as with: python -m dpgen -m algorithm=bgm,kmeans repeats=10")
    chosen = select(runs, filters, other_keys=("file", "metric", "heat_map", "out"))
    if scenarios and all(Path(run["dataset"]).name in scenarios for run in chosen):
        chosen = [{**run, "scenario": scenarios[Path(run["dataset"]).name]} for run in chosen]
    board = Leaderboard(chosen, metric)
    keys = heat_map_keys(board.standings.grid, heat_map)
    if path:
        own = {"metric": metric, "file": path.name} | ({"heat_map": keys} if heat_map else {})
        write_report(path, board, reproduction(board.standings.grid, root, own, filters), keys)
    return board
