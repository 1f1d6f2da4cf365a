import shlex
from collections import Counter
from dataclasses import replace
from functools import partial

from dpgen.checks import one_of
from dpgen.cli.algorithm import algorithm_of
from dpgen.cli.commands import generate
from dpgen.cli.frozen import suite_named
from dpgen.cli.job import Job, Outcome, Row, Task
from dpgen.errors import SpecError
from dpgen.evaluation.algorithms import Algorithm
from dpgen.evaluation.results import result_row
from dpgen.evaluation.runner import evaluate
from dpgen.evaluation.suite import METRICS, check_fingerprint
from dpgen.generation.generating import generate_spec


def split(job: Job) -> list[Job]:
    """A job for each scenario, which a launcher can run side by side."""
    if swept := job.swept.keys() & {"version", "subset", "metric"}:
        raise SpecError(f"{min(swept)} takes one value, since the command ends in one leaderboard")
    if job["file"] is not None:
        if job["json"]:
            raise SpecError("file= saves the leaderboard, and json=true prints the runs instead; choose one")
        one_of("suffix of file", job.path("file").suffix.lower(), (".md", ".tex", ".csv"))
    suite = suite_named(str(job["version"]))
    one_of("metric", job["metric"], [name for name in METRICS if not name.startswith("oracle")])
    chosen = job["scenario"] and [one_of("scenario", job["scenario"], suite.scenarios)]
    return [replace(job, config=job.config | {"scenario": name}) for name in chosen or suite.subset(job["subset"])[0]]


def tasks(job: Job) -> list[Task]:
    algorithm = algorithm_of(job)
    return [partial(_run, job, seed, algorithm) for seed in suite_named(job["version"]).subset(job["subset"])[1]]


def _run(job: Job, seed: int, algorithm: Algorithm) -> list[Row]:
    suite, scenario = suite_named(job["version"]), job["scenario"]
    spec, frozen = suite.spec(scenario, seed), suite.fingerprints
    check = partial(check_fingerprint, frozen=frozen["datasets"][f"{scenario} {seed}"], made_with=frozen["made_with"])
    check(generate_spec(spec, workers=1))  # first, so that changed data are never stored
    check(data := generate.written(job, spec))
    result = evaluate(data, algorithm, timeout=job["timeout"], workers=job["workers"], isolate=True)
    return [result_row(data, result) | {"suite": suite.version, "scenario": scenario}]


def show(outcomes: list[Outcome]) -> str:
    from dpgen.reporting.document.files import write_report
    from dpgen.reporting.leaderboard import Leaderboard

    job, rows = outcomes[0].job, [outcome.row for outcome in outcomes]
    faults = Counter(f"{row['status']}: {row['reason']}" for row in rows if row["status"] != "ok")
    remarks = [f"({count} of {len(rows)}) {fault}" for fault, count in faults.most_common(10)]
    if any(row["dataset"] is None for row in rows):
        return "\n".join(["No leaderboard, since some of the suite could not be run:", *remarks])
    shipped = suite_named(job["version"]).shipped_rows({(row["scenario"], row["seed"]) for row in rows})
    fresh = [(row["algorithm"], row["parameters"]) for row in rows]
    others = [row for row in shipped if (row["algorithm"], row["parameters"]) not in fresh]
    board = Leaderboard([*others, *({k: v for k, v in row.items() if k != "suite"} for row in rows)], job["metric"])
    title = f"Suite {job['version']}, subset {job['subset']}. Rows without a time are scores that ship with dpgen."
    if job["file"] is not None:
        commands = [shlex.join(["python", "-m", "dpgen", "suite", *words]) for words in _typed(outcomes)]
        write_report(job.path("file"), board, commands, [])
        remarks.append(f"leaderboard: {job.path('file')}")
    return "\n".join([title, board.text(), *remarks])


def _typed(outcomes: list[Outcome]) -> list[tuple[str, ...]]:
    """The words that ask for each of the sweep's jobs."""
    return list(dict.fromkeys(tuple(f"{k}={v}" for k, v in outcome.job.typed.items()) for outcome in outcomes))
