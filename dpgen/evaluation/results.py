"""What a run yields, and reading stored runs back."""

from collections.abc import Iterator
from dataclasses import dataclass, field, fields
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from dpgen.evaluation.scores import Scores
from dpgen.generation.dataset import Dataset
from dpgen.storage.reading import StoredDataset
from dpgen.storage.runs import LABELS, dataset_folders, stored_runs

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, kw_only=True)
class Result(Scores):
    """One algorithm's scores on one dataset. They are None unless the status is ``ok``."""

    algorithm: str
    parameters: dict[str, Any] = field(default_factory=dict)
    algorithm_seed: int | None = None
    status: Literal["ok", "failed", "timeout", "skipped"] = "ok"
    reason: str | None = None
    """Why the status is not ``ok``."""
    note: str | None = None
    converged: bool | None = None
    seconds: float | None = None
    peak_memory_mb: float | None = None
    """The most that the fit and its child processes took, beyond the data and the loaded libraries."""
    machine: str | None = None
    """Times from different machines cannot be compared."""
    timeout: float | None = None
    """The limit in seconds, for a run that met it."""
    given_k: bool = False
    """The algorithm was told the true number of clusters."""
    at_home: bool = False
    """The data were drawn from this algorithm's own fit, which favours it."""
    fit_rows: int | None = None
    """Rows that were fitted, where that is fewer than n."""
    oracle_ari: float | None = None
    """ARI of the Bayes-optimal labels."""
    oracle_ami: float | None = None
    oracle_nmi: float | None = None
    oracle_nca: float | None = None
    oracle_accuracy: float | None = None
    oracle_rows: int | None = None
    """Rows behind ``oracle_ari``. Fewer than n make it an estimate."""
    bayes_error: float | None = None
    """The Bayes-optimal classifier's error rate on new rows from the dataset's clusters."""
    predictions: str | None = None
    """The Parquet file of the predicted labels, for a stored run."""

    @classmethod
    def from_record(cls, folder: Path, record: dict[str, Any]) -> "Result":
        known = {key: value for key, value in record["result"].items() if key in RESULT_KEYS}
        known["predictions"] = str(folder / LABELS) if LABELS in record["files"] else None
        return cls(**known)


MARKS = {
    "given_k": ("*", "was given the true number of clusters"),
    "at_home": ("^", "is at home on some datasets, which were drawn from its own fit"),
}
"""The sign after an algorithm's name, and its legend, wherever a table shows such a run."""
RESULT_KEYS = dict.fromkeys(["algorithm", "status", *(entry.name for entry in fields(Result))])


def result_row(data: Dataset, result: Result) -> dict[str, Any]:
    """A run as one flat record: a JSON line, or a row of ``load_results``."""
    return data.row() | {key: getattr(result, key) for key in RESULT_KEYS}


def stored_rows(root: Path) -> Iterator[dict[str, Any]]:
    for dataset in dataset_folders(root):
        if runs := list(stored_runs(dataset)):
            data = StoredDataset(dataset)
            yield from (result_row(data, Result.from_record(*run)) for run in runs)


def load_results(out: str | PathLike[str] = "datasets") -> "pd.DataFrame":
    """Every run stored under ``out``, a row each, with the JSON keys and the dataset's spec as columns."""
    import pandas as pd

    rows = list(stored_rows(Path(out).expanduser()))
    return pd.DataFrame(rows, columns=None if rows else ["dataset", "n", "dim", "k_true", *RESULT_KEYS])
