"""Preparing rows so that a library's answer does not depend on where they lie."""

import numpy as np

from dpgen.arrays import Floats

EUCLIDEAN = ("euclidean", "sqeuclidean", "minkowski", "nan_euclidean")


def far_offset(X: Floats, metric: str = "euclidean") -> Floats:
    """The centre of rows that lie far from the origin, and else zeros.

    Libraries compute a Euclidean distance as |x|² - 2 x·y + |y|², which loses every digit on such rows.
    Other rows are not moved, so that their tied distances stay tied.
    """
    sample = X[:: 1 + len(X) // 1000]
    centre = np.median(sample, axis=0)
    radius = np.median(np.abs(sample - centre).max(axis=1))
    is_far = metric in EUCLIDEAN and np.abs(centre).max() > 100 * radius
    return centre if is_far else np.zeros_like(centre)


def moved(rows: Floats, offset: Floats) -> Floats:
    """Without a copy where the offset is zero."""
    return rows - offset if offset.any() else rows


def near_origin(X: Floats, metric: str = "euclidean") -> Floats:
    return moved(X, far_offset(X, metric))
