from functools import partial
from pathlib import Path
from typing import Any

from dpgen.checks import one_of
from dpgen.cli.commands import lines
from dpgen.cli.job import Job, Outcome, Task
from dpgen.cli.picturing import refuse_sweep, settings
from dpgen.evaluation.records import Run
from dpgen.evaluation.results import stored_runs
from dpgen.evaluation.rows import Row
from dpgen.evaluation.versions import recency
from dpgen.reporting.pictures import picture_path, plot, save
from dpgen.storage.reading import StoredDataset
from dpgen.storage.runs import read_labels

NO_RUN = "none"


def tasks(job: Job) -> list[Task]:
    refuse_sweep(job)
    data = StoredDataset(job.path("data"))
    return [Task(partial(_plot, job, picture_path(job.path("file")), _chosen_run(data.folder, job["run"])))]


def _chosen_run(dataset: Path, wanted: str | None) -> Run | None:
    """The latest run with labels that goes by that name."""
    if wanted == NO_RUN:
        return None
    runs = {run.predictions.parent.name: run for run in stored_runs(dataset)[0] if run.predictions}
    named = [
        run for folder, run in runs.items() if wanted in (None, run.algorithm.name) or Path(wanted or "").name == folder
    ]
    if wanted is not None and not named:
        one_of("run", wanted, {NO_RUN, *(run.algorithm.name for run in runs.values())})
    return max(named, key=recency, default=None)


def save_plot(data: StoredDataset, run: Run | None, file: Path, **options: Any) -> None:
    if run and run.predictions:
        name = f"{run.algorithm.name} (given K)" if run.given_k else run.algorithm.name
        options |= {"predicted": read_labels(run.predictions.parent), "name": name}
    save(plot(data, **options), file)


def _plot(job: Job, file: Path, run: Run | None) -> list[Row]:
    data = StoredDataset(job.path("data"))
    save_plot(data, run, file, **settings(job, "points"))
    folder = run.predictions.parent.name if run and run.predictions else None
    return [data.record.row() | {"file": str(file), "run": folder}]


def show(outcomes: list[Outcome]) -> str:
    return lines(outcomes, lambda row: row["file"] + (f"  run={row['run']}" if row["run"] else ""))
