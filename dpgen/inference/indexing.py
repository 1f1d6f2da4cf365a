"""Labels and neighbours."""

import numpy as np
from scipy.spatial import KDTree

from dpgen.arrays import Floats, Ints

MAX_TREE_COLUMNS = 8
"""In more columns, a k-d tree is slower than comparing all pairs."""


def group(labels: Ints, count: int) -> list[Ints]:
    """The positions of each label below ``count``, in order."""
    order = np.argsort(labels.astype(np.min_scalar_type(count)), kind="stable")
    ends = np.bincount(labels, minlength=count).cumsum().tolist()
    return [order[start:end] for start, end in zip([0, *ends], ends, strict=False)]


def compact(labels: Ints) -> Ints:
    """The same partition, numbered without gaps."""
    return (np.cumsum(np.bincount(labels) > 0) - 1)[labels]


def sums(labels: Ints, rows: Floats) -> Floats:
    """(labels, dim) the sum of each label's rows."""
    return np.column_stack([np.bincount(labels, column) for column in rows.T])


def nearest(points: Floats, count: int) -> tuple[Floats, Ints]:
    """For each of two or more points, up to ``count`` others: distances and positions, the nearest first."""
    count = min(count, len(points) - 1)
    if points.shape[1] <= MAX_TREE_COLUMNS:
        distances, others = KDTree(points).query(points, count + 1)
        return distances[:, 1:], others[:, 1:]
    lengths, blocks = np.einsum("ij,ij->i", points, points), []
    for start in range(0, len(points), 128):
        block = slice(start, start + 128)
        squares = (-2 * points[block]) @ points.T
        squares += lengths
        np.fill_diagonal(squares[:, start:], np.inf)
        others = np.argpartition(squares, count - 1)[:, :count]
        squares = np.take_along_axis(squares, others, axis=1) + lengths[block, None]
        blocks.append((np.sort(squares), np.take_along_axis(others, np.argsort(squares), axis=1)))
    squares, others = map(np.concatenate, zip(*blocks, strict=True))
    return np.sqrt(np.maximum(squares, 0)), others
