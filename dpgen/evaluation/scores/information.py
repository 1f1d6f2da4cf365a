"""Scores of mutual information, over the arithmetic mean of the two entropies."""

from dataclasses import dataclass

import numpy as np

from dpgen.arrays import Floats, Ints
from dpgen.evaluation.scores import Score
from dpgen.evaluation.scores.contingency import Contingency


@dataclass(frozen=True)
class AdjustedMutualInformation(Score):
    name = "ami"
    title = "AMI"
    reference = "all rows"

    def of(self, table: Contingency) -> float:
        singletons = int(table.declined.sum())
        return _normalised(table, expected_mutual_information(table.true_sizes, table.found_sizes, singletons))


@dataclass(frozen=True)
class NormalisedMutualInformation(Score):
    name = "nmi"
    title = "NMI"
    reference = "all rows"

    def of(self, table: Contingency) -> float:
        return _normalised(table, chance=0.0)


def _normalised(table: Contingency, chance: float) -> float:
    singletons = int(table.declined.sum())
    groups = np.count_nonzero(table.found_sizes) + singletons
    if len(table.cells[2]) + singletons == groups == len(table.true_sizes):
        return 1.0  # the same partition, where the formula can be 0 / 0
    mean = (entropy(table.true_sizes) + entropy(table.found_sizes, singletons)) / 2
    mutual = max(0.0, 2 * mean - entropy(table.cells[2], singletons))
    return (mutual - chance) / (mean - chance)


def entropy(sizes: Ints, singletons: int = 0) -> float:
    """In nats, of a partition with these sizes and so many more clusters of one row."""
    n = sizes.sum() + singletons
    sizes = sizes[sizes > 0]
    return float((sizes @ np.log(n / sizes) + singletons * np.log(n)) / n)


def expected_mutual_information(true_sizes: Ints, found_sizes: Ints, singletons: int) -> float:
    """Under random relabelling with both sets of sizes fixed (Vinh, Epps and Bailey, 2010).

    A cell's count is hypergeometric, and depends on the two sizes alone. So each pair of distinct sizes
    is summed once, and only over the counts that have any probability.
    """
    n = float(true_sizes.sum())
    a, a_times = np.unique(true_sizes, return_counts=True)
    b, b_times = np.unique(found_sizes[found_sizes > 0], return_counts=True)
    total = singletons * entropy(true_sizes) / n  # a row alone tells its cluster, whichever it is
    step = max(1, 2**16 // max(1, len(b)))
    for start in range(0, len(a), step):
        a_grid, b_grid = np.meshgrid(a[start : start + step].astype(float), b.astype(float))
        times = np.outer(b_times, a_times[start : start + step])
        total += float(times.ravel() @ _cell_information(a_grid.ravel(), b_grid.ravel(), n))
    return float(total)


def _cell_information(a: Floats, b: Floats, n: float) -> Floats:
    """E[c/n log(n c / (a b))] for c hypergeometric."""
    mean = a * b / n
    radius = 7.5 * np.sqrt(mean * (1 - a / n) * (1 - b / n)) + 8
    low = np.maximum(np.maximum(a + b - n, 0), np.floor(mean - radius))
    high = np.minimum(np.minimum(a, b), np.ceil(mean + radius))
    widths = np.ceil(2 ** (np.ceil(2 * np.log2(high - low + 1)) / 2)).astype(int)
    result = np.empty(len(a))
    for width in np.unique(widths):
        alike = np.flatnonzero(widths == width)
        for part in np.array_split(alike, 1 + len(alike) * width // 2**16):
            A, B = a[part, None], b[part, None]
            c = low[part, None] + np.arange(width)
            # Each probability over the one before. It is 0 just past the largest count, and ends the product.
            ratios = (A - c + 1) * (B - c + 1) / (np.maximum(c, 1) * np.maximum(n - A - B + c, 1))
            ratios[:, 0] = 1
            odds = np.cumprod(ratios, axis=1)
            terms = c * np.log(np.maximum(c, 1) / mean[part, None])
            result[part] = np.einsum("ij,ij->i", odds, terms) / odds.sum(axis=1) / n
    return result
