from functools import partial
from pathlib import Path

from dpgen.checks import whole
from dpgen.cli.commands import lines
from dpgen.cli.job import Job, Outcome, Task
from dpgen.cli.picturing import PROCESS_KEYS, refuse_sweep, scene_row, settings
from dpgen.cli.terminal import progress_bar
from dpgen.evaluation.rows import Row
from dpgen.reporting.pictures import animate


def tasks(job: Job) -> list[Task]:
    refuse_sweep(job)
    return [Task(partial(_animate, job, job.path("file")))]


def _animate(job: Job, file: Path) -> list[Row]:
    with progress_bar(whole("n", job["n"]), "point") as advance:
        scene = animate(file, advance=advance, **settings(job, *PROCESS_KEYS, "n", "frames", "fps", "seed"))
    return [scene_row(scene) | {"file": str(file)}]


def show(outcomes: list[Outcome]) -> str:
    return lines(outcomes, lambda row: row["file"])
