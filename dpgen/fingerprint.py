"""A hash of a user's code, so that results stored before an edit are never passed off as current.

It covers the code itself, the user's own modules that it imports, and the versions of the installed
packages that those import. Where in doubt it changes: a needless second run does no harm.
"""

import ast
import functools
import importlib.util
import inspect
import sys
from collections.abc import Iterable, Iterator
from dataclasses import is_dataclass
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

import xxhash


def code_hash(code: Any) -> str:
    """Of a class or a function."""
    module = sys.modules.get(getattr(code, "__module__", None) or "")
    file = getattr(module, "__file__", None)
    parts = list(_structure(code, set()))
    if module and file and Path(file).is_file():
        parts += _sources([Path(file)], [module.__name__.partition(".")[0]], [])
    return _hash(parts)


def program_hash(files: Iterable[Path], modules: Iterable[str]) -> str:
    """Of the files that a command names, and of the Python modules that it runs."""
    files = list(files)
    return _hash(_sources(files, list(modules), [Path(), *(file.parent for file in files)]))


def value_hash(value: Any) -> str:
    import joblib

    try:
        return joblib.hash(value)[:16]
    except Exception:  # it cannot be pickled; an address in its repr errs toward running again
        return _hash([repr(value)])


def _hash(parts: Iterable[str]) -> str:
    return xxhash.xxh3_64_hexdigest("\n".join(parts).encode(errors="replace"))


def _structure(value: Any, seen: set[int], from_file: bool = False) -> Iterator[str]:
    """The code as it is in memory, with what it closes over and the globals that it reads.

    No file tells which lambda this is, what a notebook defined, or that a module was edited and not reloaded.
    """
    if isinstance(value, CodeType):
        yield repr((value.co_code, value.co_names))
        for constant in value.co_consts:
            yield from _structure(constant, seen)
    elif isinstance(value, ModuleType):
        yield from _sources([], [value.__name__.partition(".")[0]], [])
    elif isinstance(value, property | staticmethod | classmethod):
        yield from _structure(value.fget if isinstance(value, property) else value.__func__, seen)
    elif not (inspect.isfunction(value) or inspect.isclass(value)):
        yield _data(value, from_file)
    elif id(value) not in seen:
        seen.add(id(value))
        yield f"{value.__module__}.{value.__qualname__}"
        package, file = (
            str(value.__module__).partition(".")[0],
            getattr(sys.modules.get(value.__module__), "__file__", None),
        )
        if package not in (*sys.stdlib_module_names, "dpgen") and not (file and _is_installed(Path(file))):
            from_file = bool(file) and package != "__main__" and "<" not in value.__qualname__
            for part in _ingredients(value):
                yield from _structure(part, seen, from_file)
        elif "<" in value.__qualname__ and inspect.isfunction(value):  # made by a library, around its caller's values
            for cell in value.__closure__ or ():
                yield from _structure(cell.cell_contents, seen)
        if len(seen) > 1:
            yield from _sources([], [package], [])


def _data(value: Any, from_file: bool) -> str:
    if value is None or isinstance(value, str | int | float):
        return repr(value)
    if isinstance(value, set | frozenset):
        return repr(sorted(map(repr, value)))
    # A module's generators, locks and loggers differ in every process, and its file says how they were made.
    if from_file and not (isinstance(value, list | tuple | dict) or hasattr(value, "shape") or is_dataclass(value)):
        return type(value).__name__
    return value_hash(value)


def _ingredients(value: Any) -> list[Any]:
    if inspect.isclass(value):
        # Python 3.14 keeps annotations in a function that closes over the class's own bookkeeping.
        members = [(name, member) for name, member in vars(value).items() if not name.startswith("__annotate")]
        return [*value.__bases__, *(v for k, v in members if inspect.isfunction(v) or not k.startswith(("__", "_abc")))]
    used = [value.__globals__[name] for name in _names(value.__code__) if name in value.__globals__]
    cells = [cell.cell_contents for cell in value.__closure__ or ()]
    return [value.__code__, value.__defaults__, value.__kwdefaults__, *cells, *used]


def _names(code: CodeType) -> list[str]:
    return [*code.co_names, *(n for inner in code.co_consts if isinstance(inner, CodeType) for n in _names(inner))]


def _sources(files: list[Path], modules: list[str], folders: list[Path]) -> list[str]:
    """Hashes of the files and of the user's modules that they reach, and versions of the other packages."""
    parts, done, met = set(), set(), {"dpgen", "__main__", "", *sys.stdlib_module_names}
    while files or modules:
        if files and (file := files.pop().resolve()) not in done:
            done.add(file)
            content = file.read_bytes()
            parts.add(xxhash.xxh3_64_hexdigest(content))
            if file.suffix == ".py" and not _is_installed(file):
                modules += _imports(content)
        elif modules and (name := modules.pop()) not in met:
            met.add(name)
            own = [path for path in _locations(name, folders) if not _is_installed(path)]
            files += [file for path in own for file in _code_files(path)]
            parts.update([] if own else _versions(name))
    return sorted(parts)


def _locations(name: str, folders: list[Path]) -> list[Path]:
    if near := [path for folder in folders for path in (folder / f"{name}.py", folder / name) if path.exists()]:
        return near
    try:
        spec = importlib.util.find_spec(name)
    except (ImportError, ValueError):
        spec = None
    return [Path(path) for path in (spec.submodule_search_locations or [spec.origin or ""]) if path] if spec else []


def _code_files(path: Path) -> list[Path]:
    return [path] if path.is_file() else [file for kind in ("py", "so", "pyd") for file in path.rglob(f"*.{kind}")]


def _is_installed(path: Path) -> bool:
    return not {"site-packages", "dist-packages"}.isdisjoint(path.parts)


def _imports(source: bytes) -> list[str]:
    try:
        nodes = list(ast.walk(ast.parse(source)))
    except (SyntaxError, ValueError):
        return []
    names = [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    names += [node.module or "" for node in nodes if isinstance(node, ast.ImportFrom) and not node.level]
    return [name.partition(".")[0] for name in names]


@functools.cache
def _distributions() -> Any:
    from importlib import metadata

    return metadata.packages_distributions()


@functools.cache
def _versions(package: str) -> list[str]:
    from importlib import metadata

    return [f"{name} {metadata.version(name)}" for name in _distributions().get(package, [])]
