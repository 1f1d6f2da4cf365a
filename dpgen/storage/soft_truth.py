"""Each row's posterior over the true clusters, as a Parquet file."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from dpgen.arrays import Columns, Floats
from dpgen.generation.dataset import Dataset
from dpgen.storage.atomic import replacing
from dpgen.storage.parquet import write_parquet

MOST_IN_FULL = 50
DEFAULT_TOP = 5


def write_posterior(data: Dataset, file: Path, top: int | None = None) -> None:
    """Columns ``p0``, ``p1``, ... and ``p_outlier``; or, with ``top`` or many clusters, the likeliest few as
    ``label_1``, ``p_1``, ``label_2``, ...
    """
    k = data.k_true or 0
    top = top or (DEFAULT_TOP if k > MOST_IN_FULL else None)
    parts = (_top(part, k, top) if top else _full(part, k) for part in data.posteriors())
    with replacing(file) as draft:
        write_parquet(draft, _joined(parts))


def _full(chances: Floats, k: int) -> Columns:
    return {f"p{label}" if label < k else "p_outlier": column for label, column in enumerate(chances.T)}


def _top(chances: Floats, k: int, top: int) -> Columns:
    top = min(top, chances.shape[1])
    best = np.argpartition(-chances, top - 1, axis=1)[:, :top]
    best = np.take_along_axis(best, np.argsort(-np.take_along_axis(chances, best, axis=1), axis=1), axis=1)
    columns: Columns = {}
    for rank, labels in enumerate(best.T, 1):
        columns[f"label_{rank}"] = np.where(labels < k, labels, -1).astype(np.int32)
        columns[f"p_{rank}"] = chances[np.arange(len(chances)), labels]
    return columns


def _joined(parts: Iterable[Columns]) -> Iterator[Columns]:
    """Small tables gathered into row groups of a useful size."""
    waiting: list[Columns] = []
    values = 0
    for part in parts:
        if values >= 2**21:
            yield _concatenated(waiting)
            waiting, values = [], 0
        waiting.append(part)
        values += sum(map(len, part.values()))
    yield _concatenated(waiting)


def _concatenated(parts: list[Columns]) -> Columns:
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
