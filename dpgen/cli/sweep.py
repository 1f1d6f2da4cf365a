"""Running jobs, here or through a Hydra launcher. In a sweep, a task that fails is a row."""

import pickle
import sys
from collections.abc import Callable, Iterator
from contextlib import redirect_stdout
from typing import Any

from dpgen.cli.config import Invocation, quoted
from dpgen.cli.job import Job, Outcome, Task
from dpgen.cli.terminal import progress_bar
from dpgen.errors import SpecError
from dpgen.storage.atomic import scratch

Plan = list[tuple[Job, list[Task]]]


def run_jobs(invocation: Invocation, jobs: list[Job], tasks_of: Callable[[Job], list[Task]]) -> Iterator[Outcome]:
    """Every job's outcomes. Raises SpecError, having yielded nothing, if all the input is bad."""
    plan, refused = [], []
    for job in jobs:
        try:
            plan.append((job, tasks_of(job)))
        except SpecError as error:
            refused.append(Outcome.failure(job, error))
    launched = plan and any("hydra/launcher=" in text for text in invocation.hydra_arguments)
    anything_ran = False
    for outcome in _launch(invocation, plan) if launched else _run_here(plan):
        if outcome.refused:
            refused.append(outcome)
        else:
            anything_ran = True
            yield outcome
    if refused and not anything_ran:
        raise SpecError(refused[0].row["reason"])
    yield from refused


def _attempt(job: Job, task: Task) -> list[Outcome]:
    try:
        with redirect_stdout(sys.stderr if job["json"] else sys.stdout):
            return [Outcome(job, row) for row in task()]
    except Exception as error:
        return [Outcome.failure(job, error)]


def _run_here(plan: Plan) -> Iterator[Outcome]:
    with progress_bar(sum(len(tasks) for _, tasks in plan), "run") as advance:
        for job, tasks in plan:
            for task in tasks:
                yield from _attempt(job, task)
                advance(1)


class _Launched:
    """The function that a launcher calls for each job. It is pickled each time, hence the packed plan."""

    def __init__(self, plan: Plan) -> None:
        self._packed = [pickle.dumps(entry) for entry in plan]

    def __call__(self, config: Any) -> list[Outcome]:
        job, tasks = pickle.loads(self._packed[config.job_index])
        return [outcome for task in tasks for outcome in _attempt(job, task)]


def _launch(invocation: Invocation, plan: Plan) -> Iterator[Outcome]:
    from hydra._internal.callbacks import Callbacks
    from hydra.core.global_hydra import GlobalHydra
    from hydra.core.plugins import Plugins
    from hydra.types import HydraContext

    with scratch(plan[0][0].path("out")) as folder:
        config = invocation.compose([f"hydra.sweep.dir={quoted(str(folder))}"], with_hydra=True)
        context = HydraContext(GlobalHydra.instance().config_loader(), Callbacks(config))
        launcher = Plugins.instance().instantiate_launcher(context, _Launched(plan), config)
        for result in launcher.launch([[f"+job_index={i}"] for i in range(len(plan))], initial_job_idx=0):
            yield from result.return_value
