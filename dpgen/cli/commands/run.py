import sys
from functools import partial
from pathlib import Path

from dpgen.checks import flag
from dpgen.cli.algorithm import algorithm_of
from dpgen.cli.commands import generate
from dpgen.cli.job import Job, Outcome, Row, Task
from dpgen.cli.summary import show_scores
from dpgen.evaluation.algorithms import Algorithm
from dpgen.evaluation.results import Result, result_row
from dpgen.evaluation.runner import evaluate
from dpgen.generation.spec import Spec
from dpgen.storage.reading import StoredDataset

LONG_FIT = 10**5
"""Values in a dataset from which its fit is announced."""


def tasks(job: Job) -> list[Task]:
    flag("plot", job["plot"])
    if job["data"] is None and job["shard"] is not None:
        algorithm_of(job)
        return generate.tasks(job)  # one part cannot be scored
    if job["data"] is None:
        specs = job.specs()
        algorithm = algorithm_of(job)
        return [partial(_run, job, spec, algorithm, spec.seed) for spec in specs]
    job.refuse_dataset_keys()
    first = job["seed"] if "seed" in job.typed else StoredDataset(job.path("data")).spec.get("seed", 0)
    algorithm = algorithm_of(job)
    return [partial(_run, job, None, algorithm, seed) for seed in job.seeds(first)]


def show(outcomes: list[Outcome]) -> str:
    return show_scores(outcomes) if outcomes[0].job["shard"] is None else generate.show(outcomes)


def _run(job: Job, spec: Spec | None, algorithm: Algorithm, seed: int) -> list[Row]:
    data = generate.written(job, spec) if spec else StoredDataset(job.path("data"))
    if data.n * data.dim >= LONG_FIT and not job.swept and job["repeats"] == 1:
        print(f"fitting on {data.folder}", file=sys.stderr, flush=True)
    result = evaluate(data, algorithm, seed=seed, timeout=job["timeout"], workers=job["workers"], isolate=True)
    row = result_row(data, result)
    return [row | {"picture": str(_save_picture(data, result))} if job["plot"] else row]


def _save_picture(data: StoredDataset, result: Result) -> Path:
    from dpgen.cli.commands.plot import save_plot  # it loads matplotlib

    run = Path(result.predictions).parent if result.predictions else None
    path = data.folder / "pictures" / f"{run.name if run else 'truth'}.png"
    save_plot(data, run, path)
    return path
