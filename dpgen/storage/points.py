"""Streaming a run of a source's rows into one Parquet file."""

import shutil
from collections.abc import Callable, Iterator
from itertools import pairwise
from pathlib import Path

import numpy as np

from dpgen.arrays import Columns, Floats, Ints
from dpgen.errors import SpecError
from dpgen.generation.dataset import groups_of
from dpgen.generation.source import Source
from dpgen.generation.streams import blocks, rows_holding
from dpgen.machine import readable_bytes, single_threaded_blas, threaded
from dpgen.storage.parquet import FileEntry, write_parquet

Progress = Callable[[int], object]
"""Told how many more rows are written."""

MAX_COLUMN_CHUNKS = 500_000
"""Each takes some 60 bytes of a file's footer, and readers refuse a footer above about 75 MB."""
MOST_THREADS = 6
"""More than one writer can keep up with; each thread holds a row group in memory."""
SPARE_GROUPS = 5
"""Made ahead, so that neither the threads nor the writer waits on the other's uneven pace."""


def _group_rows(dim: int) -> int:
    """Rows in a row group: about 8 MB of them, and up to 32 MB where columns would be short."""
    return max(64, rows_holding(2**20, dim), min(2**13, rows_holding(2**22, dim)))


def check_disk(out: Path, n: int, dim: int) -> None:
    needed = n * (8 * dim + 4)
    free = shutil.disk_usage(next(path for path in [out, *out.absolute().parents] if path.exists())).free
    if needed > free:
        raise SpecError(
            f"n={n:,} at dim={dim:,} takes {readable_bytes(needed)} and the disk of {out} has "
            f"{readable_bytes(free)} free; lower n, or set out= to a larger disk"
        )


def check_room(out: Path, n: int, dim: int) -> None:
    """Refuse a file of n rows that the disk or the format cannot hold."""
    check_disk(out, n, dim)
    most = MAX_COLUMN_CHUNKS // (dim + 1) * _group_rows(dim)
    if n > most:
        raise SpecError(f"one Parquet file holds {most:,} rows at dim={dim:,}, not n={n:,}; split it with shards=")


def _transpose(X: Floats, out: Floats) -> None:
    """In strips that stay in the cache, which is some four times faster."""
    step = max(32, 2**15 // X.shape[1])
    for start in range(0, len(X), step):
        out[:, start : start + step] = X[start : start + step].T


def write_points(
    path: Path, source: Source, rows: range, threads: int, progress: Progress | None
) -> tuple[FileEntry, Ints]:
    """The file's entry for the manifest, and how many of its rows each cluster has."""
    dim, description = source.spec.columns, source.spec.describe()
    step, sizes = max(_group_rows(dim), source.block_rows), np.zeros(source.k, dtype=np.int64)

    def make(span: tuple[int, int]) -> tuple[Columns, Ints]:
        first, last = span
        columns = np.empty((dim, last - first))
        truth = {name: np.empty(last - first, dtype=np.int32) for name in source.truth_names}
        block = np.empty((min(last, source.block_rows), dim))
        for start, stop in blocks(first, last, source.block_rows):
            X, skipped = block[: stop - start], max(0, first - start)  # a shard can begin inside a block
            here = slice(start + skipped - first, stop - first)
            for name, values in source.fill(start, X).items():
                truth[name][here] = values[skipped:]
            _transpose(X[skipped:], columns[:, here])
        table = {f"x{j}": column for j, column in enumerate(columns)} | truth
        if (groups := groups_of(description, first, last)) is not None:
            table["group"] = groups
        return table, np.bincount(truth["label"] + 1)[1:]

    def row_groups() -> Iterator[Columns]:
        edges = [rows.start, *range(rows.start - rows.start % step + step, rows.stop, step), rows.stop]
        for group, counts in threaded(make, list(pairwise(edges)), min(threads, MOST_THREADS), SPARE_GROUPS):
            sizes[: len(counts)] += counts
            yield group
            if progress:
                progress(len(group["label"]))

    with single_threaded_blas():
        return write_parquet(path, row_groups(), description), sizes
