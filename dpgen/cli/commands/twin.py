from functools import lru_cache, partial
from pathlib import Path

from dpgen.checks import whole
from dpgen.cli.commands import lines
from dpgen.cli.job import Job, Outcome, Shown, Task
from dpgen.cli.summary import show_scores
from dpgen.errors import SpecError
from dpgen.evaluation.pipeline import Pipeline
from dpgen.evaluation.rows import Row
from dpgen.evaluation.runner import run_stored
from dpgen.evaluation.twins import Twins
from dpgen.generation.spec import MAX_ROWS, make_spec
from dpgen.machine import thread_count
from dpgen.reporting.pictures import picture_path, save
from dpgen.reporting.pictures.twin import plot_twin
from dpgen.storage.reading import StoredDataset
from dpgen.storage.writing import write_spec
from dpgen.studies.grid import seeds_from

POOR = 0.75
"""The AUC from which a twin is called poor."""


def tasks(job: Job) -> list[Task]:
    real = StoredDataset(job.path("data")).folder
    thread_count(job["workers"])
    if job["n"] is not None:
        whole("n", job["n"], high=MAX_ROWS)
    seeds = seeds_from(job["seed"], job["repeats"])
    if job["file"] is not None:
        picture_path(job.path("file"))
        if len(seeds) > 1 or job.swept.keys() - {"algorithm"}:
            raise SpecError("file names one picture; leave it out, and each twin keeps its own")
    algorithm = job.pipeline() if job["algorithm"] is not None else None
    return [Task(partial(_twin, job, real.resolve(), seed, algorithm)) for seed in seeds]


@lru_cache(maxsize=1)
def _fitted(real: Path, workers: int | None) -> Twins:
    return Twins(StoredDataset(real), workers)


@lru_cache(maxsize=1000)
def _compared(twins: Twins, folder: Path, picture: Path) -> float:
    """Once for a twin, however many algorithms then run on it."""
    data = StoredDataset(folder)
    auc = twins.auc(data)
    save(plot_twin(twins.real, data, auc), picture)
    return auc


def _twin(job: Job, real: Path, seed: int, algorithm: Pipeline | None) -> list[Row | Shown]:
    twins = _fitted(real, job["workers"])
    data = write_spec(job.path("out"), make_spec(**twins.options(job["n"], seed)), job["workers"])
    picture = job.path("file") if job["file"] else data.folder / "pictures" / "twin.png"
    likeness = {"auc": _compared(twins, data.folder.resolve(), picture.resolve()), "file": str(picture)}
    if algorithm is None:
        return [data.record.row() | likeness]
    return [Shown(run_stored(data, algorithm, None, job["timeout"], job["workers"]), likeness)]


def show(outcomes: list[Outcome]) -> str:
    twins = {outcome.row["dataset"] or index: outcome for index, outcome in enumerate(outcomes)}
    made = [outcome for outcome in twins.values() if outcome.row["dataset"]]
    legend = "AUC is how well a classifier tells twin from real: 0.5 is not at all, 1 is always"
    if outcomes[0].job["algorithm"] is None:
        return "\n".join([lines(list(twins.values()), _describe), *[legend] * bool(made)])
    return "\n".join([*(_describe(outcome.row) for outcome in made), legend, "", show_scores(outcomes)])


def _describe(row: Row) -> str:
    verdict = " (a poor twin: what wins on it may not win on your data)" * (row["auc"] >= POOR)
    twin = f"{row['dataset']}  n={row['n']} clusters={row['k_true']}"
    return f"{twin}\n  AUC {row['auc']:.2f}{verdict}; picture: {row['file']}"
