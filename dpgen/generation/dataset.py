"""A dataset: rows and their truth."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import xxhash
from numpy.typing import ArrayLike

from dpgen.arrays import Columns, Floats, Ints
from dpgen.errors import SpecError
from dpgen.fingerprint import digest
from dpgen.generation.origin import DatasetRecord, origin_of
from dpgen.labels import NOISE, number_classes
from dpgen.machine import require_memory
from dpgen.model.mixture import Mixture

if TYPE_CHECKING:
    import pandas as pd


class Dataset:
    """Rows and their truth. ``dpgen.generate`` and ``dpgen.load`` return one, and this makes one of your own.

    ``X`` is an array or a DataFrame of numbers. ``labels`` are its true classes, if known: numbers or text, or the
    name of a column of ``X``. Negative numbers and the word noise mark outliers. With ``class_names``, labels are
    indices into those. ``other_labels`` are further reference labellings, and ``ids`` a whole number for each row.
    ``dpgen.write(out, data)`` stores it, in a folder that begins with ``name``.
    """

    n: int
    dim: int
    k_true: int | None
    """None for data without labels, whose ``labels`` are all -1."""
    folder: Path | None = None
    X: Floats
    """(n, dim)"""
    labels: Ints
    """(n,), numbered by first appearance; -1 is an outlier."""
    subclusters: Ints | None = None
    """(n,) the finer labels of generated data whose clusters have subclusters."""
    other_labels: Sequence[Ints] = ()
    """Further reference labellings. An answer is scored by the one that it agrees with best."""
    ids: Ints | None = None
    """The rows' own ids, by which label files are aligned."""
    mixture: Mixture | None = None
    """The law of the rows, where it is known."""
    default_preprocess: Sequence[str] = ()
    """The steps that a run gets when it has no ``preprocess=`` of its own."""
    column_names: list[str] | None = None
    """What x0, x1, ... were called in the user's own data."""
    class_names: list[str] | None = None
    """What labels 0, 1, ... were called there."""

    _seal: tuple[int, int] | None = None

    def __init__(
        self,
        X: Any,
        labels: ArrayLike | None = None,
        *,
        name: str = "data",
        column_names: Sequence[str] | None = None,
        class_names: Sequence[str] | None = None,
        other_labels: Sequence[ArrayLike] = (),
        ids: ArrayLike | None = None,
    ) -> None:
        columns = [str(column) for column in getattr(X, "columns", ())]
        if isinstance(labels, str):
            if labels not in columns:
                raise SpecError(f"labels={labels!r} must name a column of X, which has: {', '.join(columns) or 'none'}")
            X, labels, columns = (
                X[[c for c in X.columns if c != labels]],
                X[labels],
                [c for c in columns if c != labels],
            )
        self.X, self._name = _features(X, columns), name
        self.n, self.dim = self.X.shape
        self.column_names = list(column_names or columns or (f"x{j}" for j in range(self.dim)))
        if len(self.column_names) != self.dim:
            raise SpecError(f"column_names has {len(self.column_names):,} names for {self.dim:,} columns")
        if labels is None:
            self.labels = np.full(self.n, NOISE, dtype=np.int32)
        elif class_names is None:
            self.labels, self.class_names = number_classes(labels, "labels")
        else:
            self.labels, self.class_names = np.ascontiguousarray(labels, dtype=np.int32), list(class_names)
        self.k_true = None if self.class_names is None else len(self.class_names)
        self.other_labels = [number_classes(other, "other_labels")[0] for other in other_labels]
        self.ids = None if ids is None else np.ascontiguousarray(ids, dtype=np.int64)
        for values in (self.labels, *self.other_labels, self.ids):
            if values is not None and len(values) != self.n:
                raise SpecError(f"X has {self.n:,} rows, and there are {len(values):,} labels or ids")
        self.seal(self.X, self.labels)

    @cached_property
    def spec(self) -> dict[str, Any]:
        """What made it, under the command line's keys. For a user's rows: their name, and a hash of all they hold."""
        arrays = (self.X, None if self.k_true is None else self.labels, self.ids)
        hashes = [None if array is None else xxhash.xxh3_128_hexdigest(array.data) for array in arrays]
        others = [xxhash.xxh3_128_hexdigest(other.data) for other in self.other_labels]
        return {"source": self._name, "content": digest([*hashes, self.column_names, self.class_names, *others])}

    @cached_property
    def table(self) -> Columns:
        """One row a cluster. For a user's rows: sizes, shares of all the rows, and means."""
        if not self.k_true:
            return {}
        slots = self.labels.astype(np.intp) + 1
        sizes = np.bincount(slots, minlength=self.k_true + 1)[1:]
        sums = np.transpose([np.bincount(slots, column, self.k_true + 1)[1:] for column in self.X.T])
        labels = np.arange(self.k_true, dtype=np.int32)
        return {"label": labels, "size": sizes, "weight": sizes / self.n, "mean": sums / sizes[:, None]}

    @property
    def record(self) -> DatasetRecord:
        return DatasetRecord(origin_of(self.spec), self.n, self.dim, self.k_true, self.folder)

    @cached_property
    def clusters(self) -> "pd.DataFrame":
        """One row a cluster: label, size, weight, mean and its other parameters."""
        import pandas as pd

        return pd.DataFrame({key: list(v) if v.ndim > 1 else v for key, v in self.table.items()})

    @property
    def groups(self) -> Ints | None:
        """(n,) each row's group, under ``prior=hdp``."""
        return groups_of(self.spec, 0, self.n)

    def posteriors(self) -> Iterator[Floats]:
        """``posterior()`` in runs of rows."""
        if self.mixture is None:
            raise SpecError("this dataset's true mixture is not known, so its rows have no posterior")
        return (part for rows, X, _ in self.numbered_batches() for part in self.mixture.posteriors(X, rows))

    def posterior(self) -> Floats:
        """The soft truth: (n, K) chances that each row came from each true cluster.

        With outliers there is one more column, the last, so that label -1 indexes it.
        """
        require_memory(self.n, 2 * (self.k_true or 0), "posteriors() gives it in runs of rows")
        return np.concatenate(list(self.posteriors()))

    def numbered_batches(self) -> Iterator[tuple[range, Floats, Ints]]:
        """``batches()``, each with the rows that it holds."""
        rows = range(0)
        for X, labels in self.batches():
            rows = range(rows.stop, rows.stop + len(X))
            yield rows, X, labels

    def batches(self) -> Iterator[tuple[Floats, Ints]]:
        """``(X, labels)`` for successive runs of rows."""
        step = max(1, 2**21 // self.dim)
        for start in range(0, self.n, step):
            yield self.X[start : start + step], self.labels[start : start + step]

    def sample(self, size: int, seed: int = 0) -> tuple[Ints, Floats, Ints]:
        """``(rows, X, labels)`` for a uniform sample of rows, in order; for all of them if there are no more."""
        if size >= self.n:
            return np.arange(self.n), self.X, self.labels
        rows = np.sort(np.random.default_rng(seed).choice(self.n, size, replace=False))
        parts = []
        for span, X, labels in self.numbered_batches():
            chosen = rows[slice(*np.searchsorted(rows, [span.start, span.stop]))] - span.start
            parts.append((X[chosen], labels[chosen]))
        return rows, np.concatenate([X for X, _ in parts]), np.concatenate([labels for _, labels in parts])

    def features(self) -> "Dataset":
        """The rows without their truth: all that a fit in another process gets."""
        bare = object.__new__(Dataset)
        bare.n, bare.dim, bare.X, bare.labels = self.n, self.dim, self.X, np.zeros(self.n, dtype=np.int8)
        return bare

    def seal(self, X: Floats, labels: Ints, step: int = 1) -> None:
        """Remember every ``step``-th row as it is now, for ``require_unchanged``."""
        self._seal = step, _hash(X[::step], labels[::step])

    def require_unchanged(self) -> None:
        """Scores of edited rows would stand beside a reference, and in a folder, that belong to other data."""
        if self._seal and self._seal[1] != _hash(self.X[:: self._seal[0]], self.labels[:: self._seal[0]]):
            raise SpecError(
                "X or labels was changed after the dataset was made. To transform the rows, use preprocess=, "
                "or make a new dpgen.Dataset(X, labels)"
            )

    def __repr__(self) -> str:
        return f"Dataset(n={self.n}, dim={self.dim}, k_true={self.k_true})"


def require_dataset(data: object) -> None:
    if not isinstance(data, Dataset):
        raise SpecError(
            f"data must come from dpgen.generate, dpgen.load or dpgen.Dataset(X, labels), got {type(data).__name__}"
        )


def _features(X: Any, columns: list[str]) -> Floats:
    try:
        values = np.asarray(X)
        if values.dtype.kind in "cmM":
            raise TypeError(f"it holds {values.dtype}")
        values = np.ascontiguousarray(values[:, None] if values.ndim == 1 else values, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise SpecError(f"X must be a dense table of real numbers, one row a point: {error}") from None
    if values.ndim != 2 or not values.size:
        raise SpecError(f"X must have rows and columns, got an array of shape {values.shape}")
    if not np.isfinite([values.min(), values.max()]).all():
        row, column = np.argwhere(~np.isfinite(values))[0]
        where = f"row {row}, column {columns[column] if columns else column}"
        raise SpecError(f"X must hold finite numbers, and has {values[row, column]} at {where}")
    return values


def _hash(*arrays: Any) -> int:
    return hash(tuple(xxhash.xxh3_64_intdigest(np.ascontiguousarray(array).data) for array in arrays))


def groups_of(spec: dict[str, Any], start: int, stop: int) -> Ints | None:
    count = spec.get("prior.groups")
    if count is None:
        return None
    return np.tile(np.arange(count, dtype=np.int32), (stop - start) // count + 2)[start % count :][: stop - start]
