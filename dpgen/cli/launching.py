"""Running a plan through one of Hydra's launchers: joblib on this machine, or submitit on Slurm.

A launcher answers only when every job has, and gives up at the first that dies. So each job leaves its outcomes
in a shared folder instead, where they are picked up as they come, and a job that left none is a failed row.
"""

import os
import pickle
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import nullcontext, redirect_stdout
from pathlib import Path
from typing import Any

from hydra import compose
from hydra.core.plugins import Plugins
from hydra.experimental.callback import Callback
from hydra.types import HydraContext

from dpgen.cli.composition import hydra_in
from dpgen.cli.interpolation import escaped
from dpgen.cli.job import Job, Outcome, Task, attempt
from dpgen.cli.slurm import JobArray, Logs, own_log
from dpgen.cli.terminal import progress_bar
from dpgen.errors import RunError, SpecError
from dpgen.evaluation.concurrency import counting_together
from dpgen.machine import core_count, environment
from dpgen.resources import CONF
from dpgen.storage.atomic import scratch

Plan = list[tuple[Job, list[Task]]]


class _JobRunner:
    """The function that a launcher calls: for the job of its index or, on this machine, for all that it can claim."""

    def __init__(self, folder: Path, jobs: int, processes: int | None, variables: dict[str, str]) -> None:
        self.folder, self.jobs, self.processes, self.variables = folder.absolute(), jobs, processes, variables
        self.cwd, self.import_path, self.owner = Path.cwd(), list(sys.path), os.getpid()

    def __call__(self, config: Any) -> None:
        os.chdir(self.cwd)  # the user's paths start there, wherever the launcher has put this process
        sys.path += [entry for entry in self.import_path if entry not in sys.path]
        busy = threading.Event()
        if os.getppid() == self.owner:
            busy.set()
            threading.Thread(target=self._die_with_owner, args=[busy], daemon=True).start()
        counting = counting_together(self.folder / "fits", self.processes) if self.processes else nullcontext()
        try:
            with environment(self.variables), counting:
                for index in range(self.jobs) if self.processes else [config.job_index]:
                    self._do(index)
        finally:
            busy.clear()

    def _do(self, index: int) -> None:
        file, draft = self.folder / f"{index}.job", self.folder / f"{index}.draft"
        if self.processes:
            try:
                file.with_suffix(".claim").touch(exist_ok=False)
            except FileExistsError:  # another has it
                return
        job, tasks = pickle.loads(file.read_bytes())
        with redirect_stdout(sys.stderr if job["json"] else sys.stdout):
            outcomes = [outcome for task in tasks for outcome in attempt(job, task)]
        for outcome in outcomes:
            if _has_failed(outcome) and not self.processes:
                outcome.row["reason"] += f". Its log: {own_log()}"
        draft.write_bytes(pickle.dumps(outcomes))
        draft.replace(self.folder / "done" / str(index))

    def _die_with_owner(self, busy: threading.Event) -> None:
        """joblib's processes would finish their fits first. An owner that is interrupted removes its folder."""
        while busy.is_set():
            if os.getppid() != self.owner or (not self.folder.exists() and busy.is_set()):
                os._exit(1)
            time.sleep(0.2)


class _Launch(threading.Thread):
    """A launcher at work."""

    def __init__(self, settings: dict[str, Any], runner: _JobRunner) -> None:
        super().__init__(daemon=True)
        self.error: Exception | None = None
        self._overrides = [[f"+job_index={index}"] for index in range(runner.processes or runner.jobs)]
        # Each job composes this config again, so it has nothing of the user's but the launcher.
        with hydra_in(CONF) as loader:
            config = compose("_hydra", return_hydra_config=True)
            config.hydra.launcher = escaped(settings)
            context = HydraContext(loader, Callback())  # type: ignore[arg-type]
            self._launcher = Plugins.instance().instantiate_launcher(context, runner, config)

    def run(self) -> None:
        try:
            self._launcher.launch(self._overrides, initial_job_idx=0)
        except Exception as error:
            self.error = error


def _has_failed(outcome: Outcome) -> bool:
    return outcome.row.get("status") == "failed" and not outcome.refused


def _processes(settings: dict[str, Any], jobs: int) -> int:
    """Hydra spends some 60 ms on each job that it launches, so on this machine a few processes share the jobs."""
    wanted = settings.get("n_jobs", -1)
    if not wanted:
        raise SpecError("hydra.launcher.n_jobs must be a number of processes, or -1 for one on each core")
    return min(jobs, wanted if wanted > 0 else max(1, core_count() + 1 + wanted))


def launch(plan: Plan, settings: dict[str, Any], variables: dict[str, str]) -> Iterator[Outcome]:
    out = plan[0][0].path("out")
    array = JobArray(settings["name"]) if settings["_target_"].endswith("SlurmLauncher") else None
    logs, processes = Logs(settings, out), None if array else _processes(settings, len(plan))
    settings = settings | logs.settings | ({"name": array.name} if array else {})
    with scratch(out) as folder, progress_bar(len(plan), "job") as advance:
        for name in ("done", "fits"):
            (folder / name).mkdir()
        for index, entry in enumerate(plan):
            (folder / f"{index}.job").write_bytes(pickle.dumps(entry))
        work = _Launch(settings, _JobRunner(folder, len(plan), processes, variables))
        lost: list[int] = []
        keep_logs = False
        work.start()
        try:
            for index, file in enumerate(_in_order(folder / "done", len(plan), work, array)):
                outcomes = pickle.loads(file.read_bytes()) if file else []
                lost += [] if file else [index]
                keep_logs |= not file or any(map(_has_failed, outcomes))
                yield from outcomes
                advance(1)
        except BaseException:
            if array:
                array.cancel()
            raise
    logs.tidy(keep_logs)
    error = " ".join(str(work.error).split())[:300]
    never_started = not array.id if array else isinstance(work.error, ValueError | TypeError)
    if work.error and never_started and len(lost) == len(plan):
        raise SpecError(f"hydra.launcher could not start the jobs: {error}")
    # What submitit raises is about the first job that it misses, which need not be this one.
    cause = f"the launcher stopped: {error}" if work.error and not array else "the job was lost"
    for index in lost:
        log = logs.of_task(array.id if array else None, index)
        advice = "It may have been cancelled or out of time or memory; run the command again to resume"
        yield Outcome.failure(plan[index][0], RunError(f"{cause}. {advice}" + (f". Its log: {log}" if log else "")))


def _in_order(done: Path, jobs: int, work: _Launch, array: JobArray | None) -> Iterator[Path | None]:
    """Each job's file of outcomes as it comes, in the plan's order; None once the end shows that it never will."""
    index = 0
    while not (array.is_over(work.is_alive(), work.error is not None) if array else not work.is_alive()):
        while (done / str(index)).exists():
            yield done / str(index)
            index += 1
        time.sleep(0.05)
    names = {path.name for path in done.iterdir()}  # a shared disk may remember that a file was not there
    yield from (done / str(rest) if str(rest) in names else None for rest in range(index, jobs))
