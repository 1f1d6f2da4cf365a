"""A frozen suite: telling that its datasets are the ones that were frozen, and the scores that ship with it."""

import csv
import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import xxhash

from dpgen.errors import RunError
from dpgen.generation.dataset import Dataset

TOLERANCE = 1e-7
"""On a fingerprint's sums, relative to their column's spread. CPUs differ by some 1e-13."""
SHIPPED = ("scenario", "seed", "algorithm", "parameters", "given_k", "status", "k_true", "k_found")
METRICS = ("ari", "ami", "nca", "accuracy", "oracle_ari", "oracle_ami", "oracle_nca", "oracle_accuracy")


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


def write_scores(path: Path, rows: Iterable[dict[str, Any]]) -> None:
    """Without times, which belong to one machine."""
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow([*SHIPPED, *METRICS])
        for row in rows:
            row = row | {"parameters": json.dumps(row["parameters"], separators=(",", ":"))}
            scores = [None if row[key] is None else round(row[key], 6) for key in METRICS]
            writer.writerow([*(row[key] for key in SHIPPED), *scores])


def read_scores(path: Path) -> list[dict[str, Any]]:
    def value(key: str, text: str) -> Any:
        if key in ("scenario", "algorithm", "status"):
            return text
        return text == "True" if key == "given_k" else json.loads(text or "null")

    with path.open(newline="", encoding="utf-8") as file:
        return [{key: value(key, text) for key, text in row.items()} for row in csv.DictReader(file)]
