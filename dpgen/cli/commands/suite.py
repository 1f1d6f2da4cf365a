import shlex
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial

from dpgen.checks import one_of
from dpgen.cli.job import Job, Outcome, Shown, Task
from dpgen.cli.summary import unseen_notes
from dpgen.errors import SpecError
from dpgen.evaluation.records import Run
from dpgen.studies.shipped import shipped_scores
from dpgen.studies.suite import Key, first_seed, suite_named
from dpgen.studies.tasks import RunTask
from dpgen.studies.tuning import Tuners

_first_seed = cache(first_seed)
"""All the jobs of a sweep get the same fresh seeds."""


def split(job: Job) -> list[Job]:
    """A job for each scenario, which a launcher can run side by side."""
    if swept := job.swept.keys() & {"version", "subset", "metric", "seed"}:
        raise SpecError(f"{min(swept)} takes one value, since the command ends in one leaderboard")
    if job["json"]:
        job.refuse({"file", "metric"}, "is for the leaderboard, and json=true prints the runs instead; choose one")
    if job["file"] is not None:
        from dpgen.reporting.report import report_path

        report_path(job.path("file"))
    one_of("metric", job["metric"], shipped_scores())
    seed = _first_seed(job["seed"]) if job["seed"] == "fresh" else first_seed(job["seed"])
    job = replace(job, config=job.config | {"seed": seed})
    return [replace(job, config=job.config | {"scenario": name}) for name in dict(_datasets(job))]


def _datasets(job: Job) -> list[Key]:
    return suite_named(str(job["version"])).datasets(job["subset"], job["track"], job["scenario"], job["seed"])


def planner(jobs: list[Job]) -> Callable[[Job], list[Task]]:
    _first_seed.cache_clear()
    return partial(_tasks, Tuners())


def _tasks(tuners: Tuners, job: Job) -> list[Task]:
    suite, options = suite_named(job["version"]), {key: job[key] for key in ("tune", "timeout", "workers")}
    runs = suite.tasks(_datasets(job), job.pipeline(), job.path("out"), tuners, **options)
    return [Task(partial(_run, suite.version, task), task.at_once) for task in runs]


def _run(version: str, task: RunTask) -> list[Shown]:
    return [Shown(task.run(), {"suite": version})]


def show(outcomes: list[Outcome]) -> str:
    from dpgen.reporting.leaderboard import Leaderboard
    from dpgen.reporting.report import write_report

    job, rows = outcomes[0].job, [outcome.row for outcome in outcomes]
    faults = Counter(f"{row['status']}: {row['reason']}" for row in rows if row["status"] != "ok")
    remarks = [f"({count} of {len(rows)}) {fault}" for fault, count in faults.most_common(10)]
    own = [outcome.run for outcome in outcomes if outcome.run]
    if len(own) < len(outcomes):
        return "\n".join(["No leaderboard, since some of the suite could not be run:", *remarks])
    runs = suite_named(job["version"]).with_shipped(own, {(row["scenario"], row["seed"]) for row in rows})
    is_tuned = any(run.tuning for run in own)  # like is compared with like
    board = Leaderboard([run for run in runs if is_tuned or not run.tuning], job["metric"], focus=_focus(own, runs))
    title = f"Suite {job['version']}, subset {job['subset']}, from seed {job['seed']}."
    if len(runs) > len(own):
        title += " Rows without a time are scores that ship with dpgen."
    if job["file"] is not None:
        write_report(job.path("file"), board, list(dict.fromkeys(_command(outcome.job) for outcome in outcomes)))
        remarks.append(f"report: {job.path('file')}")
    return "\n".join([title, board.text(), *remarks, *unseen_notes(own)])


def _focus(own: list[Run], every: list[Run]) -> str | None:
    """One algorithm among the shipped ones is tested against each of them, which needs fewer seeds than all pairs."""
    is_alone = len({run.algorithm.untuned_identity for run in own}) == 1 and len(every) > len(own)
    return own[-1].algorithm.identity if is_alone else None


def _command(job: Job) -> str:
    from dpgen.cli.reproduction import as_typed  # it loads the reporting layer

    keys = job.typed | {"version": job["version"], "seed": job["seed"]}
    return shlex.join(["python", "-m", "dpgen", "suite", *(f"{key}={as_typed(key, it)}" for key, it in keys.items())])
