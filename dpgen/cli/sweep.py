"""Running jobs, here or through a Hydra launcher. In a sweep, a task that fails is a row."""

from collections.abc import Callable, Iterator
from typing import Any

from dpgen.cli.hydra_keys import runs_here
from dpgen.cli.job import Job, Outcome, Task, attempt
from dpgen.cli.terminal import progress_bar
from dpgen.errors import SpecError


def run_jobs(
    jobs: list[Job], tasks_of: Callable[[Job], list[Task]], launcher: dict[str, Any], variables: dict[str, str]
) -> Iterator[Outcome]:
    """Every job's outcomes. Raises SpecError, having yielded nothing, if all the input is bad."""
    plan, refused = [], []
    for job in jobs:
        try:
            plan.append((job, tasks_of(job)))
        except SpecError as error:
            refused.append(Outcome.failure(job, error))
    outcomes, anything_ran = _run_here(plan), False
    if plan and not runs_here(launcher):
        from dpgen.cli.launching import launch

        outcomes = launch(plan, launcher, variables)
    for outcome in outcomes:
        if outcome.refused:
            refused.append(outcome)
        else:
            anything_ran = True
            yield outcome
    if refused and not anything_ran:
        raise SpecError(refused[0].row["reason"])
    yield from refused


def _run_here(plan: list[tuple[Job, list[Task]]]) -> Iterator[Outcome]:
    tasks = [(job, task) for job, its in plan for task in its]
    done: Iterator[list[Outcome]] = (attempt(*entry) for entry in tasks)
    if any(task.at_once > 1 for _, task in tasks):
        from dpgen.studies.tasks import side_by_side  # it loads the evaluation layer

        done = side_by_side(lambda entry: attempt(*entry), tasks, lambda entry: entry[1].at_once)
    with progress_bar(len(tasks), "run") as advance:
        for outcomes in done:
            yield from outcomes
            advance(1)
