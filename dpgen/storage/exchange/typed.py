"""Formats whose columns have types: Parquet, and NumPy's NPY and NPZ."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from dpgen.errors import SpecError
from dpgen.storage.exchange.table import BATCH_CELLS, Rows, Table, check_width, listed


def _numbered(batches: Iterable[list[Any]]) -> Iterator[Rows]:
    start = 1
    for cells in batches:
        yield Rows(cells, start + np.arange(len(cells[0])))
        start += len(cells[0])


def batch_rows(width: int) -> int:
    return max(1024, BATCH_CELLS // max(1, width))


def read_parquet_table(path: Path, header: bool | None) -> Table:
    file = pq.ParquetFile(path, page_checksum_verification=True, pre_buffer=False, buffer_size=2**16)
    names = file.schema_arrow.names
    # pandas keeps an evenly spaced index, such as that of reversed rows, in its metadata alone.
    indexes = (file.schema_arrow.pandas_metadata or {}).get("index_columns", [])
    ranges = [index for index in indexes if isinstance(index, dict) and (index["name"] or index["step"] < 0)]

    def batches() -> Iterator[Rows]:
        with file:
            for cells, places in _numbered(batch.columns for batch in file.iter_batches(batch_rows(len(names)))):
                plain = [c.dictionary_decode() if pa.types.is_dictionary(c.type) else c for c in cells]
                yield Rows([pa.array(r["start"] + r["step"] * (places - 1)) for r in ranges] + plain, places)

    return Table(path, [str(index["name"] or "") for index in ranges] + names, batches())


def read_npy(path: Path, header: bool | None) -> Table:
    def mapped() -> Any:
        return np.lib.format.open_memmap(path, mode="r")

    try:
        array = mapped()
    except ValueError as error:
        if "Python objects" in str(error):
            raise SpecError(f"{path} holds pickled objects; save the array as .astype(float) or .astype(str)") from None
        raise
    step = batch_rows(len(_columns(path, array)))
    # A map for each batch, since the pages of one map would all stay in memory.
    parts = (np.array(mapped()[start : start + step]) for start in range(0, len(array), step))
    return Table(path, array.dtype.names, _numbered(_arrow(_columns(path, part)) for part in parts))


def read_npz(path: Path, header: bool | None) -> Table:
    """The array ``X`` (or ``data``, or the only one), with ``labels`` (or ``y``) and the names that export adds."""
    with np.lib.npyio.NpzFile(path.open("rb"), own_fid=True) as archive:
        arrays = dict(archive)
    key = next((key for key in ("X", "x", "data") if key in arrays), next(iter(arrays)) if len(arrays) == 1 else None)
    if key is None:
        raise SpecError(f"{path} holds the arrays {listed(list(arrays))}; call the points X and their classes labels")
    columns = _columns(path, arrays[key])
    names = [str(name) for name in arrays.get("column_names", [f"x{j}" for j in range(len(columns))])]
    labels = next(
        (arrays[key] for key in ("labels", "label", "y", "target") if key in arrays and len(arrays) > 1), None
    )
    if len(names) != len(columns) or (labels is not None and labels.shape != columns[0].shape):
        raise SpecError(f"{path} needs one label for each row of {key}, and one name for each column")
    if labels is None:
        return Table(path, names, _numbered([_arrow(columns)]))
    if "class_names" in arrays:
        labels = np.append(arrays["class_names"], "noise")[labels]
    table = Table(path, [*names, "label"], _numbered([_arrow([*columns, labels])]))
    table.label = table.names[-1]
    return table


def _columns(path: Path, array: NDArray[Any]) -> list[NDArray[Any]]:
    if array.ndim not in (1, 2):
        raise SpecError(f"{path} must hold one row a point, and its array has the shape {array.shape}")
    if array.dtype.names:
        return [array[name] for name in array.dtype.names]
    if array.ndim == 1:
        return [array]
    check_width(path, array.shape[1])
    return list(array.T)


def _arrow(columns: list[NDArray[Any]]) -> list[Any]:
    plain = {"f": np.float64, "S": np.str_}
    arrays = [pa.array(c.astype(plain.get(c.dtype.kind, c.dtype.newbyteorder("=")), copy=False)) for c in columns]
    return [array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array for array in arrays]
