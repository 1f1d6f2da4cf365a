"""Ending a process with all that it started, and saying how one ended."""

import contextlib
import os
import signal

MARK = "DPGEN_FIT"
"""In the environment of a fit's descendants, which tells those that left its process group and family."""


def kill_family(pid: int | None, mark: str) -> None:
    """``mark`` is how the value of MARK starts in the processes to kill."""
    import psutil

    killed: set[psutil.Process] = set()
    while True:  # until a pass finds none that was born during the last
        family = {
            process
            for process in psutil.process_iter(["environ"])
            if process.pid == pid or (process.info["environ"] or {}).get(MARK, "").startswith(mark)
        }
        for process in list(family):
            with contextlib.suppress(psutil.Error):
                family.update(process.children(recursive=True))
        if family <= killed:
            break
        for process in family:
            with contextlib.suppress(psutil.Error):
                process.kill()
        killed |= family
    kill_group(pid)


def kill_group(pid: int | None) -> None:
    if hasattr(os, "killpg") and pid:
        with contextlib.suppress(OSError):
            os.killpg(pid, signal.SIGKILL)


def cause_of_exit(code: int) -> str:
    if code >= 0:
        return f"exited with status {code}"
    killed = f"was killed by {signal.Signals(-code).name}"
    return f"{killed}, perhaps for lack of memory" if code == -9 else killed
