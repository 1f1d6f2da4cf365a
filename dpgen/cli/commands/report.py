from functools import partial

from dpgen.cli.commands import lines
from dpgen.cli.frozen import scenarios_by_folder
from dpgen.cli.job import Job, Outcome, Task
from dpgen.errors import SpecError
from dpgen.evaluation.rows import Row
from dpgen.reporting.report import report


def tasks(job: Job) -> list[Task]:
    if job.swept and job["file"] is not None:
        raise SpecError(f"one file holds one report, so {next(iter(job.swept))} cannot be swept")
    return [Task(partial(_report, job))]


def _report(job: Job) -> list[Row]:
    """A row for each algorithm; or, for a person, one row with the text."""
    file = None if job["file"] is None else job.path("file")
    options = {key: job[key] for key in ("metric", "where", "heat_map")}
    board = report(job.path("out"), file, scenarios=scenarios_by_folder() if file else None, **options)
    if not job["json"]:
        return [{"text": board.text() + (f"\n\nreport: {file}" if file else "")}]
    common = dict.fromkeys(["dataset", "n", "dim", "k_true"]) | {"file": str(file) if file else None}
    return [common | record for record in board.records]


def show(outcomes: list[Outcome]) -> str:
    return lines(outcomes, lambda row: row["text"])
