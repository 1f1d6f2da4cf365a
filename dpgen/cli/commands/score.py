from functools import partial
from pathlib import Path

from dpgen.cli.job import Job, Shown, Task
from dpgen.cli.summary import show_scores
from dpgen.evaluation.label_files import score_file
from dpgen.storage.reading import StoredDataset

KEYS = ("column", "id", "noise", "header", "sep", "skip", "sheet")

show = show_scores


def tasks(job: Job) -> list[Task]:
    return [Task(partial(_score, job, job.path("data"), job.path("labels")))]


def _score(job: Job, folder: Path, file: Path) -> list[Shown]:
    results = score_file(StoredDataset(folder), file, name=_name(job, file), **{key: job[key] for key in KEYS})
    return [Shown(result.run, {"column": column}) for column, result in results.items()]


def _name(job: Job, file: Path) -> str | None:
    """No two runs of one sweep share a name."""
    settings = [f"{key}={job[key]}" for key in KEYS if key in job.swept]
    if "labels" not in job.swept and not settings:
        return job["name"]
    return ":".join(filter(None, [job["name"], str(file), None if job["name"] else job["column"], *settings]))
