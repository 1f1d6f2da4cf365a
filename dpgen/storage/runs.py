"""The runs stored with a dataset: a folder each, with a record and the predicted labels."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from dpgen.arrays import Ints
from dpgen.errors import SpecError
from dpgen.plugins import digest
from dpgen.storage.atomic import STAGING, discard, staged
from dpgen.storage.parquet import check_size, read_parquet, write_parquet
from dpgen.storage.reading import MANIFEST
from dpgen.storage.records import library_versions, read_record, write_record

RUNS, RECORD, LABELS = "runs", "run.json", "labels.parquet"


def run_folder(dataset: Path, name: str, identity: Any) -> Path:
    """Where the run lives that ``identity`` (its parameters and seed) singles out."""
    return dataset / RUNS / (re.sub(r"[^\w-]", "_", name)[:40] + "-" + digest([name, identity])[:12])


def read_run(folder: Path) -> dict[str, Any] | None:
    """The stored record, or None if there is no such run."""
    if not folder.exists():
        return None
    record = read_record(folder / RECORD)
    for name, entry in record["files"].items():
        check_size(folder / name, entry)
    return record


def read_labels(folder: Path) -> Ints:
    return read_parquet(folder / LABELS, read_record(folder / RECORD)["files"][LABELS])["label"]


def write_run(folder: Path, result: dict[str, Any], labels: Ints | None, replace: bool = False) -> dict[str, Any]:
    """Store a run, and return the record that stands: an earlier one if it finished, unless told to replace it."""
    with staged(folder) as stage:
        files = {}
        if labels is not None:
            groups = ({"label": labels[i : i + 2**22].astype(np.int32)} for i in range(0, len(labels), 2**22))
            files[LABELS] = write_parquet(stage / LABELS, groups)
        versions = library_versions("numpy", "scipy", "scikit-learn")
        write_record(stage / RECORD, {"result": result, "files": files, "versions": versions})
        record = read_record(stage / RECORD)
        if replace or ((earlier := read_run(folder)) and earlier["result"]["status"] != "ok"):
            discard(folder)
    return read_run(folder) or record


def dataset_folders(root: Path) -> list[Path]:
    """The datasets in ``root``, or ``root`` itself if it is one."""
    if not root.is_dir():
        raise SpecError(f"out must be the folder that holds the datasets, and {root} is not a folder")
    return [root] if (root / MANIFEST).exists() else sorted(path.parent for path in root.glob(f"*/{MANIFEST}"))


def stored_runs(dataset: Path) -> Iterator[tuple[Path, dict[str, Any]]]:
    for folder in sorted((dataset / RUNS).glob("*/")):
        if folder.name != STAGING and (record := read_run(folder)):
            yield folder, record
