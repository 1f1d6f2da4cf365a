from functools import partial

from dpgen.cli.commands import lines
from dpgen.cli.job import Job, Outcome, Row, Task
from dpgen.cli.terminal import progress_bar
from dpgen.generation.spec import Spec
from dpgen.storage.reading import StoredDataset
from dpgen.storage.writing import write_spec


def tasks(job: Job) -> list[Task]:
    return [partial(_generate, job, spec) for spec in job.specs()]


def written(job: Job, spec: Spec) -> StoredDataset:
    with progress_bar(spec.n, "row") as advance:
        return write_spec(job.path("out"), spec, job["workers"], advance)


def _generate(job: Job, spec: Spec) -> list[Row]:
    return [written(job, spec).row()]


def show(outcomes: list[Outcome]) -> str:
    return lines(outcomes, lambda row: f"{row['dataset']}  n={row['n']} dim={row['dim']} clusters={row['k_true']}")
