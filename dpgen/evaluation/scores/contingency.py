"""The sparse table of true against predicted labels, from which every score is computed."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from dpgen.arrays import Floats, Ints
from dpgen.labels import NOISE


@dataclass(frozen=True, eq=False)
class Contingency:
    """How many rows have each pair of labels that occurs. Labels fit in 32 bits; negative ones are noise."""

    truth: Ints
    predicted: Ints
    counts: Ints
    probabilities: tuple[Floats, Floats] | None = None
    """Of a sample of rows, where both are known: (rows, true clusters) and (rows, predicted clusters)."""

    @classmethod
    def of(cls, batches: Iterable[tuple[Ints, Ints]]) -> "Contingency":
        """Count pairs of ``(truth, predicted)`` arrays, holding only one pair in memory at a time."""
        keys, counts = np.empty(0, dtype=np.int64), np.empty(0, dtype=np.int64)
        for truth, predicted in batches:
            new_keys, new_counts = _count_pairs(truth, predicted)
            if len(keys):
                new_keys, index = np.unique(np.concatenate([keys, new_keys]), return_inverse=True)
                new_counts = np.bincount(index, np.concatenate([counts, new_counts])).astype(np.int64)
            keys, counts = new_keys, new_counts
        return cls((keys >> 32) - 1, (keys & 0xFFFFFFFF) - 1, counts)

    @cached_property
    def cells(self) -> tuple[Ints, Ints, Ints]:
        """``(row, column, count)`` for rows that are clustered on both sides; indices into the sizes."""
        kept = (self.truth >= 0) & (self.predicted >= 0)
        rows = np.searchsorted(self.true_labels, self.truth[kept])
        return rows, np.searchsorted(self.found_labels, self.predicted[kept]), self.counts[kept]

    @cached_property
    def true_labels(self) -> Ints:
        return np.unique(self.truth[self.truth >= 0])

    @cached_property
    def found_labels(self) -> Ints:
        return np.unique(self.predicted[self.predicted >= 0])

    @cached_property
    def true_sizes(self) -> Ints:
        kept = self.truth >= 0
        return _totals(np.searchsorted(self.true_labels, self.truth[kept]), self.counts[kept], self.true_labels)

    @cached_property
    def found_sizes(self) -> Ints:
        """Without true outliers, so a cluster that holds nothing else has size 0."""
        return _totals(self.cells[1], self.cells[2], self.found_labels)

    @cached_property
    def declined(self) -> Ints:
        """For each true cluster, its rows that were called noise."""
        return self.true_sizes - _totals(self.cells[0], self.cells[2], self.true_labels)

    @cached_property
    def pairs(self) -> tuple[int, int, int]:
        """Pairs of rows that are together on both sides, in truth, and in the prediction."""
        return _pairs_within(self.cells[2]), _pairs_within(self.true_sizes), _pairs_within(self.found_sizes)

    def share(self, chosen: np.ndarray, among: np.ndarray) -> float | None:
        """Of the rows in some cells, the share that are also in the chosen ones."""
        rows = int(self.counts[among].sum())
        return int(self.counts[among & chosen].sum()) / rows if rows else None


def _pairs_within(sizes: Ints) -> int:
    """In Python's integers: their products overflow 64 bits."""
    values, times = np.unique(sizes, return_counts=True)
    return sum(v * (v - 1) // 2 * t for v, t in zip(values.tolist(), times.tolist(), strict=True))


def _totals(index: Ints, counts: Ints, labels: Ints) -> Ints:
    return np.bincount(index, counts, len(labels)).astype(np.int64)


def _count_pairs(truth: Ints, predicted: Ints) -> tuple[Ints, Ints]:
    width = max(int(predicted.max()), NOISE) + 2
    pairs = np.maximum(truth, NOISE, dtype=np.int64)
    pairs *= width
    pairs += np.maximum(predicted, NOISE)
    pairs += width + 1
    if pairs.max() < 4 * len(pairs):
        dense = np.bincount(pairs)
        pairs = np.flatnonzero(dense)
        counts = dense[pairs]
    else:
        pairs, counts = np.unique(pairs, return_counts=True)
    return (pairs // width << 32) + pairs % width, counts
