"""A dataset in each export format, written a batch at a time. Floats take the fewest digits that read back exactly."""

import gzip
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from decimal import Decimal
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from dpgen.arrays import Ints
from dpgen.exchange.cells import FEATURE_MARK
from dpgen.exchange.roles import misleading_features
from dpgen.exchange.spreadsheet import escape_formula
from dpgen.exchange.table import Table
from dpgen.exchange.weka import quoted
from dpgen.generation.dataset import Dataset
from dpgen.machine import threaded

PIECE = 2**16
"""Values that a thread turns into text at a time."""


def write_csv(data: Dataset, path: Path, threads: int) -> None:
    classes = _classes(data)
    if classes is not None and data.class_names is not None:
        classes = [_csv_cell(name) for name in classes]
    with _create(path) as file:
        file.write((",".join(map(_csv_cell, _headings(data))) + "\n").encode())
        file.writelines(_comma_rows(data, classes, threads))


def _csv_cell(name: str) -> str:
    """Quoted unless it is one word: a spreadsheet that parts cells at ; would find a formula in a;=b."""
    return name if name.isalnum() else '"' + escape_formula(name).replace('"', '""') + '"'


def write_arff(data: Dataset, path: Path, threads: int) -> None:
    classes, kinds = _classes(data), ["numeric"] * data.dim
    if classes is not None:
        classes = classes if data.class_names is None else [quoted(name) for name in classes]
        has_outliers = not data.k_true or data.table["size"].sum() < data.n
        kinds.append("{" + ",".join(classes if has_outliers else classes[:-1]) + "}")
    attributes = [f"@attribute {quoted(name)} {kind}" for name, kind in zip(_headings(data), kinds, strict=True)]
    relation = quoted(data.folder.name if data.folder else "dpgen")
    with _create(path) as file:
        file.write("\n".join([f"@relation {relation}", "", *attributes, "", "@data", ""]).encode())
        file.writelines(_comma_rows(data, classes, threads))


def write_clustbench(data: Dataset, points: Path, labels: list[Path], threads: int) -> None:
    """A file of ``labels`` for each reference labelling. Classes count from 1, and 0 is noise."""
    with _create(points) as file:
        file.writelines(_text_rows(data.batches(), " ", None, threads))
    labellings = [(part for _, part in data.batches()), *([other] for other in data.other_labels)]
    for path, parts in zip(labels, labellings, strict=False):
        with _create(path) as file:
            file.writelines(_text_rows(((part[:, None] + 1, part) for part in parts), " ", None, threads))


def write_npz(data: Dataset, path: Path, threads: int) -> None:
    arrays: dict[str, tuple[tuple[int, ...], Iterable[NDArray[Any]]]] = {
        "X": ((data.n, data.dim), (X for X, _ in data.batches()))
    }
    if data.k_true is not None:
        arrays["labels"] = ((data.n,), (labels for _, labels in data.batches()))
    if data.other_labels:
        arrays["other_labels"] = ((len(data.other_labels), data.n), data.other_labels)
    for key, names in (("column_names", data.column_names), ("class_names", data.class_names)):
        if names is not None:
            arrays[key] = ((len(names),), [np.array(names)])
    with zipfile.ZipFile(path, "w") as archive:
        for key, (shape, parts) in arrays.items():
            with archive.open(f"{key}.npy", "w", force_zip64=True) as file:
                for i, part in enumerate(parts):
                    if i == 0:
                        header = {"descr": part.dtype.str, "fortran_order": False, "shape": shape}
                        np.lib.format.write_array_header_1_0(file, header)
                    file.write(np.ascontiguousarray(part).data.cast("B"))


def _create(path: Path) -> AbstractContextManager[Any]:
    # Digits hardly compress further at the higher levels, which take several times as long.
    return gzip.GzipFile(path, "wb", compresslevel=1, mtime=0) if path.suffix == ".gz" else path.open("wb")


def _headings(data: Dataset) -> list[str]:
    names = data.column_names or [f"x{j}" for j in range(data.dim)]
    label = "label"
    while label in names:
        label = f"true_{label}"
    return names if data.k_true is None else [*names, label]


def _classes(data: Dataset) -> list[str] | None:
    """The text of each label, and last that of -1."""
    if data.k_true is None:
        return None
    return [*map(str, range(data.k_true)), "-1"] if data.class_names is None else [*data.class_names, "noise"]


def _comma_rows(data: Dataset, classes: Sequence[str] | None, threads: int) -> Iterator[Any]:
    """The first row marks the features that import would not know for such by their names and values."""
    pieces = _text_rows(data.batches(), ",", classes, threads)
    if data.column_names is not None:
        top = [pa.chunked_array([column]) for column in next(data.batches())[0][:1000].T]
        line, rest = bytes(next(pieces)).split(b"\n", 1)
        cells = line.decode().split(",", data.dim)
        for j in misleading_features(Table(Path(), data.column_names, top), classes is not None):
            cells[j] = f"{Decimal(cells[j]):f}{FEATURE_MARK}"
        yield ",".join(cells).encode() + b"\n" + rest
    yield from pieces


def _text_rows(
    batches: Iterable[tuple[NDArray[Any], Ints]], separator: str, classes: Sequence[str] | None, threads: int
) -> Iterator[Any]:
    """Buffers of lines. With ``classes``, a line ends in that of its row."""
    endings = pa.array(["\n"] if classes is None else [f"{separator}{name}\n" for name in classes])

    def lines(piece: tuple[NDArray[Any], Ints]) -> Any:
        X, labels = piece
        starts = np.arange(0, X.size + 1, X.shape[1], dtype=np.int32)
        rows = pc.binary_join(pa.ListArray.from_arrays(starts, pa.array(X.ravel()).cast(pa.string())), separator)
        ended = pc.binary_join_element_wise(rows, endings.take(labels % len(endings)), "")
        return ended.buffers()[2][: pc.sum(pc.binary_length(ended)).as_py()]

    for X, labels in batches:
        step = max(1, PIECE // X.shape[1])
        yield from threaded(lines, [(X[i : i + step], labels[i : i + step]) for i in range(0, len(X), step)], threads)
