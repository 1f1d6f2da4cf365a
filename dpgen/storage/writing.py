"""Writing a spec as a dataset folder, whole or a shard at a time."""

import re
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from dpgen.arrays import Ints
from dpgen.checks import whole
from dpgen.errors import SpecError
from dpgen.generation.dataset import Dataset
from dpgen.generation.source import Source
from dpgen.generation.spec import GENERATOR_VERSION, Spec, essentials, spec_from_keywords
from dpgen.machine import thread_count
from dpgen.plugins import digest
from dpgen.storage.atomic import remove_leftovers, scratch, staged
from dpgen.storage.parquet import FileEntry, check_size, read_parquet, write_parquet
from dpgen.storage.points import Progress, check_disk, check_room, write_points
from dpgen.storage.reading import CLUSTERS, MANIFEST, POINTS, SHARED, StoredDataset
from dpgen.storage.records import library_versions, read_record, write_record
from dpgen.storage.shards import MAX_SHARDS, Shards, refuse_unfinished

PART, SIZES = "part.json", "sizes.parquet"


def write(
    out: str | PathLike[str],
    *,
    workers: int | None = None,
    shard: int | None = None,
    shards: int | None = None,
    **options: Any,
) -> Path:
    """Stream a dataset into a folder under ``out``, unless it is there already, and return that folder.

    Takes what ``generate`` takes. With ``shards``, writes part ``shard`` of so many, or all that are missing;
    the folder appears with the last.
    """
    spec = spec_from_keywords(options)
    data = (
        write_spec(Path(out), spec, workers)
        if shard is shards is None
        else write_shard(Path(out), spec, shard, shards, workers)
    )
    assert data.folder
    return data.folder


def folder_name(spec: dict[str, Any]) -> str:
    """A readable name, and a hash of everything that decides the contents."""
    alpha = f"-a{spec['alpha']:.4g}".replace("+", "") if spec.get("alpha") is not None else ""
    law = spec["mixture"][:40] if "mixture" in spec else f"{spec['prior']}{alpha}-{spec['base']}"
    shape = f"-{spec['shape']}" if "shape" in essentials(spec) else ""
    name = f"{law}{shape}-n{spec['n']}-d{spec['dim']}-s{spec['seed']}"
    return re.sub(r"^\.|[^\w.-]", "_", name) + "-" + digest([GENERATOR_VERSION, essentials(spec)])[:8]


def write_spec(out: Path, spec: Spec, workers: int | None = None, progress: Progress | None = None) -> StoredDataset:
    threads, folder = thread_count(workers), out.expanduser() / folder_name(spec.describe())
    if not folder.exists():
        refuse_unfinished(folder)
        check_room(folder.parent, spec.n, spec.columns)
        source = Source(spec)
        with staged(folder) as stage:
            entry, sizes = write_points(stage / POINTS, source, range(spec.n), threads, progress)
            _write_truth(stage, source, {POINTS: entry}, sizes)
    return _opened(folder, spec)


def write_shard(
    out: Path, spec: Spec, shard: Any, count: Any, workers: int | None = None, progress: Progress | None = None
) -> Dataset:
    """The dataset: stored if it is now complete, else only its eventual folder and its sizes."""
    if count is None:
        raise SpecError("shard needs shards=, the number of parts")
    threads, folder = thread_count(workers), out.expanduser() / folder_name(spec.describe())
    shards = Shards(folder, whole("shards", count, high=min(spec.n, MAX_SHARDS)))
    wanted = shards.missing() if shard is None else [whole("shard", shard, 0, shards.count - 1)]
    if folder.exists():
        _restore_parts(shards, spec, wanted, threads)
        return _opened(folder, spec)
    if shard is None:
        check_disk(folder, spec.n * len(wanted) // shards.count, spec.columns)
    source = Source(spec)
    try:
        for index in wanted:
            if not shards.part(index).exists():
                _write_part(shards.part(index), source, shards.rows(index, spec.n), threads, progress)
        if not shards.missing():
            _join(shards, source)
    except (OSError, SpecError):
        if not folder.exists():  # else another job has finished it, and cleared the parts away
            raise
    if folder.exists():
        return _opened(folder, spec)
    unfinished = Dataset()
    vars(unfinished).update(folder=folder, spec=spec.describe(), n=spec.n, dim=spec.columns, k_true=source.k)
    return unfinished


def _write_part(part: Path, source: Source, rows: range, threads: int, progress: Progress | None) -> None:
    check_room(part, len(rows), source.spec.columns)
    with staged(part) as stage:
        entry, sizes = write_points(stage / POINTS, source, rows, threads, progress)
        # A leading 0 keeps the file from being empty when every row is an outlier.
        write_record(
            stage / PART, {POINTS: entry, SIZES: write_parquet(stage / SIZES, [{"size": np.append(0, sizes)}])}
        )


def _part_file(part: Path) -> str:
    return f"{POINTS}/{part.name}.parquet"


def _restore_parts(shards: Shards, spec: Spec, wanted: list[int], threads: int) -> None:
    """Make again the parts that were deleted from a finished dataset, so that one bad part costs one shard."""
    files = read_record(shards.dataset / MANIFEST)["files"]
    for index in wanted:
        name = _part_file(shards.part(index))
        if name in files and not (shards.dataset / name).exists():
            with scratch(shards.dataset.parent) as folder:
                entry, _ = write_points(folder / POINTS, Source(spec), shards.rows(index, spec.n), threads, None)
                if entry != files[name]:
                    raise SpecError(f"{name} came out otherwise: use the shards=, CPU and pyarrow that first made it")
                (folder / POINTS).rename(shards.dataset / name)


def _join(shards: Shards, source: Source) -> None:
    """The parts are linked, not moved, so that a job killed here loses none."""
    files, sizes = {}, np.zeros(source.k, dtype=np.int64)
    with staged(shards.dataset) as stage:
        (stage / POINTS).mkdir()
        for part in map(shards.part, range(shards.count)):
            record, name = read_record(part / PART), _part_file(part)
            check_size(part / POINTS, record[POINTS])
            (stage / name).hardlink_to(part / POINTS)
            files[name] = record[POINTS]
            sizes += read_parquet(part / SIZES, record[SIZES])["size"][1:]
        _write_truth(stage, source, files, sizes)


def _write_truth(stage: Path, source: Source, files: dict[str, FileEntry], sizes: Ints) -> None:
    """All that stands beside the points, whose entries are in ``files``."""
    spec = source.spec
    if source.k:
        files[CLUSTERS] = write_parquet(stage / CLUSTERS, [source.table(sizes)])
    if shared := source.mixture.shared():
        files[SHARED] = write_parquet(stage / SHARED, [{name: values[None] for name, values in shared.items()}])
    origin = {"generator_version": GENERATOR_VERSION, "spec": spec.describe()}
    facts = {"n": spec.n, "dim": spec.columns, "k_true": source.k} | source.facts()
    write_record(stage / MANIFEST, origin | facts | {"files": files, "versions": library_versions("numpy", "pyarrow")})


def _opened(folder: Path, spec: Spec) -> StoredDataset:
    """The finished dataset, with what its making left behind cleared away."""
    data = StoredDataset(folder)
    if digest(essentials(data.spec)) != digest(essentials(spec.describe())):
        raise SpecError(f"{folder} holds a dataset with another spec; move it, or set out= to another folder")
    remove_leftovers(folder.parent)
    for shards in Shards.begun(folder):
        shards.remove()
    return data
