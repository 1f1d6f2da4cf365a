"""Labels of any kind as the 32-bit codes that are stored and scored."""

import re
from typing import Any

import numpy as np

from dpgen.arrays import Ints
from dpgen.errors import SpecError

NOISE = -1
"""The label of an outlier in truth, and of a row that an algorithm declines to cluster."""


def encode_labels(labels: Any, what: str) -> Ints:
    """One 32-bit label a row, with NOISE for noise. Labels that are such numbers already keep their values."""
    if isinstance(labels, list | tuple) and labels and _is_group(labels[0]) and max(map(len, labels)) > 1:
        raise SpecError(
            f"{what} must be one label a row, such as [0, 0, 1], and is {len(labels):,} lists. "
            "If each lists a cluster's rows, fill an array with labels[rows] = cluster"
        )
    values = np.asarray(labels)
    if values.ndim == 2 and values.shape[1] == 1:
        values = values[:, 0]
    if values.ndim != 1 or not len(values):
        raise SpecError(f"{what} must be one label a row, got an array of shape {values.shape}")
    if values.dtype.kind == "O":
        values = np.array(values.tolist())
    if values.dtype.kind == "f" and not (whole := np.isfinite(values) & (values == np.floor(values))).all():
        row = int(np.argmin(whole))
        raise SpecError(f"{what} must hold whole numbers or text, and has {values[row]} at index {row}")
    if values.dtype.kind in "iufb":
        noise = values < 0
        if values.max() < 2**31 - 2:
            return (np.where(noise, NOISE, values) if noise.any() else values).astype(np.int32, copy=False)
        return np.where(noise, NOISE, np.unique(values, return_inverse=True)[1]).astype(np.int32)
    return _encode_text(labels, what)


def _is_group(item: Any) -> bool:
    return isinstance(item, set) or np.ndim(item) > 0


def _encode_text(labels: Any, what: str) -> Ints:
    import pandas as pd

    codes, names = pd.factorize(np.asarray(labels, dtype=object).ravel())
    if (codes < 0).any():
        raise SpecError(f"{what} has a missing label at index {int(np.argmin(codes))}")
    is_noise = np.array([re.fullmatch(r"noise|-0*[1-9]\d*(\.0*)?", str(name).strip().lower()) for name in names], bool)
    return np.where(is_noise[codes], NOISE, codes).astype(np.int32)


def number_classes(labels: Any, what: str) -> tuple[Ints, list[str]]:
    """True classes numbered by first appearance, and what each was called."""
    codes = encode_labels(labels, what)
    known, first, index = np.unique(codes, return_index=True, return_inverse=True)
    order = np.argsort(np.where(known == NOISE, len(codes), first))[: np.count_nonzero(known != NOISE)]
    numbers = np.full(len(known), NOISE, dtype=np.int32)
    numbers[order] = np.arange(len(order))
    return numbers[index], [str(name) for name in np.asarray(labels).ravel()[first[order]]]
