import os
import shlex
from collections import Counter, defaultdict
from collections.abc import Hashable
from dataclasses import replace
from functools import partial
from pathlib import Path

from dpgen.checks import flag
from dpgen.cli.commands import Execute, Summary
from dpgen.cli.job import Job, Shown, Task
from dpgen.cli.reproduction import PROGRAM
from dpgen.cli.summary import reuse_notes
from dpgen.errors import SpecError
from dpgen.reporting.study_report import StudyReport
from dpgen.studies.study import Study, Workload
from dpgen.studies.study_file import StudyFile
from dpgen.studies.tasks import RunTask, ToGenerate
from dpgen.studies.trials import TunedTask

MOST_FAULTS = 10


def conduct(jobs: list[Job], execute: Execute) -> Summary:
    job, start = jobs[0], Path.cwd()
    if job.swept:
        raise SpecError(f"{next(iter(job.swept))} takes one value; list what is to vary in the study's file")
    file = StudyFile.read(job.path("file"))
    out = job.path("out").absolute() if "out" in job.typed else None
    with file.at_its_folder():
        study = file.study(out, job["workers"])
        report = StudyReport(file, study)
        if flag("dry_run", job["dry_run"]):
            workload = study.workload()
            return Summary(_described(workload), vars(workload))
        groups = _grouped(study.tasks())
        parts = [_part(job, index, study, tasks) for index, tasks in enumerate(groups)]
        work = [[Task(partial(_run, file, start, task), task.at_once) for task in tasks] for tasks in groups]
        outcomes = execute(parts, lambda part: work[part.index])
        runs = [outcome.run for outcome in outcomes if outcome.run]
        faults = Counter(
            f"{outcome.job['algorithm']} {outcome.row['status']}: {outcome.row['reason']}"
            for outcome in outcomes
            if outcome.row["status"] != "ok"
        )
        remarks = [f"({count} of {len(outcomes)}) {fault}" for fault, count in faults.most_common(MOST_FAULTS)]
        if len(runs) < len(outcomes):
            return Summary("\n".join(["No report, since some of the study could not be run:", *remarks]))
        call = f"{PROGRAM} study file={shlex.quote(file.path.name)}"
        board, folder = report.write(runs, call), Path(os.path.relpath(file.report_folder, start))
    lines = [
        board.text(),
        *remarks,
        *reuse_notes(runs),
        f"report: {folder / 'report.html'}, with tables and figures beside it",
        f"to run it again elsewhere: python {folder / 'rerun.py'}",
    ]
    return Summary("\n".join(lines))


def _grouped(tasks: list[RunTask]) -> list[list[RunTask]]:
    """The tasks of each job: one algorithm on the seeds of one setting, or all that one search tunes."""

    def key(task: RunTask) -> Hashable:
        if isinstance(task, TunedTask):
            return task.tuner
        plan = task.dataset
        return task.pipeline, repr(plan.spec.describe() | {"seed": None} if isinstance(plan, ToGenerate) else plan)

    groups = defaultdict(list)
    for task in tasks:
        groups[key(task)].append(task)
    return list(groups.values())


def _part(job: Job, index: int, study: Study, tasks: list[RunTask]) -> Job:
    return replace(job, index=index, config=job.config | {"out": study.out, "algorithm": tasks[0].pipeline.record.name})


def _run(file: StudyFile, start: Path, task: RunTask) -> list[Shown]:
    return [Shown(run := task.run(), file.paths_of(run, start))]


def _described(work: Workload) -> str:
    tuning = f", {work.trials:,} tuning trials and {work.tuned_runs:,} tuned runs" if work.tuned_runs else ""
    return (
        f"datasets: {work.datasets:,}\nalgorithms, with their grids: {work.algorithms:,}\n"
        f"fits: {work.fits:,} ({work.default_runs:,} default runs{tuning})\n"
        f"stored already: {work.stored:,}\nstill to fit: {work.fits - work.stored:,}"
    )
