from functools import partial
from pathlib import Path

from dpgen.cli.commands import lines
from dpgen.cli.job import Job, Outcome, Task
from dpgen.cli.picturing import PROCESS_KEYS, refuse_sweep, settings
from dpgen.evaluation.rows import Row
from dpgen.reporting.pictures import gallery, picture_path, save


def tasks(job: Job) -> list[Task]:
    refuse_sweep(job)
    return [Task(partial(_gallery, job, picture_path(job.path("file"))))]


def _gallery(job: Job, file: Path) -> list[Row]:
    save(gallery(**settings(job, *PROCESS_KEYS, "n", "draws", "seed")), file)
    return [{"dataset": None, "n": int(job["n"]), "dim": int(job["dim"]), "k_true": None, "file": str(file)}]


def show(outcomes: list[Outcome]) -> str:
    return lines(outcomes, lambda row: row["file"])
