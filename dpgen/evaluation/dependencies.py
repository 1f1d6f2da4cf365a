"""What a run depends on, as a table from a key such as ``file settings.json`` to its hash or version.

A stored run is reused only while every entry still holds. A user's fit runs in a fresh process, so all that can
reach it is what dpgen sends (a ``Snapshot``) and what it reads there, which a ``Watcher`` records.
"""

import functools
import os
import re
import sys
import sysconfig
import traceback
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from importlib.util import source_from_cache
from pathlib import Path
from typing import Any

import dpgen
from dpgen.fingerprint import TRUSTED, Snapshot, digest, file_hash, is_installed, is_library, module_hash

ABSENT = "absent"
NATIVE_READERS = frozenset({"duckdb", "h5py", "netCDF4", "polars", "pyarrow", "tables"})
"""Libraries that open files in compiled code, where Python does not see it."""
UNSEEN_EVENTS = dict.fromkeys(
    ["subprocess.Popen", "os.system", "os.exec", "os.fork", "os.posix_spawn", "os.spawn", "_winapi.CreateProcess"],
    "it starts another process",
) | {"socket.connect": "it uses the network", "sqlite3.connect": "it opens a database"}

_WATCHED_EVENTS = {*UNSEEN_EVENTS, "open", "import", "ctypes.dlopen", "os.listdir", "os.scandir"}
_STREAM = "a stream"
_PACKAGE = Path(dpgen.__file__).parent
_ALGORITHM_IMPORT = re.compile(r"^\s*from (dpgen\.inference|dpgen\.evaluation\.(?:algorithms|steps)\.[\w.]+)\b", re.M)


def code_version(code: Any) -> str:
    """Of a class or function: dpgen's own by its source files, and any other as it is in memory."""
    module = str(code.__module__)
    return _source_hash(module) if module.startswith("dpgen.") else Snapshot(code).digest


@functools.cache
def _source_hash(module: str) -> str:
    """Of a module, and of the modules of algorithms that it imports. The estimator's package counts as one."""
    modules, sources = [module], []
    for name in modules:
        path = _PACKAGE.joinpath(*name.split(".")[1:])
        files = sorted(path.rglob("*.py")) if path.is_dir() else [path.with_suffix(".py")]
        sources.append("".join(file.read_text("utf-8") for file in files))
        modules += [found for found in dict.fromkeys(_ALGORITHM_IMPORT.findall(sources[-1])) if found not in modules]
    return digest(sources)[:16]


def package_versions(*distributions: str) -> dict[str, str]:
    return {f"package {name}": _installed_version(name) for name in distributions}


@functools.cache
def _installed_version(distribution: str) -> str:
    from importlib import metadata

    try:
        return metadata.version(distribution)
    except metadata.PackageNotFoundError:
        return ABSENT


def distributions_of(modules: Iterable[str]) -> list[str]:
    """What pip calls these top-level modules. A user's own have no such name."""
    names = [(TRUSTED[module],) if module in TRUSTED else _distributions(module) for module in modules]
    return [name for found in names for name in found]


def _distributions(module: str) -> Iterable[str]:
    return () if module in sys.modules and not is_library(module) else _all_distributions().get(module, ())


@functools.cache
def _all_distributions() -> Mapping[str, list[str]]:
    from importlib import metadata

    return metadata.packages_distributions()


def file_versions(paths: Iterable[str]) -> dict[str, str]:
    """Of those that are files."""
    return {_file_key(path): file_hash(Path(path)) for path in paths if os.path.isfile(path)}  # noqa: PTH113


def _file_key(path: str) -> str:
    """From the current folder where it lies inside, so that a project that was copied looks at its own files."""
    whole = Path(os.path.abspath(path))  # noqa: PTH100
    return f"file {whole.relative_to(Path.cwd()) if whole.is_relative_to(Path.cwd()) else whole}"


def snapshot_versions(snapshot: Snapshot) -> dict[str, str]:
    """Of the modules and environment variables that a user's code names."""
    modules = [name for name in snapshot.packages if name != "dpgen"]
    keys = [f"module {name}" for name in modules if name not in TRUSTED]
    if snapshot.texts & {"environ", "getenv"}:
        keys += [f"variable {text}" for text in sorted(snapshot.texts) if _may_be_variable(text)]
    return {key: current_version(key) for key in keys} | package_versions("numpy", *distributions_of(modules))


def _may_be_variable(text: str) -> bool:
    return bool(re.fullmatch(r"[A-Z][A-Z0-9_]*", text) or (re.fullmatch(r"[a-zA-Z]\w*", text) and text in os.environ))


def unseen_in(snapshot: Snapshot) -> str | None:
    if snapshot.opaque:
        return f"it uses a {snapshot.opaque} that dpgen cannot look into"
    readers = NATIVE_READERS.intersection(snapshot.packages)
    return f"dpgen cannot see which files {min(readers)} reads" if readers else None


def current_version(key: str) -> str:
    kind, _, name = key.partition(" ")
    if kind == "variable":
        return digest(os.environ.get(name))[:16]
    if kind == "package":
        return _installed_version(name)
    return module_hash(name) if kind == "module" else file_hash(Path(name))


def _has_changed(key: str, version: str) -> bool:
    return key.startswith("file ") and version != _STREAM and version != current_version(key)


def _is_library_start_up() -> bool:
    """What a trusted library reads as it is imported belongs to its version, and so does its look at versions."""
    for frame, _ in traceback.walk_stack(sys._getframe()):
        module = frame.f_globals.get("__name__", "")
        if module == "importlib.metadata" or (frame.f_code.co_name == "<module>" and module.split(".")[0] in TRUSTED):
            return True
    return False


class Watcher:
    """Records what Python code in this process reads, as a build tool does. It lasts as long as the process."""

    def __init__(self) -> None:
        self.read: dict[str, str] = {}
        self.unseen: str | None = None
        self._created: set[str] = set()
        self._written: set[str] = set()
        self._active = False
        self._ignored = ("/proc/", "/sys/", "/dev/", f"{_PACKAGE}{os.sep}")
        self._python = sysconfig.get_path("stdlib")
        sys.addaudithook(self._notice)

    @contextmanager
    def watching(self, texts: Iterable[str] = ()) -> Iterator[None]:
        """``texts`` are the strings in the code. A file that one names counts as read, since compiled code may."""
        texts = [text for text in texts if len(text) < 1000 and "\0" not in text]
        named = file_versions(texts)
        if not {"exists", "isfile", "is_file"}.isdisjoint(texts):  # that a file is not there can matter too
            named = {_file_key(text): ABSENT for text in texts if re.fullmatch(r"[\w/.-]+\.\w+", text)} | named
        self._active = True
        try:
            yield
        finally:
            self._active = False
            kept = {key: was for key, was in named.items() if key not in self._written and current_version(key) == was}
            self.read = kept | self.read
            for key in [key for key, was in self.read.items() if _has_changed(key, was)]:
                # As a version, it would make each fit supersede the one before.
                del self.read[key]
                self.unseen = self.unseen or f"it reads {key.removeprefix('file ')}, which changed during the fit"

    def _notice(self, event: str, arguments: tuple[Any, ...]) -> None:
        if not self._active or event not in _WATCHED_EVENTS:
            return
        self._active = False  # hashing a file opens it too
        try:
            if _is_library_start_up():
                return
            if event in UNSEEN_EVENTS:
                self.unseen = self.unseen or UNSEEN_EVENTS[event]
            elif event == "open":
                self._opened(arguments[0], flags=arguments[2])
            elif event == "import":  # of compiled code, which is not opened
                self._opened(arguments[1])
            elif event == "ctypes.dlopen":
                self._opened(arguments[0] if os.sep in str(arguments[0]) else None)
            elif "importlib" not in sys._getframe(1).f_code.co_filename:
                self._opened(arguments[0] or ".")
        finally:
            self._active = True

    def _opened(self, file: Any, flags: int = os.O_RDONLY) -> None:
        if file is None or isinstance(file, int):
            return
        path = os.path.abspath(os.fsdecode(file))  # noqa: PTH100
        if "__pycache__" in path:
            if flags & (os.O_WRONLY | os.O_RDWR) or not re.search(r"__pycache__.[^.]+\.[^.]+\.pyc$", path):
                return
            path = source_from_cache(path)
        if (key := self._key(path)) is None:
            return
        if flags & (os.O_WRONLY | os.O_RDWR):
            self._written.add(key)
        if flags & (os.O_TRUNC | os.O_EXCL):
            self._created.add(key)
        if not flags & os.O_WRONLY and key not in self._created and key not in self.read:
            is_stream = Path(path).is_fifo() or Path(path).is_char_device()
            self.read[key] = _STREAM if is_stream else current_version(key)

    def _key(self, path: str) -> str | None:
        if (path + os.sep).startswith((*self._ignored, os.environ["TMPDIR"])):
            return None
        if is_installed(path):
            top = re.search(r"-packages[/\\](\w+)(?:[/\\]|\.py|\.cp|\.abi)", path)
            return f"module {top[1]}" if top and top[1] not in TRUSTED else None
        return None if path.startswith(self._python) else _file_key(path)
