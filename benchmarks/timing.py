"""Timing a job, and printing it beside its peer."""

import contextlib
import subprocess
import sys
import tempfile
import time


def best(job, repeats=3):
    """The shortest of a few runs, in seconds. Each starts in an empty folder of its own."""
    times = []
    for _ in range(repeats):
        with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
            start = time.perf_counter()
            job()
            times.append(time.perf_counter() - start)
    return min(times)


def python(*words):
    return subprocess.run([sys.executable, *map(str, words)], check=True, capture_output=True, text=True).stdout


def command(*words):
    return python("-m", "dpgen", *words)


def peak_megabytes(code):
    """Of a fresh interpreter that runs ``code``. Linux only."""
    status = python("-c", f"{code}\nprint(open('/proc/self/status').read())")
    return int(status.split("VmHWM:")[1].split()[0]) / 1000


def row(*cells):
    print(
        "| " + " | ".join(f"{cell:.3g}" if isinstance(cell, float) else str(cell) for cell in cells) + " |",
        flush=True,
    )


def header(*names):
    row(*names)
    row(*["---"] * len(names))
