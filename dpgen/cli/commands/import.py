from functools import partial
from pathlib import Path

from dpgen.cli.commands import lines
from dpgen.cli.job import Job, Outcome, Task
from dpgen.evaluation.rows import Row
from dpgen.storage.exchange.importing import import_data
from dpgen.storage.exchange.table import listed

KEYS = ("labels", "label", "columns", "missing", "header", "decimal")
REPORTED = ("column_names", "class_names", "outlier_rows", "dropped_rows", "notes")


def tasks(job: Job) -> list[Task]:
    return [Task(partial(_import, job, job.path("file")))]


def _import(job: Job, file: Path) -> list[Row]:
    data = import_data(file, job.path("out"), **{key: job[key] for key in KEYS if job[key] is not None})
    return [data.record.row() | {key: getattr(data, key) for key in REPORTED}]


def _describe(row: Row) -> str:
    labelled = row["k_true"] is not None
    return "\n".join(
        [
            f"{row['dataset']}  n={row['n']} dim={row['dim']}" + f" clusters={row['k_true']}" * labelled,
            f"features: {listed(row['column_names'])}",
            *([f"classes: {listed(row['class_names'])}"] if labelled else []),
            *(f"note: {note}" for note in row["notes"]),
        ]
    )


def show(outcomes: list[Outcome]) -> str:
    return lines(outcomes, _describe)
