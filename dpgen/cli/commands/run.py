import sys
from functools import partial

from dpgen.cli.commands.generate import written
from dpgen.cli.job import Job, Row, Task
from dpgen.cli.summary import show_scores
from dpgen.errors import SpecError
from dpgen.evaluation.algorithms import Algorithm
from dpgen.evaluation.results import result_row
from dpgen.evaluation.runner import evaluate
from dpgen.generation.spec import Spec
from dpgen.storage.reading import StoredDataset

show = show_scores
LONG_FIT = 10**5
"""Values in a dataset from which its fit is announced."""


def tasks(job: Job) -> list[Task]:
    if job["data"] is None:
        specs = job.specs()
        algorithm = _algorithm(job)
        return [partial(_run, job, spec, algorithm, spec.seed) for spec in specs]
    job.refuse_dataset_keys()
    first = job["seed"] if "seed" in job.typed else StoredDataset(job.path("data")).spec.get("seed", 0)
    algorithm = _algorithm(job)
    return [partial(_run, job, None, algorithm, seed) for seed in job.seeds(first)]


def _algorithm(job: Job) -> Algorithm:
    algorithm = job.plugin("algorithm")
    if not isinstance(algorithm, Algorithm):
        raise SpecError(f"algorithm must have the methods cluster and memory, got {algorithm!r}")
    return algorithm


def _run(job: Job, spec: Spec | None, algorithm: Algorithm, seed: int) -> list[Row]:
    data = written(job, spec) if spec else StoredDataset(job.path("data"))
    if data.n * data.dim >= LONG_FIT and not job.swept and job["repeats"] == 1:
        print(f"fitting on {data.folder}", file=sys.stderr, flush=True)
    return [result_row(data, evaluate(data, algorithm, seed=seed, workers=job["workers"]))]
