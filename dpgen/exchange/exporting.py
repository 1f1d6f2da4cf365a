"""Writing a dataset for other programs."""

import filecmp
import re
from os import PathLike
from pathlib import Path

from dpgen.checks import one_of
from dpgen.errors import SpecError
from dpgen.exchange.formats import COMPRESSED, READERS, uncompressed
from dpgen.exchange.points import label_files
from dpgen.exchange.writers import write_arff, write_clustbench, write_csv, write_npz
from dpgen.generation.dataset import Dataset, require_dataset
from dpgen.generation.origin import Imported
from dpgen.machine import thread_count
from dpgen.storage.atomic import replacing
from dpgen.storage.reading import CLUSTERS, IDS, MANIFEST, OTHER_LABELS, POINTS, SHARED, StoredDataset
from dpgen.storage.runs import RUNS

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
        _keep_original(data, path, draft)
    return [path]


def check_destination(path: Path) -> None:
    """Refuse what is not a plain file, and the files of any dataset, by whatever links they are reached."""
    if path.exists() and not path.is_file():
        raise SpecError(f"file must name a plain file, and {path} is not one")
    real = path.resolve()
    for part in (real, *real.parents):
        own = part.name.lower() in (POINTS, CLUSTERS, SHARED, MANIFEST, IDS, OTHER_LABELS, RUNS)
        if own and (part.parent / MANIFEST).exists() and (part.parent / POINTS).exists():
            raise SpecError(f"{path} belongs to the dataset {part.parent}; set file= to another place")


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
    points, count = path.with_name(f"{stem}.data.gz"), 0 if data.k_true is None else 1 + len(data.other_labels)
    labels = [path.with_name(f"{stem}.labels{i}.gz") for i in range(count)]
    for file in (points, *labels):
        check_destination(file)
    if stale := [file for file in label_files(points) if file not in labels]:
        raise SpecError(f"{stale[0]} would pass for labels that this dataset does not have; move it, or change file=")
    with replacing(points) as draft:
        drafts = [draft.with_name(file.name) for file in labels]
        write_clustbench(data, draft, drafts, threads)
        for new, old in zip([draft, *drafts], [points, *labels], strict=True):
            _keep_original(data, old, new)
        for new, old in zip(drafts, labels, strict=True):
            points.unlink(missing_ok=True)  # so that older points never stand beside the new labels
            new.replace(old)
    return [points, *labels]


def _keep_original(data: Dataset, path: Path, draft: Path) -> None:
    """An export lacks the ids, other columns and dropped rows of the files that its dataset was imported from."""
    if not isinstance(origin := data.record.origin, Imported) or not path.exists():
        return
    sources = [origin.source, *(data.manifest.get("label_files", ()) if isinstance(data, StoredDataset) else ())]
    # By stem, since the same table in two formats is one dataset, which remembers only the first.
    stems = {uncompressed(Path(source)).stem.casefold() for source in sources}
    named = any(uncompressed(file).stem.casefold() in stems for file in (path, path.resolve()))
    if named and not filecmp.cmp(path, draft, shallow=False):
        raise SpecError(
            f"{path} exists, and is named like a file that this dataset was imported from; set file= to another "
            "name, or delete it if it is not the original"
        )
