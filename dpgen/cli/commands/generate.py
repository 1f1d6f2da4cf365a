from functools import partial

from dpgen.cli.commands import lines
from dpgen.cli.job import Job, Outcome, Row, Task
from dpgen.cli.terminal import progress_bar
from dpgen.generation.spec import Spec
from dpgen.storage.writing import write_shard, write_spec


def tasks(job: Job) -> list[Task]:
    return [Task(partial(_generate, job, spec)) for spec in job.specs()]


def _generate(job: Job, spec: Spec) -> list[Row]:
    out, shard, shards = job.path("out"), job["shard"], job["shards"]
    is_part = shard is not None and isinstance(shards, int) and shards > 0
    with progress_bar(spec.n // shards if is_part else spec.n, "row") as advance:
        if shard is not None or shards is not None:
            dataset = write_shard(out, spec, shard, shards, job["workers"], advance)
        if shard is None:
            return [write_spec(out, spec, job["workers"], advance).record.row()]
    complete = dataset.folder is not None and dataset.folder.exists()
    return [dataset.row() | {"shard": shard, "shards": shards, "complete": complete}]


def show(outcomes: list[Outcome]) -> str:
    complete = {outcome.row["dataset"] for outcome in outcomes if outcome.row.get("complete")}

    def describe(row: Row) -> str:
        line = f"{row['dataset']}  n={row['n']} dim={row['dim']} clusters={row['k_true']}"
        if "shard" not in row:
            return line
        state = "complete" if row["dataset"] in complete else "waiting for other shards"
        return f"{line}  shard {row['shard']} of {row['shards']}, {state}"

    return lines(outcomes, describe)
