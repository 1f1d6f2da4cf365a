import shlex
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from dpgen.checks import one_of
from dpgen.cli.job import Job, Outcome, Shown, Task
from dpgen.cli.summary import unseen_notes
from dpgen.errors import SpecError
from dpgen.studies.suite import shipped_scores, suite_named
from dpgen.studies.tasks import RunTask
from dpgen.studies.tuning import Tuners, search_from


def split(job: Job) -> list[Job]:
    """A job for each scenario, which a launcher can run side by side."""
    if swept := job.swept.keys() & {"version", "subset", "metric"}:
        raise SpecError(f"{min(swept)} takes one value, since the command ends in one leaderboard")
    if job["file"] is not None:
        if job["json"]:
            raise SpecError("file= saves the leaderboard, and json=true prints the runs instead; choose one")
        one_of("suffix of file", job.path("file").suffix.lower(), (".md", ".tex", ".csv"))
    suite = suite_named(str(job["version"]))
    one_of("metric", job["metric"], shipped_scores())
    scenarios = dict(suite.datasets(job["subset"], job["scenario"]))
    return [replace(job, config=job.config | {"scenario": name}) for name in scenarios]


def planner(jobs: list[Job]) -> Callable[[Job], list[Task]]:
    return partial(_tasks, Tuners())


def _tasks(tuners: Tuners, job: Job) -> list[Task]:
    suite, pipeline = suite_named(job["version"]), job.pipeline()
    datasets = suite.datasets(job["subset"], job["scenario"])
    runs = [suite.task(*key, pipeline, job.path("out"), job["timeout"], job["workers"]) for key in datasets]
    if search := search_from(job["tune"]):
        runs += [suite.tuned(task, search, tuners, job.path("out")) for task in runs]
    return [Task(partial(_run, suite.version, task), task.at_once) for task in runs]


def _run(version: str, task: RunTask) -> list[Shown]:
    return [Shown(task.run(), {"suite": version})]


def show(outcomes: list[Outcome]) -> str:
    from dpgen.reporting.leaderboard import Leaderboard
    from dpgen.reporting.report import write_report

    job, rows = outcomes[0].job, [outcome.row for outcome in outcomes]
    faults = Counter(f"{row['status']}: {row['reason']}" for row in rows if row["status"] != "ok")
    remarks = [f"({count} of {len(rows)}) {fault}" for fault, count in faults.most_common(10)]
    if any(row["dataset"] is None for row in rows):
        return "\n".join(["No leaderboard, since some of the suite could not be run:", *remarks])
    runs = [outcome.run for outcome in outcomes if outcome.run]
    datasets = {(row["scenario"], row["seed"]) for row in rows}
    board = Leaderboard(suite_named(job["version"]).with_shipped(runs, datasets), job["metric"])
    remarks += unseen_notes(runs)
    title = f"Suite {job['version']}, subset {job['subset']}. Rows without a time are scores that ship with dpgen."
    if job["file"] is not None:
        commands = [shlex.join(["python", "-m", "dpgen", "suite", *words]) for words in _typed(outcomes)]
        write_report(job.path("file"), board, commands, [])
        remarks.append(f"leaderboard: {job.path('file')}")
    return "\n".join([title, board.text(), *remarks])


def _typed(outcomes: list[Outcome]) -> list[tuple[str, ...]]:
    """The words that ask for each of the sweep's jobs."""
    return list(dict.fromkeys(tuple(f"{k}={v}" for k, v in outcome.job.typed.items()) for outcome in outcomes))
