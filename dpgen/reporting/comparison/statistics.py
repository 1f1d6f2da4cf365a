"""Intervals and tests on plain arrays. Rows are units of evidence, and columns are algorithms."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import stats

from dpgen.arrays import Floats, Ints

LEVEL = 0.05
POWER = 0.8
DIGITS = 12
"""Scores that agree this far are tied; the rest is the rounding of their means."""


@dataclass(frozen=True)
class Estimate:
    """Means, one a column. With a single block their errors are NaN."""

    mean: Floats
    error: Floats
    freedom: float

    @classmethod
    def of(cls, values: Floats, weights: Floats, blocks: Ints) -> "Estimate":
        """A weighted mean, whose rows may depend on each other within a block but not between blocks.

        The variance is the cluster-robust one with a correction for leverage. Where the blocks weigh the same,
        this is Student's interval on their means.
        """
        mean = weights @ values
        shares = block_sums(weights[:, None], blocks)
        if len(shares) < 2:
            return cls(mean, np.full_like(mean, np.nan), 1)
        residuals = block_sums(weights[:, None] * (values - mean), blocks)
        error = np.sqrt((residuals**2 / (1 - shares)).sum(axis=0))
        return cls(mean, error, max(1, 1 / (shares**2).sum() - 1))

    @property
    def margin(self) -> Floats:
        return stats.t.ppf(1 - LEVEL / 2, self.freedom) * self.error

    @property
    def p(self) -> Floats:
        """Two-sided, against a mean of 0."""
        t = np.abs(self.mean.round(DIGITS)) / np.maximum(self.error, 10.0**-DIGITS)
        return np.nan_to_num(2 * stats.t.sf(t, self.freedom), nan=1)


def block_sums(values: Floats, blocks: Ints) -> Floats:
    found, index = np.unique(blocks, return_inverse=True)
    sums = np.zeros((len(found), values.shape[1]))
    np.add.at(sums, index, values)
    return sums


def signed_rank(differences: Floats) -> tuple[float, int]:
    """Wilcoxon's two-sided p, with zeros dropped, and the sign that the ranks lean to."""
    differences = differences.round(DIGITS)
    differences = differences[differences != 0]
    if not len(differences):
        return 1.0, 0
    ranks = stats.rankdata(np.abs(differences)) * np.sign(differences)
    if 1 < len(ranks) <= 13:  # SciPy's own exact test takes a second here when ranks are tied
        p = stats.permutation_test([ranks], np.sum, permutation_type="samples", vectorized=True).pvalue
    else:
        p = stats.wilcoxon(differences).pvalue
    return float(p), int(np.sign(ranks.sum()))


def holm(p: Floats) -> Floats:
    """Holm's step-down adjustment, which bounds the chance of any false finding among them all."""
    order, adjusted = np.argsort(p), np.empty(len(p))
    adjusted[order] = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1)).clip(max=1)
    return adjusted


def fewest_units(tests: int) -> int:
    """With fewer, even a clean sweep, whose p is 2 / 2**units, does not pass Holm's first step."""
    return math.floor(math.log2(2 * max(tests, 1) / LEVEL)) + 1


def units_needed(effect: float, tests: int) -> int:
    """About how many show a mean difference of ``effect`` standard deviations, four times in five.

    The normal formula, with a term for estimating the deviation, over Wilcoxon's efficiency of 3 / pi.
    """
    z = stats.norm.isf(LEVEL / tests / 2)
    return math.ceil((((z + stats.norm.ppf(POWER)) / effect) ** 2 + z**2 / 2) * math.pi / 3)


@dataclass(frozen=True)
class Friedman:
    """Friedman's test, corrected for ties, and Nemenyi's critical difference of mean ranks."""

    ranks: Floats
    statistic: float
    p: float
    critical_difference: float
    steady: bool = True
    """The ranks differ from seed to seed as well, where the units are scenarios."""

    @property
    def differ(self) -> bool:
        return self.p < LEVEL and self.steady

    @classmethod
    def of(cls, scores: Floats) -> "Friedman":
        """The highest score has rank 1. Takes three columns or more."""
        units, k = scores.shape
        ranks = stats.rankdata(-scores.round(DIGITS), axis=1)
        statistic, p = stats.friedmanchisquare(*ranks.T) if np.ptp(ranks) else (0, 1)
        if units < 10:  # too few for the chi-squared approximation, so ranks are shuffled within each unit
            shuffled = np.random.default_rng(0).permuted(np.tile(ranks, (4999, 1, 1)), axis=2)
            spreads = np.square(shuffled.sum(axis=1)).sum(axis=1)
            p = (1 + np.count_nonzero(spreads >= np.square(ranks.sum(axis=0)).sum())) / 5000
        q = stats.studentized_range.ppf(1 - LEVEL, k, np.inf) / math.sqrt(2)
        return cls(ranks.mean(axis=0), float(statistic), float(p), q * math.sqrt(k * (k + 1) / (6 * units)))

    def groups(self) -> list[tuple[float, float]]:
        """The first and last mean rank of each longest run of algorithms that are not told apart."""
        ranks = np.sort(self.ranks)
        reach = self.critical_difference if self.differ else np.inf
        ends = np.searchsorted(ranks, ranks + reach) - 1
        return [(ranks[i], ranks[end]) for i, end in enumerate(ends) if end > i and (i == 0 or end > ends[i - 1])]
