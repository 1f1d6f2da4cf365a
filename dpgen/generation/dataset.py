"""A dataset with its ground truth, and generating one in memory."""

from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import xxhash

from dpgen.arrays import Columns, Floats, Ints
from dpgen.errors import SpecError
from dpgen.generation.source import Source
from dpgen.generation.spec import Spec, spec_from_keywords
from dpgen.generation.streams import blocks
from dpgen.machine import require_memory, single_threaded_blas, thread_count, threaded
from dpgen.model.mixture import Mixture

if TYPE_CHECKING:
    import pandas as pd


ROW_NAMES = {"dim": "signal_dim", "bayes_error": "target_bayes_error"}


class Dataset:
    """Rows and their truth, in memory or on disk."""

    n: int
    dim: int
    k_true: int | None
    """None for imported data without labels, whose ``labels`` are all -1."""
    spec: dict[str, Any]
    """What made it, under the command line's keys."""
    folder: Path | None = None
    X: Floats
    """(n, dim)"""
    labels: Ints
    """(n,), numbered by first appearance; -1 is an outlier."""
    table: Columns
    """One row a cluster."""
    mixture: Mixture | None
    """The law of the rows, where it is known."""
    column_names: list[str] | None = None
    """What x0, x1, ... were called in the user's own data."""
    class_names: list[str] | None = None
    """What labels 0, 1, ... were called there."""

    _seal: tuple[int, int] | None = None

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

    def rows_only(self) -> "Dataset":
        """As little as a fit in another process needs."""
        bare = Dataset()
        bare.n, bare.dim, bare.X, bare.labels = self.n, self.dim, self.X, self.labels
        return bare

    def seal(self, X: Floats, labels: Ints, step: int = 1) -> None:
        """Remember every ``step``-th row as it is now, for ``require_unchanged``."""
        self._seal = step, _hash(X[::step], labels[::step])

    def require_unchanged(self) -> None:
        """Scores of edited rows would stand beside a reference, and in a folder, that belong to other data."""
        if self._seal and self._seal[1] != _hash(self.X[:: self._seal[0]], self.labels[:: self._seal[0]]):
            raise SpecError(
                "X or labels was changed after the dataset was made. To transform the rows, do it inside the "
                "algorithm (a scikit-learn pipeline, say), or score your own labels with dpgen.score"
            )

    def row(self) -> dict[str, Any]:
        """The dataset's part of a JSON line."""
        folder = str(self.folder) if self.folder else None
        return {"dataset": folder, "n": self.n, "dim": self.dim, "k_true": self.k_true} | under_row_names(self.spec)

    def __repr__(self) -> str:
        return f"Dataset(n={self.n}, dim={self.dim}, k_true={self.k_true})"


def require_dataset(data: object) -> None:
    if not isinstance(data, Dataset):
        raise SpecError(f"data must come from dpgen.generate or dpgen.load, got {type(data).__name__}")


def under_row_names(settings: dict[str, Any]) -> dict[str, Any]:
    """On a JSON line, dim counts all the columns and bayes_error is the measured one."""
    return {ROW_NAMES.get(key, key): value for key, value in settings.items()}


def _hash(*arrays: Any) -> int:
    return hash(tuple(xxhash.xxh3_64_intdigest(np.ascontiguousarray(array).data) for array in arrays))


def groups_of(spec: dict[str, Any], start: int, stop: int) -> Ints | None:
    count = spec.get("prior.groups")
    if count is None:
        return None
    return np.tile(np.arange(count, dtype=np.int32), (stop - start) // count + 2)[start % count :][: stop - start]


class Generated(Dataset):
    def __init__(self, source: Source, X: Floats, labels: Ints) -> None:
        self._source = source
        self.X, self.labels, self.mixture = X, labels, source.mixture if source.k else None
        self.column_names = source.facts().get("column_names")
        (self.n, self.dim), self.k_true = X.shape, source.k
        self.seal(X, labels, step=1 + X.size // 2**16)  # a sample: hashing it all would slow generating by a tenth

    def __reduce__(self) -> tuple[Any, ...]:
        """Without the source, which may hold a user's plug-ins."""
        names = ("n", "dim", "k_true", "spec", "X", "labels", "table", "mixture", "column_names", "_seal")
        return Dataset, (), {name: getattr(self, name) for name in names}

    @cached_property
    def spec(self) -> dict[str, Any]:  # type: ignore[override]
        return self._source.spec.describe()

    @cached_property
    def table(self) -> Columns:  # type: ignore[override]
        return self._source.table(np.bincount(self.labels + 1)[1:])


def generate(*, workers: int | None = None, **options: Any) -> Dataset:
    """Draw a dataset in memory.

    Takes ``alpha`` (2) or ``clusters``, ``n`` (500), ``dim`` (2), ``seed`` (0), the objects ``prior``,
    ``base``, ``shape`` and ``mixture``, and the command line's ``bayes_error``, ``overlap``, ``outliers``,
    ``noise_dims``, ``scales``, ``rotate`` and ``drift``.
    ``workers`` is the number of threads, and never changes the result.
    """
    return generate_spec(spec_from_keywords(options), workers)


def generate_spec(spec: Spec, workers: int | None = None) -> Dataset:
    threads = thread_count(workers)
    require_memory(spec.n, spec.columns, "dpgen.write streams to disk instead")
    source = Source(spec)
    X, labels = np.empty((spec.n, spec.columns)), np.empty(spec.n, dtype=np.int32)

    def fill(run: list[tuple[int, int]]) -> None:
        for start, stop in run:
            labels[start:stop] = source.fill(start, X[start:stop])

    # A thread takes a few neighbouring blocks at a time, and with them whole pages of X.
    every = list(blocks(0, spec.n, source.block_rows))
    step = max(1, min(8, len(every) // (4 * threads)))
    runs = [every[i : i + step] for i in range(0, len(every), step)]
    with single_threaded_blas():
        for _ in threaded(fill, runs, threads if X.size > 2**17 else 1):
            pass
    return Generated(source, X, labels)
