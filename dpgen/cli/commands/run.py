import sys
from collections.abc import Callable
from functools import partial

from dpgen.checks import flag
from dpgen.cli.commands import generate
from dpgen.cli.job import Job, Outcome, Shown, Task
from dpgen.cli.summary import show_scores
from dpgen.cli.terminal import progress_bar
from dpgen.evaluation.records import Run
from dpgen.evaluation.runner import SMALL_FIT, check_timeout
from dpgen.storage.reading import StoredDataset
from dpgen.studies.grid import seeds_from
from dpgen.studies.tasks import DatasetPlan, RunTask, ToGenerate, ToLoad
from dpgen.studies.tuning import Collection, Tuners, search_from


def planner(jobs: list[Job]) -> Callable[[Job], list[Task]]:
    """A stored dataset is tuned on the sweep's other ones."""
    return partial(_tasks, Tuners(), Collection(job.path("data") for job in jobs if job["data"] is not None))


def _tasks(tuners: Tuners, collection: Collection, job: Job) -> list[Task]:
    plot = flag("plot", job["plot"])
    if job["data"] is None and job["shard"] is not None:
        keys = {"algorithm", "preprocess", "timeout", "tune", *(["plot"] if plot else [])}
        job.refuse(keys, "cannot go with shard=: one part cannot be scored")
        return generate.tasks(job)
    plans, pipeline = _datasets(job), job.pipeline()
    runs = [RunTask(plan, pipeline, seed, check_timeout(job["timeout"]), job["workers"]) for plan, seed in plans]
    if search := search_from(job["tune"]):
        runs += [tuners.task(task, search, collection) for task in runs]
    return [Task(partial(_run, job, task), 1 if plot else task.at_once) for task in runs]  # matplotlib has no threads


def _datasets(job: Job) -> list[tuple[DatasetPlan, int]]:
    """Each with the algorithm's seed."""
    if job["data"] is None:
        return [(ToGenerate(spec, job.path("out"), job["shards"]), spec.seed) for spec in job.specs()]
    job.refuse_dataset_keys()
    data = StoredDataset(job.path("data"))
    first = job["seed"] if "seed" in job.typed else data.record.origin.seed or 0
    return [(ToLoad.of(data), seed) for seed in seeds_from(first, job["repeats"])]


def show(outcomes: list[Outcome]) -> str:
    return show_scores(outcomes) if outcomes[0].job["shard"] is None else generate.show(outcomes)


def _run(job: Job, task: RunTask) -> list[Shown]:
    n, dim = task.dataset.shape
    if n * dim >= SMALL_FIT:
        with progress_bar(n, "row") as advance:
            data = task.dataset.open(task.workers, advance)
        if not job.swept and job["repeats"] == 1:
            print(f"fitting on {data.folder}", file=sys.stderr, flush=True)
    run = task.run()
    return [Shown(run, {"picture": _save_picture(run)} if job["plot"] else {})]


def _save_picture(run: Run) -> str:
    from dpgen.cli.commands.plot import save_plot  # it loads matplotlib

    assert run.dataset.folder
    path = run.dataset.folder / "pictures" / f"{run.predictions.parent.name if run.predictions else 'truth'}.png"
    save_plot(StoredDataset(run.dataset.folder), run, path)
    return str(path)
