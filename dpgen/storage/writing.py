"""Streaming a spec into a dataset folder."""

import re
import shutil
from collections.abc import Callable, Iterator
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from dpgen.arrays import Columns, Ints
from dpgen.errors import SpecError
from dpgen.generation.dataset import groups_of
from dpgen.generation.source import Source
from dpgen.generation.spec import GENERATOR_VERSION, Spec, essentials, spec_from_keywords
from dpgen.generation.streams import blocks, rows_holding
from dpgen.machine import readable_bytes, single_threaded_blas, thread_count, threaded
from dpgen.plugins import digest
from dpgen.storage.atomic import remove_leftovers, staged
from dpgen.storage.parquet import write_parquet
from dpgen.storage.reading import CLUSTERS, MANIFEST, POINTS, SHARED, StoredDataset
from dpgen.storage.records import library_versions, write_record

Progress = Callable[[int], object]
"""Told how many more rows are written."""

MAX_COLUMN_CHUNKS = 500_000
"""Each takes some 60 bytes of a file's footer, and readers refuse a footer above about 75 MB."""
MOST_THREADS = 6
"""More than one writer can keep up with; each thread holds a row group in memory."""


def write(out: str | PathLike[str], *, workers: int | None = None, **options: Any) -> Path:
    """Stream a dataset into a folder under ``out``, unless it is there already, and return that folder.

    Takes what ``generate`` takes.
    """
    return write_spec(Path(out), spec_from_keywords(options), workers).folder


def write_spec(out: Path, spec: Spec, workers: int | None = None, progress: Progress | None = None) -> StoredDataset:
    threads = min(thread_count(workers), MOST_THREADS)
    out, description = out.expanduser(), spec.describe()
    folder = out / folder_name(description)
    if not folder.exists():
        _check_room(out, spec.n, spec.columns)
        source = Source(spec)
        sizes = np.zeros(source.k, dtype=np.int64)
        with staged(folder) as stage, single_threaded_blas():
            groups = _row_groups(source, sizes, threads, progress)
            files = {POINTS: write_parquet(stage / POINTS, groups, description)}
            if source.k:
                files[CLUSTERS] = write_parquet(stage / CLUSTERS, [source.table(sizes)])
            if shared := source.mixture.shared():
                files[SHARED] = write_parquet(stage / SHARED, [{name: values[None] for name, values in shared.items()}])
            shape = {"n": spec.n, "dim": spec.columns, "k_true": source.k} | source.facts()
            origin = {"generator_version": GENERATOR_VERSION, "spec": description}
            versions = library_versions("numpy", "pyarrow")
            write_record(stage / MANIFEST, origin | shape | {"files": files, "versions": versions})
    remove_leftovers(out)
    data = StoredDataset(folder)
    if digest(essentials(data.spec)) != digest(essentials(description)):
        raise SpecError(f"{folder} holds a dataset with another spec; move it, or set out= to another folder")
    return data


def folder_name(spec: dict[str, Any]) -> str:
    """A readable name, and a hash of everything that decides the contents."""
    alpha = f"-a{spec['alpha']:.4g}".replace("+", "") if spec.get("alpha") is not None else ""
    law = spec["mixture"][:40] if "mixture" in spec else f"{spec['prior']}{alpha}-{spec['base']}"
    shape = f"-{spec['shape']}" if "shape" in essentials(spec) else ""
    name = f"{law}{shape}-n{spec['n']}-d{spec['dim']}-s{spec['seed']}"
    return re.sub(r"[^\w.-]", "_", name) + "-" + digest([GENERATOR_VERSION, essentials(spec)])[:8]


def _group_rows(dim: int) -> int:
    """Rows in a row group: about 8 MB of them, and up to 32 MB where columns would be short."""
    return max(64, rows_holding(2**20, dim), min(2**13, rows_holding(2**22, dim)))


def _check_room(out: Path, n: int, dim: int) -> None:
    needed = n * (8 * dim + 4)
    free = shutil.disk_usage(next(path for path in [out, *out.absolute().parents] if path.exists())).free
    if needed > free:
        raise SpecError(
            f"n={n:,} at dim={dim:,} takes {readable_bytes(needed)} and the disk of {out} has "
            f"{readable_bytes(free)} free; lower n, or set out= to a larger disk"
        )
    most = MAX_COLUMN_CHUNKS // (dim + 1) * _group_rows(dim)
    if n > most:
        raise SpecError(f"n must be at most {most:,} for one Parquet file at dim={dim:,}, got {n:,}")


def _row_groups(source: Source, sizes: Ints, threads: int, progress: Progress | None) -> Iterator[Columns]:
    """The points as row groups, made on threads. Adds each cluster's rows to ``sizes``."""
    n, dim, description = source.spec.n, source.spec.columns, source.spec.describe()
    step = max(_group_rows(dim), source.block_rows)

    def make(first: int) -> tuple[Columns, Ints]:
        rows = min(step, n - first)
        columns, labels = np.empty((dim, rows)), np.empty(rows, dtype=np.int32)
        block = np.empty((min(rows, source.block_rows), dim))
        for start, stop in blocks(first, first + rows, source.block_rows):
            X, here = block[: stop - start], slice(start - first, stop - first)
            labels[here] = source.fill(start, X)
            columns[:, here] = X.T
        table = {f"x{j}": column for j, column in enumerate(columns)} | {"label": labels}
        if (groups := groups_of(description, first, first + rows)) is not None:
            table["group"] = groups
        return table, np.bincount(labels + 1)[1:]

    for group, counts in threaded(make, range(0, n, step), threads):
        sizes[: len(counts)] += counts
        yield group
        if progress:
            progress(len(group["label"]))
