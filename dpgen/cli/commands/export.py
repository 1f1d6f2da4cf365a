from functools import partial
from pathlib import Path

from dpgen.cli.commands import lines
from dpgen.cli.job import Job, Outcome, Task
from dpgen.errors import SpecError
from dpgen.evaluation.rows import Row
from dpgen.exchange.exporting import export
from dpgen.storage.reading import StoredDataset


def tasks(job: Job) -> list[Task]:
    if job.swept:
        raise SpecError("a sweep would write each export over the last; run export once for each file")
    return [Task(partial(_export, job, job.path("data"), job.path("file")))]


def _export(job: Job, folder: Path, file: Path) -> list[Row]:
    data = StoredDataset(folder)
    files = [str(path) for path in export(data, file, job["format"], workers=job["workers"])]
    return [data.record.row() | {"file": files[0], "files": files}]


def show(outcomes: list[Outcome]) -> str:
    return lines(outcomes, lambda row: "\n".join(row["files"]))
