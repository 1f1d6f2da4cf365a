"""Storing a user's file, or a collection of files, as datasets."""

import glob
import re
from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from dpgen.checks import one_of
from dpgen.errors import SpecError
from dpgen.exchange.classes import Noise
from dpgen.exchange.formats import READERS, read_options, uncompressed
from dpgen.exchange.points import Options, Points, read_points
from dpgen.exchange.roles import RoleOptions
from dpgen.storage.reading import MANIFEST, StoredDataset
from dpgen.storage.writing import store

File = str | PathLike[str]
_DATA_EXTENSIONS = {*READERS, ".csv", ".tsv", ".tab", ".txt", ".data", ".dat"}
_NOT_DATA = re.compile(r"(?i)(readme|licen[cs]e)\b.*|~\$.*|.*\.(cls|pa|(labels|result)\d+)")


class ImportedDataset(StoredDataset):
    """A stored dataset, with an account of how its file was read."""

    def __init__(self, folder: Path, points: Points) -> None:
        super().__init__(folder)
        self.notes, self.dropped_rows = points.notes, points.dropped
        self.outlier_rows = None if self.k_true is None else int(np.count_nonzero(points.data.labels < 0))


def import_data(file: File, out: File = "datasets", **keys: Any) -> ImportedDataset | list[ImportedDataset]:
    """Store a table of real data as a dataset under ``out``, unless it is there already.

    A folder or a pattern such as ``"data/*.csv"`` gives a list, with a dataset for each file. The keys are those of
    the command ``import``: ``labels``, ``label``, ``columns``, ``id``, ``noise``, ``categories``, ``missing``,
    ``header``, ``sep``, ``skip``, ``sheet`` and ``decimal``. A dataset's ``notes`` say how its file was read.
    """
    if Path(file).expanduser().is_file():
        return import_file(file, out, **keys)
    return import_collection(file, out, **keys)


def import_collection(files: File, out: File = "datasets", **keys: Any) -> list[ImportedDataset]:
    """A file that is refused does not stop the others; the error that follows names them all."""
    datasets, refusals = [], []
    for file in data_files(files, several=keys.get("labels") is None):
        try:
            datasets.append(import_file(file, out, **keys))
        except SpecError as error:
            refusals.append(str(error) if file.name in str(error) else f"{file}: {error}")
    if refusals:
        raise SpecError("\n".join(refusals))
    return datasets


def data_files(files: File, several: bool = True) -> list[Path]:
    """The file itself; or the data files in a folder and its subfolders, or those that match a pattern."""
    path = Path(files).expanduser()
    if path.is_dir():
        found = [Path(name) for name in glob.glob(f"{glob.escape(str(path))}/**", recursive=True)]  # noqa: PTH207
        stored = {file.parent for file in found if file.name == MANIFEST and (file.parent / "points.parquet").exists()}
        found = [file for file in found if uncompressed(file).suffix.lower() in _DATA_EXTENSIONS]
        found = [file for file in found if stored.isdisjoint(file.parents)]
    elif not path.exists() and re.search(r"[*?[]", str(path)):
        found = [Path(name) for name in glob.glob(str(path), recursive=True)]  # noqa: PTH207
    else:
        return [path]
    found = [file for file in found if file.is_file() and not _NOT_DATA.fullmatch(uncompressed(file).name)]
    # clustbench describes x.data.gz in x.txt.
    found = [file for file in found if file.suffix != ".txt" or not file.with_suffix(".data.gz").exists()]
    if not found:
        raise SpecError(f"there are no data files in {path}")
    if len(found) > 1 and not several:
        raise SpecError(f"labels= holds the classes of one file, and {path} has {len(found):,}")
    return sorted(found)


def import_file(
    file: File,
    out: File = "datasets",
    *,
    labels: File | Sequence[File] | None = None,
    label: str | Sequence[str] | None = None,
    columns: Sequence[str] | None = None,
    id: str | None = None,
    noise: Noise = None,
    categories: str = "refuse",
    missing: str = "refuse",
    header: bool | None = None,
    sep: str | None = None,
    skip: int | None = None,
    sheet: str | int | None = None,
    decimal: str = "point",
) -> ImportedDataset:
    categories = one_of("value", categories, ("drop", "onehot", "refuse"), prefix="categories=")
    options = Options(
        layout=read_options(header, sep, skip, sheet),
        roles=RoleOptions(_listed(label), id, _listed(columns), categories),
        labels=[Path(name).expanduser() for name in _listed(labels) or ()],
        noise=noise,
        drop_missing=one_of("value", missing, ("drop", "refuse"), prefix="missing=") == "drop",
        decimal_comma=one_of("value", decimal, ("comma", "point"), prefix="decimal=") == "comma",
    )
    points = read_points(Path(file).expanduser(), options)
    return ImportedDataset(store(Path(out), points.data, points.label_files).folder, points)


def _listed(names: Any) -> list[str] | None:
    if names is None:
        return None
    return [str(names)] if isinstance(names, str | int | PathLike) else [str(name) for name in names]
