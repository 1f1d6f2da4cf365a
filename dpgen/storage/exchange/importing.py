"""Making a dataset folder from a user's own data."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path

import numpy as np

from dpgen.checks import flag, one_of
from dpgen.generation.dataset import Dataset
from dpgen.storage.exchange.ids import are_row_numbers
from dpgen.storage.exchange.points import Options, Points, read_points
from dpgen.storage.reading import StoredDataset
from dpgen.storage.writing import store


class ImportedDataset(StoredDataset):
    """A stored dataset, with an account of how its file was read."""

    def __init__(self, folder: Path, points: Points) -> None:
        super().__init__(folder)
        self.notes, self.dropped_rows = points.notes, points.dropped
        self.outlier_rows = None if points.labels is None else int(np.count_nonzero(points.labels < 0))


def import_data(
    file: str | PathLike[str],
    out: str | PathLike[str] = "datasets",
    *,
    labels: str | PathLike[str] | None = None,
    label: str | None = None,
    columns: Sequence[str] | None = None,
    missing: str = "refuse",
    header: bool | None = None,
    decimal: str = "point",
) -> ImportedDataset:
    """Store a table of real data as a dataset under ``out``, unless it is there already.

    The classes are in the column ``label``, of ``file`` or of the file ``labels``. ``columns`` are the features.
    ``missing="drop"`` leaves out rows with missing values. ``header`` and ``decimal="comma"`` are for text files.
    The result's ``notes`` say what was assumed.
    """
    path = Path(file).expanduser()
    options = Options(
        labels=None if labels is None else Path(labels).expanduser(),
        label=label,
        columns=[columns] if isinstance(columns, str) else columns,
        drop_missing=one_of("value", missing, ("drop", "refuse"), prefix="missing=") == "drop",
        header=None if header is None else flag("header", header),
        decimal_comma=one_of("value", decimal, ("comma", "point"), prefix="decimal=") == "comma",
    )
    points = read_points(path, options)
    if points.ids is not None and are_row_numbers(points.ids):
        points.ids = None
    X = np.concatenate([block.T for block in points.blocks])
    names = {"column_names": points.column_names, "class_names": points.class_names}
    data = Dataset(X, points.labels, name=path.name, ids=points.ids, **names)  # type: ignore[arg-type]
    return ImportedDataset(store(Path(out), data).folder, points)
