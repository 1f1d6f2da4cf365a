from functools import partial

from dpgen.cli.commands import lines
from dpgen.cli.job import Job, Outcome, Task
from dpgen.cli.reproduction import command_lines
from dpgen.errors import SpecError
from dpgen.evaluation.rows import Row
from dpgen.reporting.comparison.selection import as_filters
from dpgen.reporting.report import report, report_path, write_report

KEYS = ("metric", "focus", "heat_map", "table", "spread", "digits", "figures", "figure_format")


def tasks(job: Job) -> list[Task]:
    if job.swept and (job["file"], job["figures"]) != (None, None):
        raise SpecError(f"one file holds one report, so {next(iter(job.swept))} cannot be swept")
    return [Task(partial(_report, job))]


def _report(job: Job) -> list[Row]:
    """A row for each algorithm, or for each of a table's numbers; or, for a person, one row with the text."""
    file = None if job["file"] is None else report_path(job.path("file"), job["table"])
    options = {key: job[key] for key in KEYS}
    board = report(job.path("out"), file if job["table"] else None, where=job["where"], **options)
    if file and not job["table"]:
        own = {"metric": job["metric"], "file": file.name} | {key: job[key] for key in ("focus", "heat_map")}
        keys = as_filters(job["where"]) | {key: [value] for key, value in own.items() if value}
        write_report(file, board, command_lines(board.runs, job.path("out"), keys))
    shown = board.table(job["table"], spread=job["spread"], digits=job["digits"]) if job["table"] else board
    if not job["json"]:
        remarks = board.omissions() if job["table"] else []
        written = [f"{name}: {path}" for name, path in (("report", file), ("figures", job["figures"])) if path]
        return [{"text": "\n\n".join(filter(None, [repr(shown), "\n".join(remarks), "\n".join(written)]))}]
    common = dict.fromkeys(["dataset", "n", "dim", "k_true"]) | {"file": str(file) if file else None}
    return [common | record for record in shown.records]


def show(outcomes: list[Outcome]) -> str:
    return lines(outcomes, lambda row: row["text"])
