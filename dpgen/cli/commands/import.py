from functools import partial
from pathlib import Path
from typing import Any

from dpgen.cli.commands import lines
from dpgen.cli.job import Job, Outcome, Task
from dpgen.cli.overrides import split_names
from dpgen.evaluation.rows import Row
from dpgen.exchange.importing import data_files, import_file
from dpgen.exchange.table import listed

KEYS = ("labels", "label", "columns", "id", "noise", "categories", "missing")
LAYOUT_KEYS = ("header", "sep", "skip", "sheet", "decimal")
REPORTED = ("column_names", "class_names", "outlier_rows", "dropped_rows", "notes")


def tasks(job: Job) -> list[Task]:
    keys = {key: job[key] for key in (*KEYS, *LAYOUT_KEYS) if job[key] is not None}
    for key in ("label", "labels"):
        if isinstance(text := keys.get(key), str) and text.startswith("[") and text.endswith("]"):
            keys[key] = split_names(text)
    files = data_files(job.path("file"), several="labels" not in keys)
    return [Task(partial(_import, file, job.path("out"), keys)) for file in files]


def _import(file: Path, out: Path, keys: dict[str, Any]) -> list[Row]:
    data = import_file(file, out, **keys)
    return [data.record.row() | {key: getattr(data, key) for key in REPORTED}]


def _describe(row: Row) -> str:
    labelled = row["k_true"] is not None
    return "\n".join(
        [
            f"{row['dataset']}  n={row['n']} dim={row['dim']}" + (f" clusters={row['k_true']}" if labelled else ""),
            f"features: {listed(row['column_names'])}",
            *([f"classes: {listed(row['class_names'])}"] if labelled else []),
            *(f"note: {note}" for note in row["notes"]),
        ]
    )


def show(outcomes: list[Outcome]) -> str:
    return lines(outcomes, _describe)
