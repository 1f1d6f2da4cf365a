"""Running a study's file, and writing its report."""

import json
import shlex
from collections.abc import Sequence
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from dpgen.checks import flag, one_of
from dpgen.errors import SpecError
from dpgen.evaluation.records import Run
from dpgen.evaluation.rows import row_of
from dpgen.reporting.comparison.metrics import metric_names
from dpgen.reporting.document.results import CellFormat
from dpgen.reporting.leaderboard import Leaderboard
from dpgen.reporting.report import FIGURE_FORMATS, write_figures, write_report, write_table
from dpgen.storage.atomic import scratch
from dpgen.studies.bundle import SCRIPT, write_bundle
from dpgen.studies.requirements import included
from dpgen.studies.study import Study, Workload
from dpgen.studies.study_file import StudyFile
from dpgen.studies.tasks import run_tasks

if TYPE_CHECKING:
    import pandas as pd

TABLES = ("leaderboard", "scenarios", "pairs", "tuning", "settings")
WRITTEN = ".written.json"
"""The files that the last report wrote. Only those are ever replaced or removed."""


@dataclass(frozen=True)
class StudyResult:
    runs: "pd.DataFrame" = field(repr=False)
    leaderboard: Leaderboard
    folder: Path
    """Of the report."""


class StudyReport:
    """Its settings are checked when it is made, before any fit."""

    def __init__(self, file: StudyFile, study: Study) -> None:
        keys, self.file = file.keys, file
        self.metrics = metric_names(keys.get("metric", "ari"))
        self.form = CellFormat(**{key: keys[key] for key in ("spread", "digits") if key in keys})
        self.figure_format = one_of("figure_format", keys.get("figure_format", "pdf"), FIGURE_FORMATS)
        self.focus = None if "focus" not in keys else _focus(str(keys["focus"]), study)
        included(file)
        folder = file.report_folder
        if folder.exists() and not (folder / WRITTEN).exists() and (folder.is_file() or any(folder.iterdir())):
            raise SpecError(
                f"the report goes in {folder}, which holds other files; move it, or rename {file.path.name}"
            )

    def write(self, runs: Sequence[Run], call: str) -> Leaderboard:
        """``call`` is the line that runs the study. The current folder must be the study's."""
        board, folder = Leaderboard(runs, self.metrics, focus=self.focus), self.file.report_folder
        commands = [
            call,
            "# Or on another machine, with the same version of every package:",
            shlex.join(["python", f"{folder.name}/{SCRIPT}"]),
        ]
        with scratch(folder.parent) as draft:
            write_report(draft / "report.html", board, commands)
            for name in TABLES:
                try:
                    table = board.table(name, spread=self.form.spread, digits=self.form.digits)
                except SpecError:  # these runs give no such table: nothing was tuned, say
                    continue
                for suffix in (".tex", ".md", ".csv"):
                    write_table(draft / f"{name}{suffix}", table)
            if board.figures:
                write_figures(draft / "figures", board, self.figure_format)
            write_bundle(draft, self.file, runs)
            _publish(draft, folder)
        return board


def _focus(name: str, study: Study) -> str:
    names = [pipeline.record.name for pipeline in study.pipelines]
    if (count := names.count(one_of("focus", name, set(names)))) > 1:
        raise SpecError(f"focus={name} could mean any of {count} settings; list one of them under its own name")
    return name


def _publish(draft: Path, folder: Path) -> None:
    """Replace the last report. Files that the user has put beside it stay."""
    written = sorted(path.relative_to(draft).as_posix() for path in draft.rglob("*") if path.is_file())
    earlier = json.loads((folder / WRITTEN).read_bytes()) if (folder / WRITTEN).exists() else []
    folder.mkdir(exist_ok=True)
    for path in [path for path in folder.rglob("*") if path.relative_to(folder).as_posix() in {*earlier} - {*written}]:
        path.unlink()
    (folder / WRITTEN).write_text(json.dumps(written), encoding="utf-8")
    for name in written:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (draft / name).replace(folder / name)


def study(
    file: str | PathLike[str],
    *,
    out: str | PathLike[str] | None = None,
    workers: int | None = None,
    dry_run: bool = False,
) -> StudyResult | Workload:
    """Run the study that a YAML file describes, and write its report into a folder beside that file.

    ``out`` stands in place of the file's own. A ``dry_run`` checks the file, and only counts the fits.
    """
    import pandas as pd

    read, start = StudyFile.read(Path(file).expanduser()), Path.cwd()
    root = None if out is None else Path(out).expanduser().absolute()
    call = shlex.join(["python", "-c", f"import dpgen; dpgen.study({json.dumps(read.path.name)})"])
    with read.at_its_folder():
        chosen = read.study(root, workers)
        report = StudyReport(read, chosen)
        if flag("dry_run", dry_run):
            return chosen.workload()
        runs = list(run_tasks(chosen.tasks()))
        frame = pd.DataFrame([row_of(run) | read.paths_of(run, start) for run in runs])
        return StudyResult(frame, report.write(runs, call), read.report_folder)
