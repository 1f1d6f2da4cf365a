from functools import partial

from dpgen.cli.commands import lines
from dpgen.cli.job import Job, Outcome, Row, Task
from dpgen.cli.terminal import progress_bar
from dpgen.generation.spec import Spec
from dpgen.storage.reading import StoredDataset
from dpgen.storage.writing import write_shard, write_spec


def tasks(job: Job) -> list[Task]:
    return [partial(_generate, job, spec) for spec in job.specs()]


def written(job: Job, spec: Spec) -> StoredDataset:
    """The whole dataset."""
    with progress_bar(spec.n, "row") as advance:
        if job.config.get("shards") is not None:
            write_shard(job.path("out"), spec, None, job["shards"], job["workers"], advance)
        return write_spec(job.path("out"), spec, job["workers"], advance)


def _generate(job: Job, spec: Spec) -> list[Row]:
    if job["shard"] is None:
        return [written(job, spec).row()]
    shards = job["shards"]
    with progress_bar(spec.n // shards if isinstance(shards, int) and shards > 0 else spec.n, "row") as advance:
        data = write_shard(job.path("out"), spec, job["shard"], shards, job["workers"], advance)
    return [data.row() | {"shard": job["shard"], "shards": shards, "complete": isinstance(data, StoredDataset)}]


def show(outcomes: list[Outcome]) -> str:
    complete = {outcome.row["dataset"] for outcome in outcomes if outcome.row.get("complete")}

    def describe(row: Row) -> str:
        line = f"{row['dataset']}  n={row['n']} dim={row['dim']} clusters={row['k_true']}"
        if "shard" not in row:
            return line
        state = "complete" if row["dataset"] in complete else "waiting for other shards"
        return f"{line}  shard {row['shard']} of {row['shards']}, {state}"

    return lines(outcomes, describe)
