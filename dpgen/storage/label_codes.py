"""Labels of any kind as the 32-bit codes that are stored and scored."""

from typing import Any

import numpy as np

from dpgen.arrays import Ints
from dpgen.errors import SpecError

NOISE = -1
"""The label of an outlier in truth, and of a row that an algorithm declines to cluster."""


def encode_labels(labels: Any, what: str) -> Ints:
    """One 32-bit label a row, with NOISE for noise. Labels that are such numbers already keep their values."""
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


def _encode_text(labels: Any, what: str) -> Ints:
    import pandas as pd

    codes, names = pd.factorize(np.asarray(labels, dtype=object).ravel())
    if (codes < 0).any():
        raise SpecError(f"{what} has a missing label at index {int(np.argmin(codes))}")
    is_noise = np.array([str(name).strip().lower() in ("noise", "-1") for name in names])
    return np.where(is_noise[codes], NOISE, codes).astype(np.int32)
