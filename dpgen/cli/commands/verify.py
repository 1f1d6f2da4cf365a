from functools import partial
from pathlib import Path

from dpgen.cli.commands import lines
from dpgen.cli.job import Job, Outcome, Task
from dpgen.evaluation.rows import Row
from dpgen.machine import readable_bytes
from dpgen.storage.reading import StoredDataset
from dpgen.storage.verifying import verify


def tasks(job: Job) -> list[Task]:
    return [Task(partial(_verify, job.path("data")))]


def _verify(folder: Path) -> list[Row]:
    return [StoredDataset(folder).record.row() | {"status": "ok"} | vars(verify(folder))]


def show(outcomes: list[Outcome]) -> str:
    def describe(row: Row) -> str:
        return f"{row['dataset']}  ok: files={row['files']} runs={row['runs']} size={readable_bytes(row['bytes'])}"

    return lines(outcomes, describe)
