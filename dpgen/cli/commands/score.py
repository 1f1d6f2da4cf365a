from functools import partial
from pathlib import Path

from dpgen.cli.job import Job, Shown, Task
from dpgen.cli.summary import show_scores
from dpgen.evaluation.runner import labels_folder, score_labels
from dpgen.storage.exchange.formats import uncompressed
from dpgen.storage.exchange.labels import predictions, read_label_columns
from dpgen.storage.reading import StoredDataset

show = show_scores


def tasks(job: Job) -> list[Task]:
    return [Task(partial(_score, job, job.path("data"), job.path("labels")))]


def _score(job: Job, folder: Path, file: Path) -> list[Shown]:
    data = StoredDataset(folder)
    columns = read_label_columns(file, data.n, job["column"], data.ids)
    answers = [predictions(column) for column in columns]  # all are checked before any is stored
    rows = []
    for column, labels in zip(columns, answers, strict=True):
        name = _run_name(job, file, column.name, len(columns) > 1)
        replaced = labels_folder(data, name).exists()
        notes = [*column.notes, *([f"replaced the earlier run called {name}"] if replaced else [])]
        rows.append(Shown(score_labels(data, labels, name), {"column": column.name, "note": "; ".join(notes) or None}))
    return rows


def _run_name(job: Job, file: Path, column: str, several: bool) -> str:
    """No two columns or files of one command share a name."""
    if "labels" in job.swept:
        parts = [job["name"], str(file)]
    else:
        parts = [job["name"] or (uncompressed(file).name if ".result" in file.name else uncompressed(file).stem)]
    with_column = several or (job["column"] is not None and job["name"] is None)
    return ":".join(filter(None, [*parts, column * with_column]))
