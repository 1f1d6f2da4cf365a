"""How close predicted labels come to the truth.

Rows that are outliers in truth are left out of partition scores. Rows that an algorithm calls noise
count as clusters of one row in pair and information scores, and are never matched with a true cluster.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from dpgen.arrays import Ints
from dpgen.errors import SpecError
from dpgen.evaluation.contingency import NOISE, Contingency
from dpgen.evaluation.information import entropy, expected_mutual_information
from dpgen.evaluation.matching import best_matching


@dataclass(frozen=True, kw_only=True)
class Scores:
    """A score that is undefined is None."""

    ari: float | None = None
    """Adjusted Rand index."""
    ami: float | None = None
    """Adjusted mutual information, over the arithmetic mean of the entropies."""
    nca: float | None = None
    """Normalised clustering accuracy: every true cluster counts alike, however small."""
    accuracy: float | None = None
    """Share of rows that the best one-to-one matching of clusters gets right."""
    k_found: int | None = None


def score(truth: ArrayLike, predicted: ArrayLike) -> Scores:
    """Compare two labellings of the same rows. Labels are numbers or text; negative numbers mean noise."""
    true_codes, predicted_codes = encode_labels(truth, "truth"), encode_labels(predicted, "predicted")
    if len(true_codes) != len(predicted_codes):
        raise SpecError(f"truth has {len(true_codes):,} labels and predicted has {len(predicted_codes):,}")
    return scores_of(Contingency.of([(true_codes, predicted_codes)]))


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


def scores_of(table: Contingency) -> Scores:
    k_found = len(table.found_labels)
    if not len(table.true_labels):
        return Scores(k_found=k_found)
    return Scores(ari=adjusted_rand(table), ami=_ami(table), **_matched(table), k_found=k_found)


def _pairs(sizes: Ints) -> int:
    """Pairs of rows within the groups, in Python's integers: their products overflow 64 bits."""
    values, times = np.unique(sizes, return_counts=True)
    return sum(v * (v - 1) // 2 * t for v, t in zip(values.tolist(), times.tolist(), strict=True))


def adjusted_rand(table: Contingency) -> float:
    n = int(table.true_sizes.sum())
    both, true, found = _pairs(table.cells[2]), _pairs(table.true_sizes), _pairs(table.found_sizes)
    if both == true == found:
        return 1.0
    every = n * (n - 1) // 2
    return 2 * (both * every - true * found) / ((true + found) * every - 2 * true * found)


def _ami(table: Contingency) -> float:
    singletons = int(table.declined.sum())
    groups = np.count_nonzero(table.found_sizes) + singletons
    if len(table.cells[2]) + singletons == groups == len(table.true_sizes):
        return 1.0  # the same partition, where the formula can be 0 / 0
    both = entropy(table.true_sizes) + entropy(table.found_sizes, singletons)
    mutual = both - entropy(table.cells[2], singletons)
    chance = expected_mutual_information(table.true_sizes, table.found_sizes, singletons)
    return (mutual - chance) / (both / 2 - chance)


def _matched(table: Contingency) -> dict[str, Any]:
    rows, columns, counts = table.cells
    k = len(table.true_sizes)
    shares = counts / table.true_sizes[rows]
    return {
        "accuracy": float(counts[best_matching(rows, columns, counts.astype(float))].sum() / table.true_sizes.sum()),
        "nca": float((shares[best_matching(rows, columns, shares)].sum() - 1) / (k - 1)) if k > 1 else None,
    }
