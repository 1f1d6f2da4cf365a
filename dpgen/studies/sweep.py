"""Every algorithm on every dataset, from Python."""

from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from dpgen.errors import SpecError
from dpgen.evaluation.pipeline import Pipeline, as_pipeline
from dpgen.evaluation.rows import frame_of
from dpgen.evaluation.runner import check_timeout
from dpgen.generation.dataset import Dataset
from dpgen.generation.spec import make_spec
from dpgen.storage.reading import StoredDataset
from dpgen.storage.runs import dataset_folders
from dpgen.storage.writing import store
from dpgen.studies.grid import combinations, repeated, seeds_from
from dpgen.studies.tasks import DatasetPlan, RunTask, ToGenerate, ToLoad, run_tasks
from dpgen.studies.tuning import Collection, Tuners, search_from

if TYPE_CHECKING:
    import pandas as pd


def benchmark(
    datasets: Any,
    algorithms: Any = None,
    *,
    repeats: int = 1,
    preprocess: Any = None,
    tune: Any = None,
    out: str | PathLike[str] = "datasets",
    timeout: float | None = None,
    workers: int | None = None,
) -> "pd.DataFrame":
    """Run every algorithm on every dataset, and return the runs as ``load_results`` would.

    ``datasets`` is a dict of dataset keys, whose lists are swept; a ``Dataset``; the folder of a dataset, or of
    several; or a list of those. ``algorithms`` is what ``evaluate`` takes, a list of such, or a dict from the names
    that tables are to show. ``repeats`` counts seeds: the dataset's, or the algorithm's where the data are given.
    All is stored under ``out``, and what is stored already is not run again.

    ``tune`` adds a tuned run beside each default one, from so many trials on other seeds, or on the other datasets.
    """
    pipelines, timeout = pipelines_of(algorithms, preprocess), check_timeout(timeout)
    search, tuners = search_from(tune), Tuners()
    plans = [plan for entry in _listed(datasets) for plan in _plans(entry, repeats, Path(out))]
    tasks = [RunTask(plan, pipeline, seed, timeout, workers) for plan, seed in plans for pipeline in pipelines]
    if search:
        collection = Collection(plan.folder for plan, _ in plans if isinstance(plan, ToLoad))
        tasks += [tuners.task(task, search, collection) for task in tasks]
    return frame_of(run_tasks(tasks))


def pipelines_of(algorithms: Any, preprocess: Any = None) -> list[Pipeline]:
    if isinstance(algorithms, Mapping) and not algorithms.keys() & {"name", "_target_"}:
        return [as_pipeline(each, name=name, preprocess=preprocess) for name, each in algorithms.items()]
    return [as_pipeline(each, preprocess=preprocess) for each in _listed(algorithms)]


def _plans(entry: Any, repeats: int, out: Path) -> list[tuple[DatasetPlan, int]]:
    """Datasets, each with the algorithm's seed."""
    if isinstance(entry, Mapping):
        specs = [make_spec(**keys) for keys in combinations({key: _listed(value) for key, value in entry.items()})]
        distinct = {repr(each.describe()): each for spec in specs for each in repeated(spec, repeats)}
        return [(ToGenerate(spec, out), spec.seed) for spec in distinct.values()]
    if isinstance(entry, Dataset):
        stored = [store(out, entry)]
    elif isinstance(entry, str | PathLike):
        folder = Path(entry).expanduser()
        stored = [StoredDataset(each) for each in (folder.is_dir() and dataset_folders(folder)) or [folder]]
    else:
        raise SpecError(f"datasets must be dicts of dataset keys, Datasets or folders, got {type(entry).__name__}")
    return [(ToLoad.of(data), seed) for data in stored for seed in seeds_from(data.record.origin.seed or 0, repeats)]


def _listed(value: Any) -> list[Any]:
    if isinstance(value, np.ndarray):
        return value.tolist()
    return list(value) if isinstance(value, list | tuple | range) else [value]
