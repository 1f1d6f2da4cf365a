"""A study as one YAML file."""

import contextlib
import sys
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from dpgen.checks import one_of
from dpgen.errors import SpecError
from dpgen.evaluation.records import Run
from dpgen.fingerprint import is_installed
from dpgen.generation.mixture_file import read_yaml
from dpgen.studies.study import Study

REQUIRED = ("datasets", "algorithms")
RUNNING = ("seeds", "preprocess", "tune", "timeout")
REPORTING = ("focus", "metric", "spread", "digits", "figure_format")
KEYS = (*REQUIRED, *RUNNING, *REPORTING, "out", "include")


@dataclass(frozen=True)
class StudyFile:
    path: Path
    """Absolute. Paths inside the file start from its folder."""
    keys: Mapping[str, Any]

    @classmethod
    def read(cls, path: Path) -> "StudyFile":
        keys = read_yaml("file", path)
        if not isinstance(keys, dict):
            raise SpecError(f"{path} must be a YAML file with the keys datasets and algorithms")
        for key in keys:
            one_of("key", key, KEYS)
        for key in REQUIRED:
            if not keys.get(key):
                raise SpecError(f"{path} lists no {key}")
        return cls(path.parent.resolve() / path.name, {key: value for key, value in keys.items() if value is not None})

    @property
    def report_folder(self) -> Path:
        return self.path.with_name(f"{self.path.stem}_report")

    def paths_of(self, run: Run, start: Path) -> dict[str, str | None]:
        """The keys of a run's row that are paths, as a user in the folder ``start`` needs them."""
        folder = Path() if start == self.path.parent else self.path.parent
        paths = {"dataset": run.dataset.folder, "predictions": run.predictions}
        return {key: str(folder / path) if path else None for key, path in paths.items()}

    @contextlib.contextmanager
    def at_its_folder(self) -> Iterator[None]:
        """Where its modules, scripts and data are found, from whichever folder it was started."""
        sys.path.insert(0, folder := str(self.path.parent))
        loaded = set(sys.modules)
        try:
            with contextlib.chdir(folder):
                yield
        finally:
            sys.path.remove(folder)
            # The next study may have a module of the same name, or an edit of this one.
            for name in sys.modules.keys() - loaded:
                source = vars(sys.modules[name]).get("__file__") if sys.modules[name] else None
                if (
                    source
                    and Path(source).is_relative_to(folder)
                    and not is_installed(source)
                    and name.partition(".")[0] != "dpgen"
                ):
                    del sys.modules[name]

    def study(self, out: Path | None = None, workers: int | None = None) -> Study:
        """``out`` stands in place of the file's own. Call it ``at_its_folder``."""
        out = out or Path(str(self.keys.get("out", "datasets"))).expanduser()
        given = {key: self.keys[key] for key in (*REQUIRED, *RUNNING) if key in self.keys}
        return Study.of(**given, out=out, workers=workers)
