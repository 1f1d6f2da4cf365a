from functools import partial
from pathlib import Path

from dpgen.checks import flag
from dpgen.cli.commands import lines
from dpgen.cli.job import Job, Outcome, Task
from dpgen.cli.terminal import table
from dpgen.evaluation.rows import Row
from dpgen.machine import readable_bytes
from dpgen.studies.inventory import inventory


def tasks(job: Job) -> list[Task]:
    return [Task(partial(_list, job.path("out"), flag("prune", job["prune"])))]


def _list(out: Path, prune: bool) -> list[Row]:
    return [vars(version) for version in inventory(out, prune)]


def show(outcomes: list[Outcome]) -> str:
    if not outcomes:
        return "no runs are stored"
    rows = [outcome.row for outcome in outcomes]
    if any(row.get("status") == "failed" for row in rows):
        return lines(outcomes, str)
    header = ["algorithm", "code", "version", "date", "runs", "trials", "size", "state"]
    return "\n".join([table(header, list(map(_cells, rows))), _advice(rows)])


def _cells(row: Row) -> list[str]:
    state = "removed" if row["removed"] else "superseded" if row["superseded"] else "current"
    return [
        row["algorithm"],
        row["code"][:6] or "-",
        row["version"] or "-",
        (row["created"] or "-")[:10],
        f"{row['runs']:,}",
        f"{row['trials']:,}",
        readable_bytes(row["bytes"]),
        "scored labels" if row["algorithm_kind"] == "labels" else state,
    ]


def _advice(rows: list[Row]) -> str:
    if not (older := [row for row in rows if row["superseded"]]):
        return "nothing is superseded"
    runs, trials, size = (sum(row[key] for row in older) for key in ("runs", "trials", "bytes"))
    what = f"runs={runs:,} trials={trials:,} size={readable_bytes(size)}"
    return f"removed: {what}" if older[0]["removed"] else f"superseded: {what}. Add prune=true to remove them"
