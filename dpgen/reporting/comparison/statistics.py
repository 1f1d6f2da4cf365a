"""Intervals and tests on plain arrays. Rows are units of evidence, and columns are algorithms."""

import functools
import math
from dataclasses import dataclass

import numpy as np
from scipy import sparse, stats

from dpgen.arrays import Floats, Ints

LEVEL = 0.05
POWER = 0.8
DIGITS = 12
"""Scores that agree this far are tied; the rest is the rounding of their means."""
EXACT_STEPS = 2 * 10**7
"""The work up to which a signed-rank test is exact: 340 differences without ties, and more of equal size."""
PERMUTATIONS = 4999
FEWEST_FOR_CHI_SQUARED = 20


@dataclass(frozen=True)
class Estimate:
    """Means, one a column. With a single block their errors are NaN."""

    mean: Floats
    error: Floats
    freedom: float

    @classmethod
    def of(cls, values: Floats, weights: Floats, blocks: Ints, strata: Ints) -> "Estimate":
        """A weighted mean, whose rows may depend on each other within a block but not between blocks.

        Each stratum has a true mean of its own. The variance is the cluster-robust one with Bell and McCaffrey's
        correction for leverage, and the degrees of freedom are Satterthwaite's. Where every stratum has the same
        blocks, this is Student's interval on the blocks' means.
        """
        mean = weights @ values
        blocks, strata = (np.unique(each, return_inverse=True)[1] for each in (blocks, strata))
        if not blocks.any():
            return cls(mean, np.full_like(mean, np.nan), 1)
        cells = strata * len(blocks) + blocks
        if np.bincount(np.unique(cells) // len(blocks)).min() < 2:
            # A stratum of one block shows no spread, so the spread between the strata has to stand in for it.
            strata, cells = np.zeros_like(strata), blocks
        cells, totals = np.unique(cells, return_inverse=True)[1], np.bincount(strata, weights)
        centres = group_sums(weights[:, None] * values, strata) / totals[:, None]
        leverages = np.bincount(cells, weights)[cells] / totals[strata]
        residuals = group_sums((weights / np.sqrt(1 - leverages))[:, None] * (values - centres[strata]), blocks)
        variances = np.bincount(blocks, weights**2)
        block_leverages = np.bincount(blocks, weights**2 * leverages) / variances
        freedom = variances.sum() ** 2 / (variances**2 / (1 - block_leverages)).sum()
        return cls(mean, np.sqrt((residuals**2).sum(axis=0)), max(1, freedom))

    @property
    def margin(self) -> Floats:
        return stats.t.ppf(1 - LEVEL / 2, self.freedom) * self.error

    @property
    def p(self) -> Floats:
        """Two-sided, against a mean of 0."""
        t = np.abs(self.mean.round(DIGITS)) / np.maximum(self.error, 10.0**-DIGITS)
        return np.nan_to_num(2 * stats.t.sf(t, self.freedom), nan=1)


def group_sums(values: Floats, groups: Ints) -> Floats:
    """The sum of each group's rows, in the order of the groups' numbers."""
    found, index = np.unique(groups, return_inverse=True)
    rows = np.arange(len(index))
    return sparse.csr_array((np.ones(len(index)), (index, rows)), shape=(len(found), len(index))) @ values


def signed_rank(differences: Floats) -> tuple[float, int]:
    """Wilcoxon's two-sided p, with zeros dropped, and the sign that the ranks lean to. It is exact under ties too."""
    differences = differences.round(DIGITS)
    differences = differences[differences != 0]
    if not len(differences):
        return 1.0, 0
    ranks = (2 * stats.rankdata(np.abs(differences))).astype(int)  # a tie's mean rank may end in a half
    ranks //= np.gcd.reduce(ranks)
    won, lost = int(ranks[differences > 0].sum()), int(ranks[differences < 0].sum())
    if len(ranks) * (won + lost) <= EXACT_STEPS:
        tail = _rank_sum_cdf(tuple(sorted(ranks.tolist())))[min(won, lost)]
    else:
        tail = stats.norm.sf((abs(won - lost) - 1) / np.linalg.norm(ranks))
    return min(1.0, 2 * float(tail)), int(np.sign(won - lost))


@functools.lru_cache(32)
def _rank_sum_cdf(ranks: tuple[int, ...]) -> Floats:
    """The lower half of the distribution of a sum that takes each rank with probability one half."""
    counts = np.zeros(sum(ranks) // 2 + 1)
    counts[0] = 1
    for rank in ranks:
        counts[rank:] += counts[:-rank]
        counts /= 2
    return np.cumsum(counts)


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
    by_permutation: bool = False
    """Otherwise p is from the chi-squared distribution."""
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
        if by_permutation := units < FEWEST_FOR_CHI_SQUARED:
            shuffled = np.random.default_rng(0).permuted(np.tile(ranks, (PERMUTATIONS, 1, 1)), axis=2)
            spreads = np.square(shuffled.sum(axis=1)).sum(axis=1)
            p = (1 + np.count_nonzero(spreads >= np.square(ranks.sum(axis=0)).sum())) / (PERMUTATIONS + 1)
        q = stats.studentized_range.ppf(1 - LEVEL, k, np.inf) / math.sqrt(2)
        critical_difference = q * math.sqrt(k * (k + 1) / (6 * units))
        return cls(ranks.mean(axis=0), float(statistic), float(p), critical_difference, by_permutation)

    def groups(self) -> list[tuple[float, float]]:
        """The first and last mean rank of each longest run of algorithms within the critical difference."""
        ranks = np.sort(self.ranks)
        ends = np.searchsorted(ranks, ranks + self.critical_difference) - 1
        return [(ranks[i], ranks[end]) for i, end in enumerate(ends) if end > i and (i == 0 or end > ends[i - 1])]
