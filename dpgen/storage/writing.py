"""Writing a dataset folder: from a spec, whole or a shard at a time, or from rows in memory."""

import re
from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from dpgen.arrays import Columns, Ints
from dpgen.checks import whole
from dpgen.errors import SpecError
from dpgen.fingerprint import digest
from dpgen.generation.dataset import Dataset, require_dataset
from dpgen.generation.generating import GeneratedDataset
from dpgen.generation.origin import DatasetRecord, Imported, origin_of
from dpgen.generation.source import Source
from dpgen.generation.spec import GENERATOR_VERSION, Spec, essentials, spec_from_keywords
from dpgen.machine import thread_count
from dpgen.storage.atomic import remove_leftovers, scratch, staged
from dpgen.storage.parquet import FileEntry, check_size, read_parquet, write_parquet
from dpgen.storage.points import Progress, check_disk, check_room, write_points
from dpgen.storage.reading import CLUSTERS, IDS, MANIFEST, OTHER_LABELS, POINTS, SHARED, StoredDataset
from dpgen.storage.records import library_versions, read_record, write_record
from dpgen.storage.shards import MAX_SHARDS, Shards, refuse_unfinished

PART, SIZES = "part.json", "sizes.parquet"


def write(
    out: str | PathLike[str],
    data: Dataset | None = None,
    *,
    workers: int | None = None,
    shard: int | None = None,
    shards: int | None = None,
    **options: Any,
) -> Path:
    """Stream a dataset into a folder under ``out``, unless it is there already, and return that folder.

    Takes what ``generate`` takes, or a ``Dataset``. With ``shards``, writes part ``shard`` of so many, or all that
    are missing; the folder appears with the last.
    """
    if data is not None:
        if options or shard is not None or shards is not None:
            raise SpecError("give a dataset or the keys that generate one, not both")
        return store(Path(out), data).folder
    spec = spec_from_keywords(options)
    if shard is None and shards is None:
        return write_spec(Path(out), spec, workers).folder
    write_shard(Path(out), spec, shard, shards, workers)
    return Path(out).expanduser() / folder_name(spec.describe())


def store(out: Path, data: Dataset, label_files: Sequence[str] = ()) -> StoredDataset:
    """The dataset's folder under ``out``, written unless it is there. One that is stored already stays where it is.

    ``label_files`` are the names of the files that an imported dataset's classes came from.
    """
    require_dataset(data)
    data.require_unchanged()
    if isinstance(data, StoredDataset):
        return data
    if isinstance(data, GeneratedDataset):
        return write_spec(out, data.source.spec)
    if not isinstance(origin := data.record.origin, Imported):
        raise SpecError("a generated dataset that was pickled has lost its spec; write it from its keys instead")
    stem = Path(re.sub(r"\.(gz|bz2|zst)$", "", origin.source)).stem
    stem = re.sub(r"[^A-Za-z0-9]+", "_", stem).strip("_")[:40] or "data"
    folder = out.expanduser() / f"{stem}-n{data.n}-d{data.dim}-{origin.content[:8]}"
    if not folder.exists():
        check_room(folder.parent, data.n, data.dim)
        with staged(folder) as stage:
            _write_rows(stage, data, label_files)
    return StoredDataset(folder)


def _write_rows(stage: Path, data: Dataset, label_files: Sequence[str]) -> None:
    names = {"column_names": data.column_names, "class_names": data.class_names}
    groups = (
        {f"x{j}": column for j, column in enumerate(X.T)} | ({} if data.k_true is None else {"label": labels})
        for X, labels in data.batches()
    )
    files = {POINTS: write_parquet(stage / POINTS, groups, data.spec | names)}
    tables: dict[str, Columns] = {
        CLUSTERS: data.table,
        IDS: {} if data.ids is None else {"id": data.ids},
        OTHER_LABELS: {f"label{i}": labels for i, labels in enumerate(data.other_labels, 1)},
    }
    files |= {name: write_parquet(stage / name, [table]) for name, table in tables.items() if table}
    facts = {"spec": data.spec, "n": data.n, "dim": data.dim, "k_true": data.k_true} | names
    facts |= {"label_files": list(label_files)} if label_files else {}
    write_record(stage / MANIFEST, facts | {"files": files, "versions": library_versions("numpy", "pyarrow")})


def folder_name(spec: dict[str, Any]) -> str:
    """A readable name, and a hash of everything that decides the contents."""
    alpha = f"-a{spec['alpha']:.4g}".replace("+", "") if spec.get("alpha") is not None else ""
    if "like" in spec:
        name = f"{spec['like'][:40]}-n{spec['n']}-s{spec['seed']}"
    else:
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
) -> DatasetRecord:
    """The dataset's record. Its folder exists once every shard is there."""
    if count is None:
        raise SpecError("shard needs shards=, the number of parts")
    threads, folder = thread_count(workers), out.expanduser() / folder_name(spec.describe())
    shards = Shards(folder, whole("shards", count, high=min(spec.n, MAX_SHARDS)))
    wanted = shards.missing() if shard is None else [whole("shard", shard, 0, shards.count - 1)]
    if folder.exists():
        _restore_parts(shards, spec, wanted, threads)
        return _opened(folder, spec).record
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
        return _opened(folder, spec).record
    return DatasetRecord(origin_of(spec.describe()), spec.n, spec.columns, source.k, folder)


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
