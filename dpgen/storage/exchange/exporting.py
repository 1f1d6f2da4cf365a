"""Writing a dataset for other programs."""

import re
from os import PathLike
from pathlib import Path

from dpgen.checks import one_of
from dpgen.errors import SpecError
from dpgen.generation.dataset import Dataset, require_dataset
from dpgen.machine import thread_count
from dpgen.storage.atomic import replacing
from dpgen.storage.exchange.destination import check_destination
from dpgen.storage.exchange.formats import COMPRESSED, READERS, uncompressed
from dpgen.storage.exchange.writers import write_arff, write_clustbench, write_csv, write_npz

WRITERS = {"csv": write_csv, "npz": write_npz, "arff": write_arff}
EXTENSIONS = {".csv": "csv", ".npz": "npz", ".arff": "arff", ".data": "clustbench"}


def export(
    data: Dataset, file: str | PathLike[str], format: str | None = None, *, workers: int | None = None
) -> list[Path]:
    """Write ``data`` as csv, npz, arff or clustbench, and return the files. The extension tells an unset format."""
    require_dataset(data)
    path, threads = Path(file).expanduser(), thread_count(workers)
    check_destination(path)
    format = _format(path, format)
    if format == "clustbench":
        return _export_clustbench(data, path, threads)
    with replacing(path) as draft:
        WRITERS[format](data, draft, threads)
    return [path]


def _format(path: Path, format: str | None) -> str:
    """Refuses a name under which the file would be taken for something else."""
    extension = uncompressed(path).suffix.lower()
    if format is None and extension not in EXTENSIONS:
        raise SpecError(f"{path} does not tell the format; add format= with one of {', '.join(EXTENSIONS.values())}")
    format = EXTENSIONS[extension] if format is None else one_of("format", str(format).lower(), EXTENSIONS.values())
    if extension in (*EXTENSIONS, *READERS, ".tsv") and EXTENSIONS.get(extension) != format:
        raise SpecError(f"format={format} does not suit a file that ends in {extension}")
    if path.suffix in COMPRESSED and (path.suffix != ".gz" or format == "npz"):
        raise SpecError(f"format={format} cannot be compressed as {path.suffix}; text formats can be, as .gz")
    return format


def _export_clustbench(data: Dataset, path: Path, threads: int) -> list[Path]:
    stem = re.sub(r"(\.data)?(\.gz)?$", "", path.name)
    points, labels = path.with_name(f"{stem}.data.gz"), path.with_name(f"{stem}.labels0.gz")
    check_destination(points)
    check_destination(labels)
    if data.k_true is None and labels.exists():
        raise SpecError(f"{labels} would pass for the labels of a dataset that has none; move it, or change file=")
    with replacing(points) as draft:
        write_clustbench(data, draft, draft.with_name(labels.name), threads)
        if data.k_true is not None:
            points.unlink(missing_ok=True)  # so that older points never stand beside the new labels
            draft.with_name(labels.name).replace(labels)
    return [points] if data.k_true is None else [points, labels]
