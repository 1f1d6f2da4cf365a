"""Hashes of values, files and code, so that nothing stored before a change is passed off as current."""

import functools
import importlib.util
import io
import json
import pickle
import sys
from collections.abc import Iterator
from dis import get_instructions
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np
import xxhash

TRUSTED = {"sklearn": "scikit-learn"} | {
    name: name
    for name in ("numpy", "scipy", "pandas", "pyarrow", "numba", "llvmlite", "joblib", "threadpoolctl", "matplotlib")
}
"""dpgen's own large libraries, by module and distribution. They are known by version; all other code by its files."""


def digest(value: Any) -> str:
    """A hash of anything that JSON can hold, whatever the order of its keys."""
    return xxhash.xxh3_128_hexdigest(json.dumps(value, sort_keys=True).encode())


def file_hash(path: Path) -> str:
    """Of a file's bytes, or of the names in a folder."""
    try:
        if path.is_dir():
            return digest(sorted(entry.name for entry in path.iterdir()))[:16]
        status = path.stat()
        return _content_hash(path.absolute(), status.st_size, status.st_ctime_ns, status.st_mtime_ns)
    except OSError:
        return "absent"


@functools.lru_cache(maxsize=100_000)
def _content_hash(path: Path, *status: int) -> str:
    content = xxhash.xxh3_64()
    with path.open("rb") as file:
        while block := file.read(2**22):
            content.update(block)
    return content.hexdigest()


def module_files(name: str) -> list[Path]:
    """The code of the top-level module or package that ``import name`` would find."""
    try:
        spec = importlib.util.find_spec(name)
    except (ImportError, ValueError):
        spec = None
    if spec and spec.submodule_search_locations:
        files = (file for folder in spec.submodule_search_locations for file in Path(folder).rglob("*"))
        return sorted(file for file in files if file.suffix in (".py", ".so", ".pyd"))
    return [Path(spec.origin)] if spec and spec.origin and spec.has_location else []


def module_hash(name: str) -> str:
    return digest([file_hash(file) for file in module_files(name)])[:16]


def code_hash(code: Any) -> str:
    """Of a class or function as it is in memory, and of the user's own modules that it uses."""
    snapshot = Snapshot(code)
    return digest([snapshot.digest, *(module_hash(name) for name in snapshot.packages if not is_library(name))])[:16]


def is_installed(path: str) -> bool:
    return "site-packages" in path or "dist-packages" in path


def is_library(module: str) -> bool:
    """Whether a module is Python's, dpgen's or installed, and so not the user's own."""
    package = module.partition(".")[0]
    if package == "__main__":
        return False
    file = getattr(sys.modules.get(package), "__file__", None) or ""
    return package in TRUSTED or package in sys.stdlib_module_names or package == "dpgen" or is_installed(file)


def is_importable(module: str) -> bool:
    """Whether another process would find a module by its name, as it would not a notebook or a script."""
    package = module.partition(".")[0]
    return package != "__main__" and any(finder.find_spec(package, None) for finder in sys.meta_path)


class Snapshot:
    """All that a value holds in memory, through the user's own functions, classes and modules that it reaches.

    A file does not tell which lambda this is, what a notebook defined, or what was assigned after the import.
    """

    def __init__(self, value: Any) -> None:
        self.bindings: list[tuple[Any, str, Any]] = []
        """(owner, attribute, value): assigning these makes a fresh import equal to this process's."""
        self.modules: set[str] = set()
        self.texts: set[str] = set()
        """Its strings and names, which may name files or environment variables."""
        self.opaque: str | None = None
        """The type of something that it reaches and that cannot be looked into."""
        self._reached: list[Any] = []
        self._numbers: dict[int, int] = {}
        hashes = [self._hash(value)]
        for definition in self._reached:  # the list grows meanwhile
            hashes += self._parts(definition)
        self.digest = digest(hashes)[:16]

    @property
    def packages(self) -> list[str]:
        """The top-level modules that it uses, without Python's own."""
        return sorted({name.partition(".")[0] for name in self.modules} - {"__main__", *sys.stdlib_module_names})

    def _hash(self, value: Any) -> str | None:
        pickler = pickle.Pickler(buffer := io.BytesIO(), 4)
        pickler.persistent_id = self._canonical  # type: ignore[method-assign]
        try:
            pickler.dump(value)
        except Exception:
            self.opaque = type(value).__name__
            return None
        return xxhash.xxh3_64_hexdigest(buffer.getbuffer())

    def _canonical(self, value: Any) -> Any:
        """What to hash in place of a value whose pickle differs between processes, or is only a name."""
        if isinstance(value, str):
            self.texts.add(value)
            return b"text " + value.encode(errors="surrogatepass")
        if isinstance(value, set | frozenset):
            return ["set", *sorted(self._hash(item) or "" for item in value)]
        if isinstance(value, np.random.Generator) and _is_unseeded(value):
            return b"unseeded"
        if value is np.random.mtrand._rand:  # NumPy's global state, which every scipy.stats distribution holds
            return b"global state"
        if isinstance(value, CodeType):
            self.texts.update(value.co_names)
            self.modules.update(_imports(value))
            return [value.co_code, value.co_names, value.co_varnames, value.co_consts]
        if isinstance(value, property):
            return [value.fget, value.fset]
        if isinstance(value, staticmethod | classmethod):
            return [value.__func__]
        if isinstance(value, functools.cached_property):
            return [value.func]
        if isinstance(value, FunctionType | type | ModuleType):
            if id(value) not in self._numbers:
                self._numbers[id(value)] = len(self._reached)
                self._reached.append(value)
            return self._numbers[id(value)]
        if callable(value) and "__wrapped__" in getattr(value, "__dict__", {}):  # cached, or compiled by numba
            return [type(value), value.__wrapped__]
        return None

    def _parts(self, definition: Any) -> Iterator[str | None]:
        is_module = isinstance(definition, ModuleType)
        module = definition.__name__ if is_module else str(definition.__module__)
        if module in sys.modules and "<" not in getattr(definition, "__qualname__", ""):
            self.modules.add(module)
        yield module if is_module else f"{module}.{definition.__qualname__}"
        if isinstance(definition, FunctionType):
            yield from self._function_parts(definition)
        elif is_module and not is_library(module):
            yield from self._members(definition)
        elif not is_module and (not is_library(module) or _is_homeless(definition)):
            yield self._hash(definition.__bases__)
            yield from self._members(definition)

    def _function_parts(self, function: FunctionType) -> Iterator[str | None]:
        home = function.__globals__.get("__name__", "__main__")
        # A library's decorator holds the user's function in its closure.
        yield self._hash([cell.cell_contents for cell in function.__closure__ or ()])
        if is_library(home):
            return
        for name in ("__code__", "__defaults__", "__kwdefaults__"):
            yield self._bind(function, name, getattr(function, name))
        yield from self._members(function)
        owner = sys.modules.get(home) if home in self.modules and is_importable(home) else None
        for name in dict.fromkeys(_global_names(function.__code__)):
            if name in function.__globals__ and not name.startswith("__"):
                yield self._bind(owner, name, function.__globals__[name])
        imported = [sys.modules.get(name) for name in _imports(function.__code__)]
        yield self._hash([module for module in imported if module and not is_library(module.__name__)])

    def _members(self, owner: Any) -> Iterator[str | None]:
        for name, value in list(vars(owner).items()):
            is_method = isinstance(value, FunctionType) and not name.startswith("__annotate")
            if is_method or not name.startswith(("__", "_abc", "_is_protocol", "@")):
                yield self._bind(owner, name, value)

    def _bind(self, owner: Any, name: str, value: Any) -> str | None:
        hashed = self._hash([name, value])
        if hashed is None:
            self.opaque = type(value).__name__
        elif owner and not _is_definition(name, value):
            self.bindings.append((owner, name, value))
        return hashed


def _is_definition(name: str, value: Any) -> bool:
    """A function or class under its own name, or a property: importing makes these again."""
    is_descriptor = hasattr(type(value), "__get__") and not isinstance(value, FunctionType)
    return is_descriptor or getattr(value, "__name__", None) == name


def _is_homeless(kind: type) -> bool:
    """A class that ``exec`` made passes for one of Python's own."""
    return kind.__module__ == "builtins" and any(isinstance(member, FunctionType) for member in vars(kind).values())


def _is_unseeded(generator: np.random.Generator) -> bool:
    entropy = getattr(generator.bit_generator.seed_seq, "entropy", None)
    return isinstance(entropy, int) and entropy >= 2**96


def _nested(code: CodeType) -> list[CodeType]:
    return [code, *(inner for part in code.co_consts if isinstance(part, CodeType) for inner in _nested(part))]


def _names_in(code: CodeType, *operations: str) -> list[str]:
    steps = (step for inner in _nested(code) for step in get_instructions(inner))
    return [step.argval for step in steps if step.opname in operations and step.argval]


def _global_names(code: CodeType) -> list[str]:
    """Not all of ``co_names``: ``self.k`` would tie a class to a notebook's loop variable ``k``."""
    return _names_in(code, "LOAD_GLOBAL", "LOAD_NAME", "LOAD_FROM_DICT_OR_GLOBALS")


def _imports(code: CodeType) -> list[str]:
    return _names_in(code, "IMPORT_NAME")
