from functools import partial

from dpgen.checks import whole
from dpgen.cli.commands import lines
from dpgen.cli.job import Job, Outcome, Task
from dpgen.errors import SpecError
from dpgen.evaluation.rows import Row
from dpgen.exchange.exporting import check_destination
from dpgen.storage.reading import StoredDataset
from dpgen.storage.soft_truth import write_posterior


def tasks(job: Job) -> list[Task]:
    data, file = StoredDataset(job.path("data")), job.path("file")
    if file.suffix.lower() != ".parquet":
        raise SpecError(f"file must end in .parquet, got {file}")
    check_destination(file)
    return [Task(partial(_write, job, data, None if job["top"] is None else whole("top", job["top"], high=1000)))]


def _write(job: Job, data: StoredDataset, top: int | None) -> list[Row]:
    write_posterior(data, job.path("file"), top)
    return [data.record.row() | {"file": str(job.path("file"))}]


def show(outcomes: list[Outcome]) -> str:
    return lines(outcomes, lambda row: f"wrote {row['file']}")
