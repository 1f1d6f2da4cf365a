"""Scoring a file of labels that another program wrote."""

import re
from dataclasses import replace
from os import PathLike
from pathlib import Path

import numpy as np

from dpgen.arrays import Ints
from dpgen.evaluation.results import load_run
from dpgen.evaluation.rows import Result
from dpgen.evaluation.runner import labels_folder, score_labels
from dpgen.exchange.classes import Noise
from dpgen.exchange.formats import read_options, uncompressed
from dpgen.exchange.labels import LabelOptions, predictions, read_label_columns
from dpgen.generation.dataset import Dataset, require_dataset
from dpgen.storage.reading import StoredDataset
from dpgen.storage.runs import read_labels


def score_file(
    data: Dataset,
    labels: str | PathLike[str],
    *,
    name: str | None = None,
    column: str | None = None,
    id: str | None = None,
    noise: Noise = None,
    header: bool | None = None,
    sep: str | None = None,
    skip: int | None = None,
    sheet: str | int | None = None,
) -> dict[str, Result]:
    """Score each column of labels in a file, as the command ``score`` does and with its keys.

    A dataset that was loaded from a folder keeps each as a run. That replaces a run from the same file, or the one
    that ``name`` names, and no other.
    """
    require_dataset(data)
    path = Path(labels).expanduser()
    options = LabelOptions(column, id, noise, read_options(header, sep, skip, sheet))
    columns = read_label_columns(path, data.n, data.ids, options)
    answers = [predictions(found) for found in columns]  # all are checked before any is stored
    asked = re.search(r"\.result(\d+)$", uncompressed(path).name)  # clustbench's name for answers with K clusters
    results = {}
    for found, answer in zip(columns, answers, strict=True):
        suffix = f":{found.name}" if len(columns) > 1 or (column is not None and name is None) else ""
        names = [start + suffix for start in (_default_names(path) if name is None else [name])]
        chosen = next((it for it in names[:-1] if _is_free(data, it, path, answer)), names[-1])
        notes = list(found.notes)
        if chosen != names[0]:
            notes.append(f"the run called {names[0]} is of another file and was kept; name= chooses a name")
        if isinstance(data, StoredDataset) and labels_folder(data, chosen).exists():
            notes.append(f"replaced the earlier run called {chosen}")
        run = score_labels(data, answer, chosen, path.resolve(), int(asked[1]) if asked else None)
        results[found.name] = Result(replace(run, fit=replace(run.fit, note="; ".join(notes) or None)), answer)
    return results


def _default_names(path: Path) -> list[str]:
    """The file's own, then with more and more of its folders."""
    plain, parts = uncompressed(path), path.resolve().parts
    longer = [Path(*parts[-count:]).as_posix() for count in range(2, len(parts) + 1)]
    return [plain.name if ".result" in path.name else plain.stem, *longer]


def _is_free(data: Dataset, name: str, path: Path, answer: Ints) -> bool:
    """Whether storing under the name would lose no other file's run."""
    if not isinstance(data, StoredDataset) or not (folder := labels_folder(data, name)).exists():
        return True
    source = (load_run(data, folder).algorithm.arguments or {}).get("labels")
    return np.array_equal(read_labels(folder), answer) if source is None else source == str(path.resolve())
