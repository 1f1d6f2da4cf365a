"""Checking all that a dataset's folder holds against its checksums."""

from dataclasses import dataclass
from os import PathLike

from dpgen.storage.parquet import read_groups
from dpgen.storage.reading import POINTS, StoredDataset
from dpgen.storage.records import damaged
from dpgen.storage.runs import read_run, run_folders


@dataclass(frozen=True)
class Verified:
    """How much was checked."""

    files: int
    bytes: int
    runs: int


def verify(folder: str | PathLike[str]) -> Verified:
    """Read every file of a dataset and of its runs, a row group at a time. Raises DamagedError at the first fault."""
    data = StoredDataset(folder)
    runs = [(run, read_run(run)) for run in run_folders(data.folder)]
    records = [(data.folder, data.manifest), *runs]
    files = {place / name: entry for place, record in records for name, entry in record["files"].items()}
    for path in sorted((data.folder / POINTS).glob("*")):
        if path not in files:  # other readers would take it for more rows
            raise damaged(data.folder / POINTS, f"it holds {path.name}, which is not one of its parts")
    for path, entry in files.items():
        for _ in read_groups(path, entry):
            pass
    return Verified(len(files) + len(records), sum(entry["bytes"] for entry in files.values()), len(runs))
