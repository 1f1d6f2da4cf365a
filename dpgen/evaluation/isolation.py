"""Fitting in a clean process, which can be stopped at any moment and whose crash harms nothing.

Threads may call ``fit_isolated`` side by side. ``worker`` has the servers that they talk to.
"""

import atexit
import contextlib
import importlib
import itertools
import os
import pickle
import queue
import shutil
import subprocess
import sys
import tempfile
import threading
from dataclasses import replace
from pathlib import Path

from dpgen.errors import SpecError
from dpgen.evaluation.concurrency import counted_fit
from dpgen.evaluation.measurement import Answer, Measurement, Package
from dpgen.evaluation.pipeline import Pipeline
from dpgen.evaluation.processes import cause_of_exit, kill_family
from dpgen.evaluation.worker import ANSWER, ORDER, REQUEST, THREAD_VARIABLES, Order, import_path, python_command

SETUP_SECONDS = 600
"""Allowed, under a timeout, for importing, compiling and loading before the clock starts."""
START_METHOD = "fork" if sys.platform == "linux" else "spawn"
"""Windows cannot fork, and macOS's system libraries do not survive it."""
MOST_SERVERS = 4
"""Beyond these, an idle one is stopped."""

_lock = threading.Lock()
_servers: dict[object, "_Connection"] = {}
_numbers = itertools.count()


def fit_isolated(pipeline: Pipeline, measurement: Measurement, timeout: float | None) -> Answer:
    if isinstance(package := pipeline.package, str):
        raise SpecError(f"the algorithm is to run in another process, and cannot be pickled: {package}")
    name = str(next(_numbers))
    with _lock:
        server = _server_for(pipeline)
        server.events[name] = queue.SimpleQueue()
    try:
        with counted_fit() as most_at_once:
            answer = server.fit(server.root / name, package, measurement, timeout)
            return replace(answer, fit=replace(answer.fit, concurrent_fits=most_at_once()))
    finally:
        with _lock:
            del server.events[name]


def _server_for(pipeline: Pipeline) -> "_Connection":
    """Each set of a user's modules has its own, for as long as nothing that importing them read has changed."""
    modules = [entry for entry in pipeline.record.depends_on.items() if entry[0].startswith(("module ", "variable "))]
    key = (*modules, Path.cwd()) if modules else ()
    server = _servers.pop(key, None)
    if server and not (server.is_alive() and (server.events or pipeline.is_current(server.read))):
        server.stop()
        server = None
    for old in [old for old, idle in _servers.items() if not idle.events][: max(0, len(_servers) + 1 - MOST_SERVERS)]:
        _servers.pop(old).stop()
    _servers[key] = server or _Connection(keeps_modules=bool(modules))
    return _servers[key]


class _Connection:
    def __init__(self, keeps_modules: bool) -> None:
        self.root = Path(tempfile.mkdtemp(prefix="dpgen-"))
        self.events: dict[str, queue.SimpleQueue[str]] = {}
        self.read: dict[str, str] = {}
        self._keeps_modules, self._stopped = keeps_modules, False
        # Threads do not survive a fork, so the server starts none. A fit is given its own.
        environment = {"NUMBA_THREADING_LAYER": "workqueue"} | os.environ | dict.fromkeys(THREAD_VARIABLES, "1")
        self._process = subprocess.Popen(
            python_command("serve", self.root, START_METHOD),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=environment | {"TMPDIR": str(self.root)},
            # Apart, so that Ctrl-C reaches this process alone, which then stops the server in order.
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
        threading.Thread(target=self._listen, daemon=True).start()

    def is_alive(self) -> bool:
        return self._process.poll() is None

    def fit(self, folder: Path, package: Package, measurement: Measurement, timeout: float | None) -> Answer:
        folder.mkdir()
        with (folder / REQUEST).open("wb") as file:
            pickle.dump((package, measurement, dict(os.environ)), file, pickle.HIGHEST_PROTOCOL)
        (folder / ORDER).write_bytes(pickle.dumps(Order(Path.cwd(), import_path(), package.modules, package.builtins)))
        self._send("start", folder)
        event = None
        try:
            if not timeout:  # scoring will need it, and a new server is about to spend longer on its own imports
                importlib.import_module("scipy.optimize")
            event = self._next(folder, timeout and timeout + SETUP_SECONDS)
            if event == "started":
                event = self._next(folder, timeout)
            return self._answer(folder, event, timeout)
        finally:
            if event in (None, "started"):
                self._send("kill", folder)
                self._next(folder, 10)
            shutil.rmtree(folder, ignore_errors=True)

    def _answer(self, folder: Path, event: str | None, timeout: float | None) -> Answer:
        if self._stopped:
            raise KeyboardInterrupt
        if event is None:
            return Answer.failure("timeout", f"stopped after {timeout:g} s", timeout=timeout)
        if event != "answered":
            return Answer.failure("failed", f"the fit {cause_of_exit(int(event))}")
        answer = pickle.loads((folder / ANSWER).read_bytes())
        if isinstance(answer, SpecError):
            raise answer
        if self._keeps_modules:
            self.read = self.read | dict(answer.read)
        return answer

    def _next(self, folder: Path, seconds: float | None) -> str | None:
        try:
            return self.events[folder.name].get(timeout=seconds)
        except queue.Empty:
            return None

    def _send(self, verb: str, folder: Path) -> None:
        assert self._process.stdin
        try:
            os.write(self._process.stdin.fileno(), f"{verb} {folder.name}\n".encode())
        except (OSError, ValueError):
            self._ended()

    def _listen(self) -> None:
        assert self._process.stdout
        with self._process.stdout as lines:
            for line in lines:
                name, event = line.decode().split()
                if waiting := self.events.get(name):
                    waiting.put(event)
        self._ended()

    def _ended(self) -> None:
        code = self._process.wait()
        for waiting in list(self.events.values()):
            waiting.put(str(code))

    def stop(self) -> None:
        assert self._process.stdin
        self._stopped = self.is_alive()  # one that died leaves its fits failed, not interrupted
        with contextlib.suppress(OSError):
            self._process.stdin.close()
        if self.events or not self.is_alive():  # it may be busy importing, or have left its fits behind
            kill_family(self._process.pid if self.is_alive() else None, str(self.root))
        self._process.kill()
        self._process.wait()
        shutil.rmtree(self.root, ignore_errors=True)


@atexit.register
def stop_servers() -> None:
    while _servers:
        with contextlib.suppress(KeyError):  # another thread has taken the last
            _servers.popitem()[1].stop()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_servers.clear)
