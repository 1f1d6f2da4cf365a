"""Fitting in another process, which can be stopped at any moment and whose crash harms nothing.

A worker serves one fit after another, so that libraries are imported once. Beside it waits a reaper, which
ends the worker and all that it started when told to, or when this process dies.
"""

import atexit
import contextlib
import importlib
import os
import pickle
import queue
import signal
import subprocess
import sys
import tempfile
import threading
import time
from dataclasses import replace
from pathlib import Path
from typing import Any

from dpgen.errors import SpecError
from dpgen.evaluation.fitting import Answer, Fitting, failure
from dpgen.evaluation.reaper import MARK
from dpgen.plugins import fields_of

SETUP_SECONDS = 600
"""Allowed, under a timeout, for importing, compiling and loading before the clock starts."""

_idle: list["_Worker"] = []


def run_isolated(fitting: Fitting, timeout: float | None) -> Answer:
    import cloudpickle

    try:
        message = cloudpickle.dumps(replace(fitting, data=fitting.data.rows_only()))
    except SpecError:
        raise
    except Exception as error:
        raise SpecError(f"the algorithm is to run in another process, and cannot be pickled: {error}") from None
    worker = _worker_for(fitting)
    try:
        answer = worker.fit(message, timeout)
    except BaseException:
        worker.stop()
        raise
    if answer[1].get("status") == "timeout" or worker.process.poll() is not None:
        worker.stop()
    else:
        _idle.append(worker)
    return answer


def cause_of_exit(code: int) -> str:
    if code >= 0:
        return f"exited with status {code}"
    return f"was killed by {signal.Signals(-code).name}" + ", perhaps for lack of memory" * (code == -9)


def _worker_for(fitting: Fitting) -> "_Worker":
    """An idle worker, unless it may hold an older version of the algorithm's code."""
    target = getattr(fitting.algorithm, "target", fitting.algorithm)
    name = getattr(target, "__qualname__", type(target).__qualname__)
    code = fields_of(fitting.algorithm).get("code")
    with contextlib.suppress(IndexError):
        worker = _idle.pop()
        if worker.process.poll() is None and worker.loaded.setdefault(name, code) == code:
            return worker
        worker.stop()
    worker = _Worker()
    worker.loaded[name] = code
    return worker


class _Worker:
    def __init__(self) -> None:
        self.loaded: dict[str, Any] = {}
        folder, here = tempfile.mkdtemp(prefix="dpgen-"), Path(__file__).parent
        # In sessions of their own, so that Ctrl-C reaches this process alone, which then stops them in order.
        options: dict[str, Any] = {"stdin": subprocess.PIPE, "start_new_session": True}
        boot = "import pickle, sys; sys.path[:] = pickle.load(sys.stdin.buffer); import dpgen.evaluation.worker as w"
        self.process = subprocess.Popen(
            [sys.executable, "-c", f"{boot}; w.serve()"],
            stdout=subprocess.PIPE,
            env=os.environ | {MARK: folder, "TMPDIR": folder},
            **options,
        )
        self._reaper = subprocess.Popen(
            [sys.executable, "-P", here / "reaper.py", folder, str(self.process.pid)],
            stdout=subprocess.DEVNULL,
            **options,
        )
        self._replies: queue.SimpleQueue[Any] = queue.SimpleQueue()
        threading.Thread(target=self._listen, daemon=True).start()
        self._send(_import_path())
        self._reply(SETUP_SECONDS)  # it reads its requests through another buffer from here on

    def fit(self, message: bytes, timeout: float | None) -> Answer:
        self._send((Path.cwd(), _import_path(), message))
        if not timeout:  # scoring will need it, and a new worker is about to spend longer on its own imports
            importlib.import_module("scipy.optimize")
        reply = self._reply(timeout and timeout + SETUP_SECONDS)
        if reply == "started":
            reply = self._reply(timeout)
        if isinstance(reply, Exception):
            raise reply
        if reply == "late":
            return failure("timeout", f"stopped after {timeout:g} s", timeout=timeout)
        return failure("failed", f"the fit {cause_of_exit(self.process.wait())}") if reply == "dead" else reply

    def stop(self) -> None:
        self._reaper.communicate(b"\n")
        self.process.kill()
        self.process.wait()
        with contextlib.suppress(OSError):
            self.process.stdin.close()  # type: ignore[union-attr]

    def _send(self, message: Any) -> None:
        assert self.process.stdin
        with contextlib.suppress(BrokenPipeError):  # it has died, which waiting for its reply finds
            pickle.dump(message, self.process.stdin)
            self.process.stdin.flush()

    def _listen(self) -> None:
        assert self.process.stdout
        with self.process.stdout as pipe, contextlib.suppress(EOFError, pickle.UnpicklingError):
            while True:
                self._replies.put(pickle.load(pipe))

    def _reply(self, seconds: float | None) -> Any:
        deadline = time.monotonic() + (seconds or float("inf"))
        while (left := deadline - time.monotonic()) > 0:
            with contextlib.suppress(queue.Empty):
                return self._replies.get(timeout=min(left, 0.1))
            # Asked, since a child that the fit forked can hold the pipe open after the worker's death.
            if self.process.poll() is not None:
                return "dead"
        return "late"


def _import_path() -> list[str]:
    return [str(Path(entry).absolute()) for entry in sys.path]


@atexit.register
def stop_workers() -> None:
    while _idle:
        _idle.pop().stop()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_idle.clear)
