"""Telling which stored datasets are too closely related for one to tune what is reported on the other.

A wrong "related" only leaves a dataset out of the tuning, so the tests lean that way.
"""

import contextlib
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from dpgen.arrays import Floats
from dpgen.errors import SpecError
from dpgen.generation.origin import Generated, Twin
from dpgen.storage.reading import StoredDataset

PROBES = 200
"""Rows of one dataset that are looked for in another."""
SHARED_ROWS = 0.2
ALIKE = 0.5
MOST_VALUES = 2 * 10**7
"""Of a larger dataset, a sample of so many values is compared."""


@dataclass(frozen=True, eq=False)
class _Rows:
    """What stays the same when rows are copied, reordered, thinned out, rescaled, rounded or rotated."""

    shape: tuple[int, int]
    values: Any
    """The sorted hashes of the rows."""
    ranks: Any
    """The same, of the rows' ranks in each column."""
    products: Floats
    """A unit vector: the inner products between some rows, each less its class's mean."""

    @classmethod
    def of(cls, data: StoredDataset) -> "_Rows":
        _, X, labels = StoredDataset(data.folder).sample(max(PROBES, MOST_VALUES // data.dim))
        ranks = np.transpose([np.searchsorted(np.sort(column), column) for column in X.T])
        step = max(1, len(X) // PROBES)
        return cls((data.n, data.dim), _hashes(X), _hashes(ranks), _products(X[::step], labels[::step]))

    def is_copy(self, other: "_Rows") -> bool:
        if self.shape[1] == other.shape[1] and _share(self.values, other.values) > SHARED_ROWS:
            return True
        if self.shape == other.shape and self.shape[1] > 1 and _share(self.ranks, other.ranks) > ALIKE:
            return True
        return len(self.products) == len(other.products) and float(self.products @ other.products) > ALIKE


def _hashes(X: Any) -> Any:
    """In single precision, which a copy may have been saved in, and whatever the order of the columns."""
    with np.errstate(over="ignore"):
        bits = X.astype(np.float32).view(np.uint32).astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    return np.unique(((bits ^ bits >> np.uint64(29)) * np.uint64(0xBF58476D1CE4E5B9)).sum(axis=1))


def _share(first: Any, second: Any) -> float:
    """Of the smaller set of sorted hashes, which is in the larger too."""
    few, many = sorted((first, second), key=len)
    probes = few[:PROBES]
    return float(np.mean(many[np.searchsorted(many, probes).clip(max=len(many) - 1)] == probes))


def _products(X: Floats, labels: Any) -> Floats:
    """Class means are taken out, since any two datasets that are sorted by class would look alike by those."""
    residuals = X / np.maximum(abs(X).max(axis=0), 1e-300)
    for label in np.unique(labels):
        residuals[labels == label] -= residuals[labels == label].mean(axis=0)
    residuals /= np.maximum(residuals.std(axis=0), 1e-12)
    products = (residuals @ residuals.T)[np.triu_indices(len(X), 1)]
    return products / max(float(np.linalg.norm(products)), 1e-300)


@dataclass(frozen=True, eq=False)
class Relative:
    data: StoredDataset

    @cached_property
    def _lineage(self) -> tuple[set[Any], list[_Rows]]:
        """The names and seeds, and the rows, of the dataset and of those that it is a twin of."""
        marks: set[Any] = set()
        rows, data = [], self.data
        while data.folder.resolve().name not in marks:
            origin = data.record.origin
            # One seed gives related data at any other setting: at a larger n, the very same clusters.
            marks |= {data.folder.resolve().name, *([origin.seed] if isinstance(origin, Generated) else [])}
            rows.append(_Rows.of(data))
            if isinstance(origin, Twin):
                with contextlib.suppress(SpecError):
                    if origin.of:
                        data = StoredDataset(data.folder.resolve().parent / origin.of)
                        continue
                marks.add(_LOST_SOURCE)
        return marks, rows

    def is_related(self, other: "Relative") -> bool:
        (marks, rows), (other_marks, other_rows) = self._lineage, other._lineage
        if (marks & other_marks) - {_LOST_SOURCE}:
            return True
        if _LOST_SOURCE in marks | other_marks and self.data.dim == other.data.dim:
            return True
        return any(mine.is_copy(theirs) for mine in rows for theirs in other_rows)


_LOST_SOURCE = ("lost source",)
"""Marks a twin whose source is not stored beside it. Any dataset with as many columns may be that source."""
