"""From the datasets and algorithms as a user lists them, to each one that is to run. Lists of values are swept."""

import glob
import inspect
from collections.abc import Mapping
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from dpgen.checks import one_of, whole
from dpgen.errors import SpecError
from dpgen.evaluation.algorithms.command import Command
from dpgen.evaluation.pipeline import Pipeline, as_pipeline
from dpgen.evaluation.twins import Twins
from dpgen.generation.dataset import Dataset
from dpgen.generation.spec import flat_keys, make_spec, spec_defaults
from dpgen.plugins import plain
from dpgen.storage.reading import StoredDataset
from dpgen.storage.runs import dataset_folders
from dpgen.storage.writing import store
from dpgen.studies.grid import combinations, seeds_from
from dpgen.studies.tasks import ToGenerate, ToLoad

CHOOSING = {"name", "_target_", "run"}
"""The keys that say which algorithm a dict describes."""


def pipelines_of(algorithms: Any, preprocess: Any = None) -> list[Pipeline]:
    """From an algorithm, a list of them, or a dict of them under the names that tables are to show."""
    if isinstance(algorithms, Mapping) and not algorithms.keys() & CHOOSING:
        named = list(algorithms.items())
    else:
        named = [(None, each) for each in listed(algorithms)]
    return _distinct([pipeline for name, each in named for pipeline in _grid(name, each, preprocess)])


def _distinct(pipelines: list[Pipeline]) -> list[Pipeline]:
    """One that is listed twice runs once. Of two that differ in code alone, one would supersede the other."""
    found: dict[Any, Pipeline] = {}
    for pipeline in pipelines:
        record = pipeline.record
        first = found.setdefault((record.identity, pipeline.chose_steps, repr(plain(pipeline.search_space))), pipeline)
        if first.record.code != record.code:
            raise SpecError(
                f'two different algorithms are both called {record.name}; name them, as in {{"a": first, "b": second}}'
            )
    return list(found.values())


def _grid(name: Any, algorithm: Any, preprocess: Any) -> list[Pipeline]:
    if algorithm is None and name is not None:
        algorithm = {}
    if not isinstance(algorithm, Mapping):
        return [as_pipeline(algorithm, name=name, preprocess=steps) for steps in _step_lists(preprocess)]
    fields = dict(algorithm)
    preprocess = fields.pop("preprocess", preprocess)
    if "run" in fields and fields.get("name") != Command.name:
        fields.setdefault("_target_", Command)
    elif name is not None and not fields.keys() & CHOOSING:
        fields["name"] = name
    nodes = combinations({key: listed(value) for key, value in fields.items()})
    return [as_pipeline(node, name=name, preprocess=steps) for steps in _step_lists(preprocess) for node in nodes]


def _step_lists(preprocess: Any) -> list[Any]:
    """A list of steps is one choice, and a list of such lists is swept."""
    is_swept = isinstance(preprocess, list) and any(isinstance(steps, list) for steps in preprocess)
    return preprocess if is_swept else [preprocess]


@dataclass(frozen=True)
class DatasetEntry:
    """One entry of a list of datasets. It has been checked, and nothing has been written yet."""

    seeds: int | list[int]
    """A count, or the seeds themselves."""
    generated: tuple[ToGenerate, ...] = ()
    stored: tuple[Dataset, ...] = ()
    to_import: Mapping[str, Any] | None = None
    """The keys of ``import``."""

    @classmethod
    def of(cls, entry: Any, seeds: Any, out: Path) -> "DatasetEntry":
        if isinstance(entry, Dataset):
            return cls(_checked(seeds), stored=(entry,))
        if isinstance(entry, Twins):
            entry = entry.options()
        if isinstance(entry, str | PathLike):
            entry = {"data": entry}
        if not isinstance(entry, Mapping):
            kind = type(entry).__name__
            raise SpecError(f"datasets must be dicts of dataset keys, Datasets, Twins or folders, got {kind}")
        keys = {str(key): value for key, value in entry.items()}
        seeds = _checked(keys.pop("seeds", seeds))
        if "data" in keys:
            _check_keys(keys, ["data"])
            return cls(seeds, stored=tuple(data for path in listed(keys["data"]) for data in _stored_at(path)))
        if "file" in keys:
            from dpgen.exchange.importing import import_file

            _check_keys(keys, inspect.signature(import_file).parameters.keys() - {"out"})
            return cls(seeds, to_import=keys)
        _check_keys([key.partition(".")[0] for key in keys], [*spec_defaults(), "data", "file"])
        if "seed" in keys and isinstance(seeds, list):
            raise SpecError("seed cannot go with a list of seeds; give one of them")
        specs = [make_spec(**each) for each in combinations({k: listed(v) for k, v in _swept_keys(keys).items()})]
        every = [spec.with_seed(seed) for spec in specs for seed in _seeds(seeds, spec.seed)]
        return cls(seeds, generated=tuple(ToGenerate(spec, out) for spec in every))

    def plans(self, out: Path) -> list[tuple[ToGenerate | ToLoad, int]]:
        """Each dataset with the algorithm's seed. Rows in memory or in files are stored under ``out`` now."""
        stored = [store(out, data) for data in self.stored]
        if self.to_import is not None:
            from dpgen.exchange.importing import import_collection

            keys = dict(self.to_import)
            stored += [
                data for files in listed(keys.pop("file")) for data in import_collection(str(files), out, **keys)
            ]
        return [
            *((plan, plan.spec.seed) for plan in self.generated),
            *((ToLoad.of(data), seed) for data in stored for seed in _seeds(self.seeds, data.record.origin.seed or 0)),
        ]


def _swept_keys(keys: dict[str, Any]) -> dict[str, Any]:
    """A group's fields are swept whether they are dotted or nested. The lists in a mixture are its numbers."""
    nested = {
        key: value for key, value in keys.items() if isinstance(value, Mapping) and key in ("prior", "base", "shape")
    }
    flat = {key: value for key, value in keys.items() if key not in nested} | flat_keys(nested)
    return {key: [value] if key.startswith("mixture.") else value for key, value in flat.items()}


def _check_keys(keys: Any, known: Any) -> None:
    for key in keys:
        one_of("key of a dataset", key, [*known, "seeds"])


def _checked(seeds: Any) -> int | list[int]:
    if not isinstance(seeds, list | tuple | range):
        return whole("seeds", seeds)
    if not seeds:
        raise SpecError("seeds lists no values")
    return [whole("seeds", seed, low=0) for seed in seeds]


def _seeds(seeds: int | list[int], first: int) -> range | list[int]:
    return seeds if isinstance(seeds, list) else seeds_from(first, seeds)


def _stored_at(path: Any) -> list[StoredDataset]:
    """A dataset's folder, a folder of such, or a pattern that matches some."""
    folder = Path(str(path)).expanduser()
    matches = [] if folder.exists() else sorted(map(Path, glob.glob(f"{folder}/")))  # noqa: PTH207
    return [StoredDataset(each) for each in matches or (folder.is_dir() and dataset_folders(folder)) or [folder]]


def listed(value: Any) -> list[Any]:
    if isinstance(value, np.ndarray):
        return value.tolist()
    return list(value) if isinstance(value, list | tuple | range) else [value]
