"""Telling that a suite's datasets are the ones that were frozen."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import xxhash

from dpgen.errors import RunError
from dpgen.fingerprint import digest
from dpgen.generation.dataset import Dataset
from dpgen.generation.generating import generate_spec
from dpgen.generation.spec import Spec
from dpgen.storage.points import Progress
from dpgen.storage.reading import StoredDataset
from dpgen.storage.writing import folder_name, write_spec

TOLERANCE = 1e-7
"""On a fingerprint's sums, relative to their column's spread. CPUs differ by some 1e-13."""
_checked: set[str] = set()
"""Stored datasets that have passed, by their checksums, so that each is read once for all the algorithms."""


def fingerprint(data: Dataset) -> dict[str, Any]:
    """A hash of the labels, and sums of the coordinates that change with any one of them, or their order."""
    spreads = np.maximum(data.X.std(axis=0), 1e-300)
    phases = np.arange(1, data.X.size + 1)
    sums = [float((data.X / spreads).ravel() @ wave(phases)) / data.X.size**0.5 for wave in (np.cos, np.sin)]
    labels = xxhash.xxh3_64_hexdigest(data.labels.astype("<i4").tobytes())
    return {"labels": labels, "sums": [round(value, 10) for value in (*sums, float(np.log(spreads).mean()))]}


def check_fingerprint(data: Dataset, frozen: dict[str, Any], made_with: str) -> None:
    found = fingerprint(data)
    if found["labels"] != frozen["labels"]:
        what = "labels"
    elif not np.allclose(found["sums"], frozen["sums"], rtol=0, atol=TOLERANCE):
        what = "coordinates"
    else:
        return
    raise RunError(
        f"the suite's data have changed: the {what} differ from the frozen ones, so scores cannot be compared. "
        f"It was frozen with {made_with}; install that, and delete the datasets that were stored since"
    )


@dataclass(frozen=True)
class ToCheck:
    """A dataset to generate, which must be the one that was frozen."""

    spec: Spec
    out: Path
    frozen: dict[str, Any]
    made_with: str

    @property
    def shape(self) -> tuple[int, int]:
        return self.spec.n, self.spec.columns

    def open(self, workers: int | None, progress: Progress | None = None) -> StoredDataset:
        is_new = not (self.out.expanduser() / folder_name(self.spec.describe())).exists()
        if is_new:  # checked in memory, so that changed data are never stored
            check_fingerprint(generate_spec(self.spec, workers=1), self.frozen, self.made_with)
        data = write_spec(self.out, self.spec, workers, progress)
        contents = digest([data.manifest["files"], self.frozen])
        if not is_new and contents not in _checked:
            check_fingerprint(data, self.frozen, self.made_with)
        _checked.add(contents)
        return data
