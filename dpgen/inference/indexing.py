"""Labels and neighbours."""

import numpy as np
from scipy.spatial.distance import cdist

from dpgen.arrays import Floats, Ints


def group(labels: Ints, count: int) -> list[Ints]:
    """The positions of each label below ``count``, in order."""
    order = np.argsort(labels.astype(np.min_scalar_type(count)), kind="stable")
    ends = np.bincount(labels, minlength=count).cumsum().tolist()
    return [order[start:end] for start, end in zip([0, *ends], ends, strict=False)]


def compact(labels: Ints) -> Ints:
    """The same partition, numbered without gaps."""
    return (np.cumsum(np.bincount(labels) > 0) - 1)[labels]


def nearest(points: Floats, count: int) -> Ints:
    """For each of two or more points, up to ``count`` others that lie nearest."""
    count, parts = min(count, len(points) - 1), []
    for start in range(0, len(points), 256):
        distances = cdist(points[start : start + 256], points, "sqeuclidean")
        np.fill_diagonal(distances[:, start:], np.inf)
        parts.append(np.argpartition(distances, count - 1)[:, :count].copy())
    return np.concatenate(parts)
