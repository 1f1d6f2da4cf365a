"""NumPy columns to Parquet and back, checksummed, and without importing pandas."""

import json
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, TypedDict

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import xxhash
from numpy.typing import NDArray

from dpgen.arrays import Columns
from dpgen.storage.records import damaged

MAX_FOOTER = 2**27


class FileEntry(TypedDict):
    """What a manifest knows of a file."""

    rows: int
    bytes: int
    checksum: str
    tail: str


class _Checksum:
    """A hash of the values, not of the file: it ignores row groups and the writer's version."""

    def __init__(self) -> None:
        self._columns: dict[str, xxhash.xxh3_128] = {}

    def update(self, columns: Columns) -> None:
        for name, values in columns.items():
            if name not in self._columns:
                self._columns[name] = xxhash.xxh3_128(f"{name} {values.dtype} {values.shape[1:]}".encode())
            self._columns[name].update(values.data)

    def hexdigest(self) -> str:
        return xxhash.xxh3_128_hexdigest(b"".join(column.digest() for column in self._columns.values()))


def write_parquet(path: Path, groups: Iterable[Columns], attrs: dict[str, Any] | None = None) -> FileEntry:
    """Write each table of ``groups`` as a row group. ``attrs`` becomes pandas' ``df.attrs``."""
    checksum, rows, writer = _Checksum(), 0, None
    with pa.OSFile(str(path), "wb") as file:
        try:
            for group in groups:
                columns = {name: np.ascontiguousarray(values) for name, values in group.items()}
                arrays = [_to_arrow(values) for values in columns.values()]
                if writer is None:
                    writer = _open_writer(file, dict(zip(columns, arrays, strict=True)), attrs)
                writer.write_table(pa.Table.from_arrays(arrays, schema=writer.schema), row_group_size=2**26)
                checksum.update(columns)
                rows += len(arrays[0])
        finally:
            if writer is not None:
                writer.close()
    return {"rows": rows, "bytes": path.stat().st_size, "checksum": checksum.hexdigest(), "tail": _tail_hash(path)}


def _open_writer(file: Any, arrays: dict[str, Any], attrs: dict[str, Any] | None) -> Any:
    fields = [pa.field(name, array.type, nullable=False) for name, array in arrays.items()]
    schema = pa.schema(fields, metadata={"PANDAS_ATTRS": json.dumps(attrs)} if attrs else None)
    # Random floats neither repeat nor compress, and their ranges exclude no row group.
    return pq.ParquetWriter(
        file,
        schema,
        compression="none",
        use_dictionary=False,
        write_statistics=False,
        write_page_checksum=True,
        write_batch_size=2**16,
        max_rows_per_page=2**17,
    )


def _tail_hash(path: Path) -> str:
    """Of the footer, whose schema and spec no checksum of values covers, and at least the last megabyte."""
    with path.open("rb") as file:
        end = file.seek(-8, os.SEEK_END)
        file.seek(max(0, end - max(int.from_bytes(file.read(4), "little"), 2**20)))
        return xxhash.xxh3_64_hexdigest(file.read(min(MAX_FOOTER, end + 8)))


def check_size(path: Path, entry: FileEntry) -> None:
    """Catch a missing or truncated file without reading it."""
    if not path.is_file():
        raise damaged(path, "it is missing")
    if (size := path.stat().st_size) != entry["bytes"]:
        raise damaged(path, f"it holds {size:,} bytes where {entry['bytes']:,} were written")


def read_groups(path: Path, entry: FileEntry) -> Iterator[Columns]:
    """The row groups of a file. Each page is verified as it is read, and all the values at the end."""
    check_size(path, entry)
    if _tail_hash(path) != entry["tail"]:
        raise damaged(path, "its bytes do not match their checksum")
    checksum = _Checksum()
    try:
        with pa.OSFile(str(path)) as source:
            file = pq.ParquetFile(source, page_checksum_verification=True, pre_buffer=False)
            for index in range(file.num_row_groups):
                table = file.read_row_group(index, use_threads=entry["bytes"] > 2**20)
                columns = {name: _to_numpy(table[name]) for name in table.column_names}
                checksum.update(columns)
                yield columns
    except (OSError, ValueError, pa.ArrowException) as error:
        raise damaged(path, str(error).strip().partition("\n")[0]) from None
    if checksum.hexdigest() != entry["checksum"]:
        raise damaged(path, "its values do not match their checksum")


def read_parquet(path: Path, entry: FileEntry) -> Columns:
    groups = list(read_groups(path, entry))
    return {name: np.concatenate([group[name] for group in groups]) for name in groups[0]}


def _to_arrow(values: NDArray[Any]) -> Any:
    """Further axes become nested lists."""
    array = pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), values.size, [None, pa.py_buffer(values)])
    for size in reversed(values.shape[1:]):
        array = pa.FixedSizeListArray.from_arrays(array, size)
    return array


def _to_numpy(column: Any) -> NDArray[Any]:
    array = column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()
    shape = [len(array)]
    while pa.types.is_fixed_size_list(array.type):
        shape.append(array.type.list_size)
        array = array.flatten()
    if array.null_count or not (pa.types.is_floating(array.type) or pa.types.is_signed_integer(array.type)):
        raise ValueError("a column is not of the type that was written")
    dtype = np.dtype(f"{'f' if pa.types.is_floating(array.type) else 'i'}{array.type.byte_width}")
    return np.frombuffer(array.buffers()[1], dtype, len(array), array.offset * dtype.itemsize).reshape(shape)
