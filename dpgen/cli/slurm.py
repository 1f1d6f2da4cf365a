"""What dpgen needs beside Hydra's submitit launcher: the state of a job array, and its logs."""

import contextlib
import logging
import os
import shutil
import subprocess
import time
from functools import cached_property
from itertools import takewhile
from pathlib import Path
from typing import Any

ENDED = {"BF", "CA", "CD", "DL", "F", "NF", "OOM", "PR", "TO"}
"""Slurm's codes for a job that will not run again."""
DEFAULT_FOLDER = "./.submitit/%j"
LOGS = "launcher-logs"


class JobArray:
    """It is found in the queue by its name, which has a random end."""

    def __init__(self, name: str) -> None:
        self.name = f"{name}-{os.urandom(4).hex()}"
        self.id: str | None = None
        self._pause, self._next_look = 1.0, 0.0
        # Without accounting it warns at every look, and on stdout. A level would be reset as it loads.
        logging.getLogger("submitit").addFilter(lambda record: False)

    def is_over(self, launcher_waits: bool, launcher_failed: bool) -> bool:
        """The queue decides: submitit leaves while jobs run, or waits for ever on a cancelled one."""
        if not (launcher_waits or launcher_failed):
            return True
        if time.monotonic() < self._next_look:
            return False
        self._pause = min(1.1 * self._pause, 30)
        self._next_look = time.monotonic() + self._pause
        look = ["squeue", "--noheader", "--states=all", "--format=%F %t", f"--name={self.name}"]
        try:
            words = subprocess.run(look, capture_output=True, text=True, check=True).stdout.split()
        except (OSError, subprocess.CalledProcessError):
            return not (launcher_waits or self.id)  # a busy controller is asked again
        self.id = words[0] if words else self.id
        return set(words[1::2]) <= ENDED and (self.id is not None or not launcher_waits)

    def cancel(self) -> None:
        with contextlib.suppress(OSError):
            subprocess.run(["scancel", f"--name={self.name}"], capture_output=True, check=False)


class Logs:
    """submitit's files. A folder that the user chose is left as it is; dpgen's own stays only if a job failed."""

    def __init__(self, settings: dict[str, Any], out: Path) -> None:
        folder = settings.get("submitit_folder")
        self._is_own = folder == DEFAULT_FOLDER
        if self._is_own:
            folder = str(out / LOGS / f"{time.strftime('%Y-%m-%d-%H%M%S')}-{os.urandom(2).hex()}")
        self.settings = {"submitit_folder": folder} if self._is_own else {}
        # submitit fills in such marks as %j, the job's id.
        self._folder = Path(*takewhile(lambda part: "%" not in part, Path(folder).parts)) if folder else None

    @cached_property
    def _files(self) -> dict[str, Path]:
        return {file.name: file for file in self._folder.rglob("*_log.*")} if self._folder else {}

    def of_task(self, array_id: str | None, index: int) -> Path | None:
        """The file with the task's errors; or, without an array, the folder. A task that never started has none."""
        if array_id is None:
            return self._folder if self._files else None
        names = (f"{job}_0_log.{stream}" for stream in ("err", "out") for job in (f"{array_id}_{index}", array_id))
        return next((self._files[name] for name in names if name in self._files), None)

    def tidy(self, keep: bool) -> None:
        if self._folder and self._is_own and not (keep and self._files):
            shutil.rmtree(self._folder, ignore_errors=True)
            with contextlib.suppress(OSError):  # it holds the logs of another sweep
                self._folder.parent.rmdir()


def own_log() -> Path:
    """Of the task that calls this."""
    import submitit

    paths = submitit.JobEnvironment().paths
    return paths.stderr if paths.stderr.exists() else paths.stdout
