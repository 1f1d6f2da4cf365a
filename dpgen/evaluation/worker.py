"""The far side of ``isolation``: a server that imports the libraries once, and forks a clean process for each fit.

Each fit has a folder, which holds its order, its data and its answer. Lines on the server's input start or kill a fit,
and lines on its output tell of events. When its input ends, because dpgen has finished or died, it
ends every fit and removes its files.
"""

import contextlib
import gc
import importlib
import os
import pickle
import random
import select
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import traceback
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import cloudpickle  # noqa: F401 - every request needs it
import numpy as np

from dpgen.errors import SpecError
from dpgen.evaluation.dependencies import Watcher
from dpgen.evaluation.measurement import Answer
from dpgen.evaluation.memory_meter import forget_earlier_peaks
from dpgen.evaluation.processes import MARK, kill_family, kill_group
from dpgen.fingerprint import TRUSTED
from dpgen.machine import limited_threads

ORDER, REQUEST, ANSWER = "order.pickle", "request.pickle", "answer.pickle"
THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")


@dataclass(frozen=True)
class Order:
    """What the server must have loaded before it forks for a fit."""

    cwd: Path
    import_path: list[str]
    modules: tuple[str, ...]
    builtins: bytes


def python_command(function: str, *arguments: object) -> list[str]:
    """Call one of this module's functions in a new process that finds the same dpgen."""
    start = f"import sys; sys.path[:] = {import_path()!r}; from {__name__} import {function} as f; f(*sys.argv[1:])"
    return [sys.executable, "-c", start, *map(str, arguments)]


def import_path() -> list[str]:
    return [str(Path(entry).absolute()) for entry in sys.path]


def serve(root: str, start_method: str) -> None:
    # A scheduler ends a job by sending this to all its processes, and there is still clearing up to do.
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    if hasattr(signal, "SIGBREAK"):  # Windows sends Ctrl-Break even to a process group that Ctrl-C does not reach
        signal.signal(signal.SIGBREAK, signal.SIG_IGN)
    server = _Server()
    actions = {"start": server.fork if start_method == "fork" else server.spawn, "kill": server.kill}
    try:
        for line in server.lines_between_collections() if start_method == "fork" else server.input:
            verb, name = line.decode().split()
            actions[verb](Path(root, name))
    finally:
        for folder in list(server.running.values()):
            server.kill(folder)
        shutil.rmtree(root, ignore_errors=True)


def fit_once(folder: str) -> None:
    """Where forking is not safe, each fit is a new process."""
    server = _Server()
    server.prepare(Path(folder))
    server.fit(Path(folder))


class _Server:
    def __init__(self) -> None:
        # The pipes move aside: what an algorithm prints goes to stderr, and it finds nothing to read.
        self.input, self._events = os.fdopen(os.dup(0), "rb", buffering=0), os.dup(1)
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)
        self.running: dict[int, Path] = {}
        self._watcher = Watcher()

    def lines_between_collections(self) -> Iterator[bytes]:
        """The input's lines. While it waits, it collects the children that end, without a thread."""
        woken, wake = os.pipe()
        os.set_blocking(wake, False)
        signal.set_wakeup_fd(wake, warn_on_full_buffer=False)
        signal.signal(signal.SIGCHLD, lambda *signalled: None)
        while True:
            if woken in select.select([self.input.fileno(), woken], [], [])[0]:
                os.read(woken, 4096)
                for pid in list(self.running):
                    ended, status = os.waitpid(pid, os.WNOHANG)
                    if ended:
                        self._ended(pid, os.waitstatus_to_exitcode(status))
            elif line := self.input.readline():
                yield line
            else:
                return

    def prepare(self, folder: Path) -> None:
        """An error here comes again in the fit's own process, and is reported from there."""
        order: Order = pickle.loads((folder / ORDER).read_bytes())
        os.chdir(order.cwd)
        if sys.path != order.import_path:
            sys.path[:] = order.import_path
            importlib.invalidate_caches()
        for name in sorted(set(order.modules) - sys.modules.keys(), key=lambda name: (not _is_trusted(name), name)):
            watching = contextlib.nullcontext() if _is_trusted(name) else self._watcher.watching()
            with contextlib.suppress(Exception), watching:
                importlib.import_module(name)
        with contextlib.suppress(Exception):
            for part in pickle.loads(order.builtins):
                part.warm_up()
        with limited_threads(1):  # it looks for the native libraries, once for all the fits
            gc.freeze()  # or a collection in the fit would touch, and so copy, every page

    def fork(self, folder: Path) -> None:
        self.prepare(folder)
        sys.stdout.flush()
        if pid := os.fork():
            self.running[pid] = folder
            return
        try:
            os.setsid()
            signal.set_wakeup_fd(-1)
            signal.signal(signal.SIGCHLD, signal.SIG_DFL)
            signal.signal(signal.SIGTERM, signal.SIG_DFL)
            self.fit(folder)
            os._exit(0)
        except BaseException:
            traceback.print_exc()
        finally:
            os._exit(1)

    def spawn(self, folder: Path) -> None:
        process = subprocess.Popen(python_command("fit_once", folder), stdout=self._events, start_new_session=True)
        self.running[process.pid] = folder
        threading.Thread(target=lambda: self._ended(process.pid, process.wait()), daemon=True).start()

    def _ended(self, pid: int, code: int) -> None:
        kill_group(pid)
        self._tell(self.running.pop(pid), code)

    def kill(self, folder: Path) -> None:
        for pid in [pid for pid, its in list(self.running.items()) if its == folder]:
            kill_family(pid, f"{folder}{os.sep}")

    def _tell(self, folder: Path, event: object) -> None:
        with contextlib.suppress(OSError):  # dpgen has died
            os.write(self._events, f"{folder.name} {event}\n".encode())

    def fit(self, folder: Path) -> None:
        answer: Answer | SpecError
        try:
            answer = self._measure(folder)
        except SpecError as error:  # the dataset is at fault, not the algorithm
            answer = error
        except Exception as error:
            answer = Answer.of_error(error)
        sys.stdout.flush()
        with (folder / ANSWER).open("wb") as written:
            pickle.dump(answer, written, pickle.HIGHEST_PROTOCOL)
        self._tell(folder, "answered")  # dpgen need not wait while this process's memory is given back

    def _measure(self, folder: Path) -> Answer:
        with (folder / REQUEST).open("rb") as file:
            package, measurement, environment = pickle.load(file)
        (temporary := folder / "tmp").mkdir()
        tempfile.tempdir = str(temporary)
        environment |= dict.fromkeys(THREAD_VARIABLES, str(measurement.given.threads))
        environment |= dict.fromkeys(("TMPDIR", "TEMP", "TMP"), str(temporary))
        _set_environment(environment | {MARK: f"{folder}{os.sep}"})
        np.random.seed(measurement.given.seed)  # noqa: NPY002 - or every fit would inherit the server's numbers
        random.seed(measurement.given.seed)
        watcher = self._watcher

        def watching(texts: Iterable[str] = ()) -> contextlib.AbstractContextManager[None]:
            return contextlib.nullcontext() if package.texts is None else watcher.watching(texts)

        @contextlib.contextmanager
        def fitting() -> Iterator[None]:
            with watching(package.texts or ()):
                forget_earlier_peaks()
                self._tell(folder, "started")
                yield

        with watching():
            algorithm, steps = package.unpack()
        return replace(measurement.take(algorithm, steps, fitting()), read=watcher.read, unseen=watcher.unseen)


def _is_trusted(module: str) -> bool:
    package = module.partition(".")[0]
    return package in TRUSTED or package == "dpgen" or package in sys.stdlib_module_names


def _set_environment(wanted: dict[str, str]) -> None:
    for name in os.environ.keys() - wanted.keys():
        del os.environ[name]
    os.environ.update({name: value for name, value in wanted.items() if os.environ.get(name) != value})
