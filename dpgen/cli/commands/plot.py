from functools import partial
from pathlib import Path
from typing import Any

from dpgen.checks import one_of
from dpgen.cli.commands import lines
from dpgen.cli.job import Job, Outcome, Row, Task
from dpgen.cli.picturing import refuse_sweep, settings
from dpgen.reporting.pictures import picture_path, plot, save
from dpgen.storage.reading import StoredDataset
from dpgen.storage.records import read_record
from dpgen.storage.runs import LABELS, RECORD, read_labels, stored_runs

NO_RUN = "none"


def tasks(job: Job) -> list[Task]:
    refuse_sweep(job)
    data = StoredDataset(job.path("data"))
    return [partial(_plot, job, picture_path(job.path("file")), _chosen_run(data.folder, job["run"]))]


def _chosen_run(dataset: Path, wanted: str | None) -> Path | None:
    """The latest run with labels that goes by that name."""
    if wanted == NO_RUN:
        return None
    runs = {
        folder: record["result"]["algorithm"] for folder, record in stored_runs(dataset) if LABELS in record["files"]
    }
    if wanted is not None:
        named = {folder: name for folder, name in runs.items() if wanted == name or Path(wanted).name == folder.name}
        if not named:
            one_of("run", wanted, {NO_RUN, *runs.values()})
        runs = named
    return max(runs, key=lambda run: (run / RECORD).stat().st_mtime_ns, default=None)


def save_plot(data: StoredDataset, run: Path | None, file: Path, **options: Any) -> None:
    if run:
        result = read_record(run / RECORD)["result"]
        options |= {"predicted": read_labels(run), "name": result["algorithm"] + " (given K)" * result["given_k"]}
    save(plot(data, **options), file)


def _plot(job: Job, file: Path, run: Path | None) -> list[Row]:
    data = StoredDataset(job.path("data"))
    save_plot(data, run, file, **settings(job, "points"))
    return [data.row() | {"file": str(file), "run": run.name if run else None}]


def show(outcomes: list[Outcome]) -> str:
    return lines(outcomes, lambda row: row["file"] + (f"  run={row['run']}" if row["run"] else ""))
