"""What a study needs in order to run elsewhere: the user's own files, and the exact versions of packages."""

import ast
import contextlib
import glob
import os
import shlex
import shutil
import sys
import tomllib
from collections.abc import Iterable, Iterator, Mapping
from importlib import metadata
from pathlib import Path
from typing import Any

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from dpgen.errors import SpecError
from dpgen.evaluation.records import AlgorithmRecord, Run
from dpgen.fingerprint import is_installed, module_files
from dpgen.resources import CONF
from dpgen.studies.study_file import StudyFile
from dpgen.studies.sweep import listed

DISTRIBUTION = "dpgen-clustering"


class Needs:
    """Gathered from the study's file, from what its runs were seen to use, and from the imports in that code.

    The current folder must be the study's.
    """

    def __init__(self, file: StudyFile, runs: Iterable[Run]) -> None:
        self.files: dict[Path, Path] = {}
        """Each file's place in a copy of the study's folder, and where it is now."""
        self.left_out: set[str] = set()
        """Files that a fit read, and that are hidden or outside the study's folder. They may be private."""
        self._distributions: set[str] = set()
        self._modules: set[str] = set()
        self._providers = metadata.packages_distributions()
        for path in [Path(file.path.name), *included(file)]:
            self._add(path, path)
        datasets = [entry for entry in listed(file.keys["datasets"]) if isinstance(entry, Mapping)]
        generated = [entry for entry in datasets if not entry.keys() & {"data", "file"}]
        for key, text in _texts([generated, file.keys["algorithms"], file.keys.get("preprocess")]):
            if key.endswith("_target_"):
                self._add_module(text.partition(":")[0].partition(".")[0])
            elif os.path.isfile(text):  # noqa: PTH113 (Path's raises on a long text)
                self._add_file(text)
        algorithms = [run.algorithm for run in runs]
        programs = {str(Path(found).absolute()) for found in programs_of(algorithms).values() if found}
        for key in sorted({key for algorithm in algorithms for key in algorithm.depends_on}):
            kind, _, name = key.partition(" ")
            if kind == "package":
                self._distributions.add(name)
            elif kind == "module":
                self._add_module(name)
            elif kind == "file" and name not in programs and Path(name).is_file():
                self._add_file(name)

    def _add_file(self, name: str) -> None:
        if _is_inside(path := Path(name)) and not any(part.startswith(".") for part in path.parts):
            self._add(path, path)
        elif path not in self.files:
            self.left_out.add(name)

    def _add(self, place: Path, source: Path) -> None:
        if place not in self.files:
            self.files[place] = source
            for name in _imports(source) if source.suffix == ".py" else ():
                if (beside := place.with_name(f"{name}.py")).is_file():  # as a script finds it
                    self._add(beside, beside)
                else:
                    self._add_module(name)

    def _add_module(self, name: str) -> None:
        if name in self._modules or name in sys.stdlib_module_names or name in ("dpgen", "__main__"):
            return
        self._modules.add(name)
        files = module_files(name)
        if files and is_installed(str(files[0])):
            self._distributions.update(self._providers.get(name, ()))
            return
        top = Path(os.path.commonpath([file.parent for file in files])) if files else Path()
        is_package = len(files) > 1 or any(file.name.partition(".")[0] != name for file in files)
        root = next((folder.parent for folder in (top, *top.parents) if is_package and folder.name == name), top)
        for file in files:
            self._add(file.relative_to(root), file)

    def packages(self) -> dict[str, str]:
        """The installed version of each package that dpgen or the study needs, directly or through another."""
        versions: dict[str, str] = {}
        waiting = [*_applying(own_requirements(), ""), *map(Requirement, self._distributions)]
        seen = {(DISTRIBUTION, "")}
        for requirement in waiting:  # the list grows meanwhile
            name = canonicalize_name(requirement.name)
            for extra in ("", *requirement.extras):
                if (name, extra) not in seen:
                    seen.add((name, extra))
                    with contextlib.suppress(metadata.PackageNotFoundError):  # then no run has used it
                        versions[name] = metadata.version(name)
                        waiting += _applying(metadata.requires(name) or [], extra)
        return dict(sorted(versions.items()))


def programs_of(algorithms: Iterable[AlgorithmRecord]) -> dict[str, str | None]:
    """The first word of each command line that is looked up on the PATH, and what was found."""
    names = {
        shlex.split(str(each.target), posix=os.name == "posix")[0] for each in algorithms if each.kind == "program"
    }
    return {name: shutil.which(name) for name in sorted(names) if Path(name).name == name}


def included(file: StudyFile) -> list[Path]:
    """The files under the key ``include``, which names files, folders or patterns."""
    files = []
    for pattern in map(str, listed(file.keys.get("include", []))):
        if not _is_inside(Path(pattern)):
            raise SpecError(f"include takes paths inside the study's folder, and {pattern} is not one")
        whole = f"{glob.escape(pattern)}/**" if Path(pattern).is_dir() else pattern
        found = [Path(name) for name in glob.glob(whole, recursive=True) if Path(name).is_file()]  # noqa: PTH207
        if not found:
            raise SpecError(f"include names {pattern}, where there is no file")
        files += [path for path in found if not {file.report_folder.name, "__pycache__"}.intersection(path.parts)]
    return files


def _is_inside(path: Path) -> bool:
    return not path.is_absolute() and ".." not in path.parts and not str(path).startswith("~")


def _texts(node: Any, key: str = "") -> Iterator[tuple[str, str]]:
    """Every string in nested dicts and lists, with the key that it stands under."""
    if isinstance(node, str):
        yield key, node
    elif isinstance(node, Mapping):
        yield from (pair for name, value in node.items() for pair in _texts(value, str(name)))
    elif isinstance(node, list):
        yield from (pair for value in node for pair in _texts(value, key))


def _imports(source: Path) -> set[str]:
    try:
        nodes = list(ast.walk(ast.parse(source.read_bytes())))
    except (SyntaxError, ValueError):  # no run can have imported it
        return set()
    names = [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    names += [node.module for node in nodes if isinstance(node, ast.ImportFrom) and node.module and not node.level]
    return {name.partition(".")[0] for name in names}


def own_requirements() -> list[str]:
    """Of dpgen. A checkout's own list is newer than the one from its installation."""
    if (project := CONF.parent / "pyproject.toml").exists():
        return tomllib.loads(project.read_text(encoding="utf-8"))["project"]["dependencies"]
    return metadata.requires(DISTRIBUTION) or []


def _applying(lines: Iterable[str], extra: str) -> list[Requirement]:
    return [each for each in map(Requirement, lines) if not each.marker or each.marker.evaluate({"extra": extra})]
