"""Waits for a line or the end of its input, then kills a worker with all that it started.

It runs as a script, with the worker's temporary folder and process id as arguments.
"""

import contextlib
import os
import shutil
import signal
import sys

MARK = "DPGEN_WORKER"
"""In the environment of the worker's descendants, which tells those that left its process group and family."""


def reap(folder: str, pid: int) -> None:
    import psutil

    killed: set[psutil.Process] = set()
    while True:  # until a pass finds none that was born during the last
        marked = [
            process
            for process in psutil.process_iter(["environ"])
            if (process.info["environ"] or {}).get(MARK) == folder
        ]
        family = set(marked)
        for process in marked:
            with contextlib.suppress(psutil.Error):
                family.update(process.children(recursive=True))
        if family <= killed:
            break
        for process in family:
            with contextlib.suppress(psutil.Error):
                process.kill()
        killed |= family
    if hasattr(os, "killpg"):
        with contextlib.suppress(OSError):
            os.killpg(pid, signal.SIGKILL)
    shutil.rmtree(folder, ignore_errors=True)


if __name__ == "__main__":
    # A scheduler ends a job by sending this to all its processes, and the worker's files are still to remove.
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    sys.stdin.readline()
    reap(sys.argv[1], int(sys.argv[2]))
