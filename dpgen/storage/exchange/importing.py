"""Making a dataset folder from a user's own data."""

import re
from collections.abc import Iterator, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import xxhash

from dpgen.arrays import Columns, Ints
from dpgen.checks import flag, one_of
from dpgen.plugins import digest
from dpgen.storage.atomic import staged
from dpgen.storage.exchange.formats import uncompressed
from dpgen.storage.exchange.ids import IDS, are_row_numbers
from dpgen.storage.exchange.points import Options, Points, read_points
from dpgen.storage.parquet import write_parquet
from dpgen.storage.reading import CLUSTERS, MANIFEST, POINTS, StoredDataset
from dpgen.storage.records import library_versions, write_record


class ImportedDataset(StoredDataset):
    """A stored dataset, with an account of how its file was read."""

    def __init__(self, folder: Path, points: Points) -> None:
        super().__init__(folder)
        self.notes, self.dropped_rows = points.notes, points.dropped
        self.outlier_rows = None if points.labels is None else int(np.count_nonzero(points.labels < 0))


def import_data(
    file: str | PathLike[str],
    out: str | PathLike[str] = "datasets",
    *,
    labels: str | PathLike[str] | None = None,
    label: str | None = None,
    columns: Sequence[str] | None = None,
    missing: str = "refuse",
    header: bool | None = None,
    decimal: str = "point",
) -> ImportedDataset:
    """Store a table of real data as a dataset under ``out``, unless it is there already.

    The classes are in the column ``label``, of ``file`` or of the file ``labels``. ``columns`` are the features.
    ``missing="drop"`` leaves out rows with missing values. ``header`` and ``decimal="comma"`` are for text files.
    The result's ``notes`` say what was assumed.
    """
    path = Path(file).expanduser()
    options = Options(
        labels=None if labels is None else Path(labels).expanduser(),
        label=label,
        columns=[columns] if isinstance(columns, str) else columns,
        drop_missing=one_of("value", missing, ("drop", "refuse"), prefix="missing=") == "drop",
        header=None if header is None else flag("header", header),
        decimal_comma=one_of("value", decimal, ("comma", "point"), prefix="decimal=") == "comma",
    )
    points = read_points(path, options)
    if points.ids is not None and are_row_numbers(points.ids):
        points.ids = None
    shape = {"n": sum(block.shape[1] for block in points.blocks), "dim": len(points.column_names)}
    spec = {"source": path.name, "content": _content_hash(points)}
    stem = re.sub(r"[^A-Za-z0-9]+", "_", uncompressed(path).stem).strip("_")[:40] or "data"
    folder = Path(out).expanduser() / f"{stem}-n{shape['n']}-d{shape['dim']}-{spec['content'][:8]}"
    if not folder.exists():
        _write(folder, points, spec, shape)
    return ImportedDataset(folder, points)


def _content_hash(points: Points) -> str:
    """The same for the same values and names, whatever file and format they came in."""
    values = xxhash.xxh3_128()
    for block in points.blocks:
        values.update(np.ascontiguousarray(block.T).data)
    rest = [None if array is None else xxhash.xxh3_128_hexdigest(array.data) for array in (points.labels, points.ids)]
    return digest([values.hexdigest(), *rest, points.column_names, points.class_names])


def _write(folder: Path, points: Points, spec: dict[str, Any], shape: dict[str, int]) -> None:
    names = {"column_names": points.column_names, "class_names": points.class_names}
    k_true = None if points.class_names is None else len(points.class_names)
    with staged(folder) as stage:
        files = {POINTS: write_parquet(stage / POINTS, _row_groups(points), spec | names)}
        if points.labels is not None:
            files[CLUSTERS] = write_parquet(stage / CLUSTERS, [_clusters(points, points.labels)])
        if points.ids is not None:
            files[IDS] = write_parquet(stage / IDS, [{"id": points.ids}])
        stored = {"files": files, "versions": library_versions("numpy", "pyarrow")}
        write_record(stage / MANIFEST, {"spec": spec} | shape | {"k_true": k_true} | names | stored)


def _row_groups(points: Points) -> Iterator[Columns]:
    """Blocks are joined up to 16 MB, so that wide data has columns of a useful length."""
    start, waiting, dim = 0, [], len(points.column_names)
    for i, block in enumerate(points.blocks, 1):
        waiting.append(block)
        rows = sum(part.shape[1] for part in waiting)
        if rows and (rows * dim >= 2**21 or i == len(points.blocks)):
            group: Columns = {f"x{j}": column for j, column in enumerate(np.concatenate(waiting, axis=1))}
            yield group if points.labels is None else group | {"label": points.labels[start : start + rows]}
            start, waiting = start + rows, []


def _clusters(points: Points, labels: Ints) -> Columns:
    """Sizes, shares of all the rows, and means, as they are in the data."""
    sizes = np.bincount(labels + 1)
    sums, start = np.zeros((len(sizes), len(points.column_names))), 0
    for block in points.blocks:
        rows = labels[start : start + block.shape[1]].astype(np.int64) + 1
        cells = rows * len(block) + np.arange(len(block))[:, None]
        np.add.at(sums.ravel(), cells.ravel(), block.ravel())  # several times faster on flat arrays
        start += block.shape[1]
    return {
        "label": np.arange(len(sizes) - 1, dtype=np.int32),
        "size": sizes[1:],
        "weight": sizes[1:] / len(labels),
        "mean": sums[1:] / sizes[1:, None],
    }
