"""Running a plan through one of Hydra's launchers: joblib on this machine, or submitit on Slurm.

A launcher answers only when every job has, and gives up at the first that dies. So each job leaves its outcomes
in a shared folder instead, where they are picked up as they come, and a job that left none is a failed row.
"""

import logging
import os
import pickle
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

from hydra.core.global_hydra import GlobalHydra
from hydra.core.plugins import Plugins
from hydra.experimental.callback import Callback
from hydra.types import HydraContext

from dpgen.cli.config import Invocation, quoted
from dpgen.cli.job import Job, Outcome, Task, attempt
from dpgen.cli.terminal import progress_bar
from dpgen.errors import RunError, SpecError
from dpgen.machine import thread_count
from dpgen.storage.atomic import scratch

Plan = list[tuple[Job, list[Task]]]
ENDED = {"BF", "CA", "CD", "DL", "F", "NF", "OOM", "PR", "TO"}
"""Slurm's codes for a job that will not run again."""


class _JobRunner:
    """The function that a launcher calls: for the job of its index, or, given ``shared`` jobs, for all it can claim."""

    def __init__(self, folder: Path, shared: int) -> None:
        self.shared = shared
        self.folder, self.import_path, self.owner = folder.absolute(), list(sys.path), os.getpid()

    def __call__(self, config: Any) -> None:
        sys.path += [entry for entry in self.import_path if entry not in sys.path]
        busy = threading.Event()
        if os.getppid() == self.owner:
            busy.set()
            threading.Thread(target=self._die_with_owner, args=[busy], daemon=True).start()
        try:
            for index in range(self.shared) or [config.job_index]:
                self._do(index)
        finally:
            busy.clear()

    def _do(self, index: int) -> None:
        file, draft = self.folder / f"{index}.job", self.folder / f"{index}.draft"
        if self.shared:
            try:
                file = file.rename(file.with_suffix(".claimed"))
            except FileNotFoundError:  # another has it
                return
        job, tasks = pickle.loads(file.read_bytes())
        with redirect_stdout(sys.stderr if job["json"] else sys.stdout):
            draft.write_bytes(pickle.dumps([outcome for task in tasks for outcome in attempt(job, task)]))
        draft.replace(self.folder / "done" / str(index))

    def _die_with_owner(self, busy: threading.Event) -> None:
        """joblib's processes would finish their fits first. An owner that is interrupted removes its folder."""
        while busy.is_set():
            if os.getppid() != self.owner or (not self.folder.exists() and busy.is_set()):
                os._exit(1)
            time.sleep(0.2)


class _NoCallbacks(Callback):
    """What a launcher calls around each job."""


class _Launch(threading.Thread):
    """A launcher at work."""

    def __init__(self, invocation: Invocation, folder: Path, jobs: int) -> None:
        super().__init__(daemon=True)
        config = invocation.compose([f"hydra.sweep.dir={quoted(str(folder))}"], with_hydra=True)
        self.error: Exception | None = None
        self._slurm_name, self._submitted, self._pause, self._next_look = None, False, 1.0, 0.0
        if config.hydra.launcher._target_.endswith("SlurmLauncher"):
            self._slurm_name = config.hydra.launcher.name = f"dpgen-{os.urandom(4).hex()}"
            # Without accounting it warns at every look, and on stdout. A level would be reset as it loads.
            logging.getLogger("submitit").addFilter(lambda record: False)
        # Hydra spends some 60 ms on each job that it launches, so on this machine a few share the work.
        wanted = config.hydra.launcher.get("n_jobs", -1)
        launched = (
            jobs
            if self._slurm_name
            else min(jobs, wanted if isinstance(wanted, int) and wanted > 0 else thread_count())
        )
        context = HydraContext(GlobalHydra.instance().config_loader(), _NoCallbacks())  # type: ignore[arg-type]
        self._launcher = Plugins.instance().instantiate_launcher(
            context, _JobRunner(folder, 0 if self._slurm_name else jobs), config
        )
        self._overrides = [[f"+job_index={index}"] for index in range(launched)]

    def run(self) -> None:
        try:
            self._launcher.launch(self._overrides, initial_job_idx=0)
        except Exception as error:
            self.error = error

    def is_over(self) -> bool:
        """On Slurm the queue decides: submitit leaves while jobs run, or waits for ever on a cancelled one."""
        alive = self.is_alive()
        if not self._slurm_name or (not alive and not self.error):
            return not alive
        if time.monotonic() < self._next_look:
            return False
        self._pause = min(1.1 * self._pause, 30)
        self._next_look = time.monotonic() + self._pause
        look = ["squeue", "--noheader", "--states=all", "--format=%t", f"--name={self._slurm_name}"]
        try:
            states = set(subprocess.run(look, capture_output=True, text=True, check=True).stdout.split())
        except (OSError, subprocess.CalledProcessError):
            return not (alive or self._submitted)  # a busy controller is asked again
        self._submitted |= bool(states)
        return states <= ENDED and (self._submitted or not alive)

    def cancel(self) -> None:
        if self._slurm_name:
            subprocess.run(["scancel", f"--name={self._slurm_name}"], capture_output=True, check=False)


def launch(invocation: Invocation, plan: Plan) -> Iterator[Outcome]:
    waiting = set(range(len(plan)))
    with scratch(plan[0][0].path("out")) as folder, progress_bar(len(plan), "job") as advance:
        (folder / "done").mkdir()
        for index, entry in enumerate(plan):
            (folder / f"{index}.job").write_bytes(pickle.dumps(entry))
        work, over = _Launch(invocation, folder, len(plan)), False
        work.start()
        try:
            while not over:
                time.sleep(0.1)
                over = work.is_over()
                done = {int(path.name) for path in (folder / "done").iterdir()}
                # In the plan's order, as without a launcher, until the end shows which never came.
                while waiting & done and (over or min(waiting) in done):
                    index = min(waiting & done)
                    waiting.remove(index)
                    yield from pickle.loads((folder / "done" / str(index)).read_bytes())
                    advance(1)
        except BaseException:
            work.cancel()
            raise
    if isinstance(work.error, ValueError) and len(waiting) == len(plan):
        raise SpecError(f"hydra.launcher refused its settings: {work.error}")
    cause = f"the launcher stopped: {' '.join(str(work.error).split())[:300]}" if work.error else "the job was lost"
    lost = RunError(f"{cause}. It may have been cancelled or out of time or memory; run the command again to resume")
    yield from (Outcome.failure(plan[index][0], lost) for index in sorted(waiting))
