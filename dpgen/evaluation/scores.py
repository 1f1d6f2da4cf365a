"""How close predicted labels come to the truth.

Rows that are outliers in truth are left out of partition scores. Rows that an algorithm calls noise
count as clusters of one row in pair and information scores, and are never matched with a true cluster.
"""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from dpgen.arrays import Ints
from dpgen.errors import SpecError
from dpgen.evaluation.contingency import Contingency
from dpgen.evaluation.information import entropy, expected_mutual_information
from dpgen.evaluation.matching import best_matching
from dpgen.storage.label_codes import NOISE, encode_labels

SIZE_BANDS = {"1-9": 1, "10-99": 10, "100-999": 100, "1000+": 1000}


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
    nmi: float | None = None
    """Normalised mutual information, over the same mean."""
    pair_precision: float | None = None
    """Of the pairs of rows put together, the share that belong together."""
    pair_recall: float | None = None
    k_found: int | None = None
    k_recovered: int | None = None
    """True clusters that share more than half of their union with a predicted one."""
    recovery: dict[str, list[int]] | None = field(default=None, hash=False)
    """``[recovered, all]`` true clusters in each band of sizes that has any."""
    noise_share: float | None = None
    """Share of all rows that were called noise."""
    outlier_precision: float | None = None
    outlier_recall: float | None = None


def score(truth: ArrayLike, predicted: ArrayLike) -> Scores:
    """Compare two labellings of the same rows. Labels are numbers or text; negative numbers mean noise."""
    true_codes, predicted_codes = encode_labels(truth, "truth"), encode_labels(predicted, "predicted")
    if len(true_codes) != len(predicted_codes):
        raise SpecError(f"truth has {len(true_codes):,} labels and predicted has {len(predicted_codes):,}")
    return scores_of(Contingency.of([(true_codes, predicted_codes)]))


def scores_of(table: Contingency) -> Scores:
    parts = [_noise, _pairwise, _information, _matched, _recovered] if len(table.true_labels) else [_noise]
    return Scores(k_found=len(table.found_labels), **{key: v for part in parts for key, v in part(table).items()})


def _share(part: int, whole: int) -> float | None:
    return part / whole if whole else None


def _noise(table: Contingency) -> dict[str, Any]:
    outlier, called = table.truth == NOISE, table.predicted == NOISE
    outliers, calls, right = (int(table.counts[cells].sum()) for cells in (outlier, called, outlier & called))
    return {
        "noise_share": calls / int(table.counts.sum()),
        "outlier_precision": _share(right, calls),
        "outlier_recall": _share(right, outliers),
    }


def _pairs(sizes: Ints) -> int:
    """Pairs of rows within the groups, in Python's integers: their products overflow 64 bits."""
    values, times = np.unique(sizes, return_counts=True)
    return sum(v * (v - 1) // 2 * t for v, t in zip(values.tolist(), times.tolist(), strict=True))


def _pair_counts(table: Contingency) -> tuple[int, int, int]:
    """Pairs that are together on both sides, in truth, and in the prediction."""
    return _pairs(table.cells[2]), _pairs(table.true_sizes), _pairs(table.found_sizes)


def adjusted_rand(table: Contingency) -> float:
    both, true, found = _pair_counts(table)
    if both == true == found:
        return 1.0
    every = math.comb(int(table.true_sizes.sum()), 2)
    return 2 * (both * every - true * found) / ((true + found) * every - 2 * true * found)


def _pairwise(table: Contingency) -> dict[str, Any]:
    both, true, found = _pair_counts(table)
    return {"ari": adjusted_rand(table), "pair_precision": _share(both, found), "pair_recall": _share(both, true)}


def _information(table: Contingency) -> dict[str, Any]:
    singletons = int(table.declined.sum())
    groups = np.count_nonzero(table.found_sizes) + singletons
    if len(table.cells[2]) + singletons == groups == len(table.true_sizes):
        return {"ami": 1.0, "nmi": 1.0}  # the same partition, where the formulas can be 0 / 0
    mean = (entropy(table.true_sizes) + entropy(table.found_sizes, singletons)) / 2
    mutual = max(0.0, 2 * mean - entropy(table.cells[2], singletons))
    chance = expected_mutual_information(table.true_sizes, table.found_sizes, singletons)
    return {"ami": (mutual - chance) / (mean - chance), "nmi": mutual / mean}


def _recovered(table: Contingency) -> dict[str, Any]:
    rows, columns, counts = table.cells
    recovered = rows[3 * counts > table.true_sizes[rows] + table.found_sizes[columns]]
    bands = np.searchsorted(list(SIZE_BANDS.values()), table.true_sizes, side="right") - 1
    tallies = np.transpose([np.bincount(part, minlength=len(SIZE_BANDS)) for part in (bands[recovered], bands)])
    recovery = {band: tally for band, tally in zip(SIZE_BANDS, tallies.tolist(), strict=True) if tally[1]}
    return {"k_recovered": len(recovered), "recovery": recovery}


def _matched(table: Contingency) -> dict[str, Any]:
    rows, columns, counts = table.cells
    k = len(table.true_sizes)
    shares = counts / table.true_sizes[rows]
    return {
        "accuracy": float(counts[best_matching(rows, columns, counts.astype(float))].sum() / table.true_sizes.sum()),
        "nca": float((shares[best_matching(rows, columns, shares)].sum() - 1) / (k - 1)) if k > 1 else None,
    }
