from functools import partial

from dpgen.cli.commands import lines
from dpgen.cli.job import Job, Outcome, Task
from dpgen.cli.reproduction import command_lines
from dpgen.errors import SpecError
from dpgen.evaluation.rows import Row
from dpgen.reporting.comparison.selection import as_filters
from dpgen.reporting.report import report, report_path, write_report


def tasks(job: Job) -> list[Task]:
    if job.swept and job["file"] is not None:
        raise SpecError(f"one file holds one report, so {next(iter(job.swept))} cannot be swept")
    return [Task(partial(_report, job))]


def _report(job: Job) -> list[Row]:
    """A row for each algorithm; or, for a person, one row with the text."""
    file = None if job["file"] is None else report_path(job.path("file"))
    board = report(job.path("out"), **{key: job[key] for key in ("metric", "where", "heat_map")})
    if file:
        own = {"metric": job["metric"], "file": file.name, "heat_map": job["heat_map"]}
        keys = as_filters(job["where"]) | {key: [value] for key, value in own.items() if value}
        write_report(file, board, command_lines(board.runs, job.path("out"), keys))
    if not job["json"]:
        return [{"text": board.text() + (f"\n\nreport: {file}" if file else "")}]
    common = dict.fromkeys(["dataset", "n", "dim", "k_true"]) | {"file": str(file) if file else None}
    return [common | record for record in board.records]


def show(outcomes: list[Outcome]) -> str:
    return lines(outcomes, lambda row: row["text"])
