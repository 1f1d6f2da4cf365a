"""The runs stored with a dataset: a folder each, with a record and the predicted labels."""

import contextlib
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from dpgen.arrays import Ints
from dpgen.errors import SpecError
from dpgen.fingerprint import digest
from dpgen.storage.atomic import discard, staged
from dpgen.storage.parquet import check_size, read_parquet, write_parquet
from dpgen.storage.reading import MANIFEST
from dpgen.storage.records import library_versions, read_record, write_record

RUNS, RECORD, LABELS = "runs", "run.json", "labels.parquet"
TRIALS = "trials"
"""The folder for the runs that tuning makes. Nothing that reports runs looks there."""


def run_folder(dataset: Path, name: str, identity: Any, version: Any = None, under: str = RUNS) -> Path:
    """Where the run lives that ``identity`` (its settings and seed) and ``version`` (of its code) single out."""
    start = "" if version is None else digest(version)[:4]
    hashed = digest([name, identity] if version is None else [name, identity, version])
    return dataset / under / (re.sub(r"[^\w-]", "_", name)[:40] + "-" + (start + hashed)[:12])


def has_other_versions(run: Path) -> bool:
    """Whether another version of this run's algorithm has a run, on its dataset or on one beside that."""
    return any(other.name[:-8] != run.name[:-8] for other in _namesakes(run))


def records_of_version(run: Path) -> Iterator[dict[str, Any]]:
    """Of the runs with this one's name and version, on its dataset and on those beside that."""
    for other in sorted(other for other in _namesakes(run) if other.name[:-8] == run.name[:-8]):
        with contextlib.suppress(SpecError):  # it is damaged, or being replaced
            yield read_record(other / RECORD)


def _namesakes(run: Path) -> Iterator[Path]:
    """A folder's name ends in 4 characters for the version, and 8 for the rest."""
    return run.absolute().parents[2].glob(f"*/{run.parent.name}/{run.name[:-12]}{'?' * 12}")


def read_run(folder: Path) -> dict[str, Any]:
    record = read_record(folder / RECORD)
    for name, entry in record["files"].items():
        check_size(folder / name, entry)
    return record


def read_labels(folder: Path) -> Ints:
    return read_parquet(folder / LABELS, read_record(folder / RECORD)["files"][LABELS])["label"]


def write_run(folder: Path, content: dict[str, Any], labels: Ints | None) -> None:
    """Store a run in place of any before it."""
    with staged(folder) as stage:
        files = {}
        if labels is not None:
            groups = ({"label": labels[i : i + 2**22].astype(np.int32)} for i in range(0, len(labels), 2**22))
            files[LABELS] = write_parquet(stage / LABELS, groups)
        write_record(stage / RECORD, content | {"files": files, "versions": library_versions()})
        if folder.exists():
            discard(folder)


def dataset_folders(root: Path) -> list[Path]:
    """The datasets in ``root``, or ``root`` itself if it is one."""
    if not root.is_dir():
        raise SpecError(f"out must be the folder that holds the datasets, and {root} is not a folder")
    return [root] if (root / MANIFEST).exists() else sorted(path.parent for path in root.glob(f"*/{MANIFEST}"))


def run_folders(dataset: Path, under: str = RUNS) -> list[Path]:
    """Hidden folders are not runs: they are dpgen's scratch space, or an editor's."""
    return sorted(folder for folder in (dataset / under).glob("[!.]*") if folder.is_dir())
