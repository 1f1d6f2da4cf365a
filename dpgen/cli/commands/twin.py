import json
from functools import lru_cache, partial
from pathlib import Path

from dpgen.checks import whole
from dpgen.cli.commands import lines
from dpgen.cli.job import Job, Outcome, Shown, Task
from dpgen.cli.summary import show_scores
from dpgen.cli.terminal import progress_bar
from dpgen.errors import SpecError
from dpgen.evaluation.pipeline import Pipeline
from dpgen.evaluation.rows import Row
from dpgen.evaluation.runner import check_timeout, run_stored
from dpgen.evaluation.twins import STEPS, Twins
from dpgen.evaluation.twins.truth import truth_pipeline
from dpgen.generation.origin import Twin
from dpgen.generation.spec import MAX_ROWS, make_spec
from dpgen.machine import thread_count
from dpgen.reporting.pictures import picture_path, save
from dpgen.reporting.pictures.twin import plot_twin
from dpgen.storage.reading import StoredDataset
from dpgen.storage.writing import write_spec
from dpgen.studies.grid import seeds_from


def tasks(job: Job) -> list[Task]:
    real = StoredDataset(job.path("data"))
    thread_count(job["workers"])
    check_timeout(job["timeout"])
    truth = truth_pipeline(real, job["truth"])
    if job["algorithm"] is None:
        job.refuse({"preprocess"}, "is for algorithm=; the steps before truth's algorithm are truth.preprocess=")
        job.refuse(() if truth else {"timeout"}, "has no effect, since no algorithm is run")
    if job["n"] is not None:
        whole("n", job["n"], high=MAX_ROWS)
    seeds = seeds_from(job["seed"], job["repeats"])
    if job["file"] is not None:
        picture_path(job.path("file"))
        if len(seeds) > 1 or job.swept.keys() - {"algorithm"}:
            raise SpecError("file names one picture; leave it out, and each twin keeps its own")
    algorithm = job.pipeline() if job["algorithm"] is not None else None
    return [Task(partial(_twin, job, real.folder.resolve(), seed, algorithm)) for seed in seeds]


@lru_cache(maxsize=4)
def _fitted(real: Path, truth: str, workers: int | None, timeout: float | None) -> Twins:
    """``truth`` is JSON, since a dict cannot be the key of a cache."""
    with progress_bar(STEPS, "%") as advance:
        return Twins(StoredDataset(real), workers, truth=json.loads(truth), timeout=timeout, progress=advance)


@lru_cache(maxsize=16)
def _draw(twins: Twins, folder: Path, picture: Path) -> None:
    """Once for a twin, however many algorithms then run on it."""
    save(plot_twin(twins, StoredDataset(folder)), picture)


def _twin(job: Job, real: Path, seed: int, algorithm: Pipeline | None) -> list[Row | Shown]:
    twins = _fitted(real, json.dumps(job["truth"]), job["workers"], job["timeout"])
    spec = make_spec(**twins.options(job["n"], seed))
    with progress_bar(spec.n, "row") as advance:
        data = write_spec(job.path("out"), spec, job["workers"], advance)
    picture = job.path("file") if job["file"] else data.folder / "pictures" / "twin.png"
    if job["file"] or not picture.exists():
        _draw(twins, data.folder.resolve(), picture.resolve())
    likeness = {"auc": twins.auc(), "file": str(picture)}
    if algorithm is None:
        return [data.record.row() | likeness]
    return [Shown(run_stored(data, algorithm, None, job["timeout"], job["workers"]), likeness)]


def show(outcomes: list[Outcome]) -> str:
    twins = {outcome.row["dataset"] or index: outcome for index, outcome in enumerate(outcomes)}
    made = [outcome.row for outcome in twins.values() if outcome.row["dataset"]]
    notes = ["AUC is how well a classifier tells twin from real: 0.5 is not at all, 1 is always"] if made else []
    notes += [
        f"The truth is {name}'s own partition. It favours {name} and its kind, and cannot say what suits your data"
        for name in dict.fromkeys(Twin(row).fitted_by for row in made)
        if name
    ]
    if outcomes[0].job["algorithm"] is None:
        return "\n".join([lines(list(twins.values()), _describe), *notes])
    return "\n".join([*map(_describe, made), *notes, "", show_scores(outcomes)])


def _describe(row: Row) -> str:
    verdict = " (a poor twin: what wins on it may not win on your data)" if Twin(row).poor else ""
    twin = f"{row['dataset']}  n={row['n']} clusters={row['k_true']} truth={row['mixture.truth']}"
    return f"{twin}\n  AUC {row['auc']:.2f}{verdict}; picture: {row['file']}"
