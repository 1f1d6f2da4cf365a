"""Exact laws of the partition that a Dirichlet process induces."""

import functools
import math

import numpy as np
from numpy.typing import ArrayLike

from dpgen.arrays import Floats, Ints
from dpgen.checks import flag, number, whole
from dpgen.errors import SpecError

ALPHA_RANGE = (1e-300, 1e300)
MAX_DISTRIBUTION_ROWS = 10**7
_SUMMED_TERMS = 1000
_RUN = 64


def expected_clusters(alpha: float, n: int) -> float:
    """E[K] among n rows: the sum over i < n of alpha / (alpha + i).

    Past the first terms the sum is closed by Euler-Maclaurin, exact to rounding there. The usual
    difference of digammas cancels at a large alpha.
    """
    alpha, n = number("alpha", alpha, *ALPHA_RANGE), whole("n", n)
    head = min(n, _SUMMED_TERMS)
    first, last = alpha / (alpha + head), alpha / (alpha + n)
    tail = alpha * math.log1p((n - head) / (alpha + head)) + (first - last) / 2
    tail += (first / (alpha + head) - last / (alpha + n)) / 12
    return float(np.sum(alpha / (alpha + np.arange(head)))) + tail


def cluster_count_variance(alpha: float, n: int) -> float:
    """Var[K] among n rows: the sum over i < n of alpha i / (alpha + i)^2, closed as in ``expected_clusters``."""
    alpha, n = number("alpha", alpha, *ALPHA_RANGE), whole("n", n)
    head = min(n, _SUMMED_TERMS)
    rows = np.array([*range(head), head, n], dtype=float)
    opens, joins = alpha / (alpha + rows), rows / (alpha + rows)
    terms, slopes = opens * joins, (opens * (opens - joins))[-2:] / (alpha + rows[-2:])
    s = (n - head) / (alpha + n)
    # (-log(1 - s) - s) / s, which cancels at a small s unless it is summed as a series.
    bend = sum(s**j / (j + 1) for j in range(1, 18)) if s < 0.1 else math.log1p((n - head) / (alpha + head)) / s - 1
    tail = alpha * s * (bend + joins[-2]) + (terms[-2] - terms[-1]) / 2 + (slopes[1] - slopes[0]) / 12
    return float(terms[:-2].sum() + tail)


def cluster_count_distribution(alpha: float, n: int) -> Floats:
    """(n + 1,) array whose entry k is P(K = k) among n rows. Values below 1e-300 are 0.

    Row i opens a cluster with probability alpha / (alpha + i), whatever the others do. Their laws are
    convolved term by term, never by Fourier transform, so the far tails keep their relative accuracy.
    """
    alpha, n = number("alpha", alpha, *ALPHA_RANGE), whole("n", n, high=MAX_DISTRIBUTION_ROWS)
    first, chances = _count_law(alpha, 0, n)
    return np.pad(chances, (first, n + 1 - first - len(chances)))


def _count_law(alpha: float, start: int, stop: int) -> tuple[int, Floats]:
    """The fewest clusters that these rows can open, and the chances of that many, one more, and so on."""
    if stop - start > _RUN**2:
        middle = (start + stop) // 2
        return _add_counts(_count_law(alpha, start, middle), _count_law(alpha, middle, stop))
    return functools.reduce(_add_counts, ((0, law) for law in _laws_of_runs(alpha, start, stop)), (0, np.ones(1)))


def _laws_of_runs(alpha: float, start: int, stop: int) -> Floats:
    """(runs, _RUN + 1): the law of the count in each short run of rows, all grown together a row at a time."""
    rows = np.arange(start, stop)
    spare = (0, -len(rows) % _RUN)
    opens = np.pad(alpha / (alpha + rows), spare).reshape(_RUN, -1)
    joins = np.pad(rows / (alpha + rows), spare, constant_values=1).reshape(_RUN, -1)
    laws = np.zeros((_RUN + 1, opens.shape[1]))
    laws[0] = 1
    for step in range(_RUN):
        opened = laws[: step + 1] * opens[step]
        laws[: step + 1] *= joins[step]
        laws[1 : step + 2] += opened
    return laws.T


def _add_counts(one: tuple[int, Floats], other: tuple[int, Floats]) -> tuple[int, Floats]:
    chances = np.convolve(one[1], other[1])
    kept = np.flatnonzero(chances >= 1e-300)
    return one[0] + other[0] + int(kept[0]), chances[kept[0] : kept[-1] + 1]


def partition_probability(alpha: float, sizes: ArrayLike, *, log: bool = False) -> float:
    """The probability of one given partition of the rows, whose clusters have these ``sizes``.

    By Ewens' formula it is alpha^K prod (size - 1)! / (alpha (alpha + 1) ... (alpha + n - 1)). That
    underflows within a few hundred rows; ``log`` gives its natural logarithm.
    """
    alpha, counts = number("alpha", alpha, *ALPHA_RANGE), cluster_sizes(sizes).tolist()
    value = len(counts) * math.log(alpha) + math.fsum(map(math.lgamma, counts)) - _log_rising(alpha, sum(counts))
    return min(value, 0.0) if flag("log", log) else min(math.exp(value), 1.0)


def _log_rising(alpha: float, n: int) -> float:
    """The sum over i < n of log(alpha + i), closed by Stirling's series. Two log-gammas would cancel."""
    head = min(n, _SUMMED_TERMS)
    first, rest = alpha + head, n - head
    tail = (first - 0.5) * math.log1p(rest / first) + rest * (math.log(alpha + n) - 1)
    return math.fsum(np.log(alpha + np.arange(head))) + tail + (1 / (alpha + n) - 1 / first) / 12


def cluster_sizes(sizes: ArrayLike) -> Ints:
    """``sizes`` as an array, once they are known to be counts."""
    counts = np.asarray(sizes)
    if counts.ndim != 1 or counts.dtype.kind not in "iuf" or not (counts == np.floor(counts.clip(1, 2**53))).all():
        raise SpecError("sizes must list each cluster's number of rows, from 1 up; np.bincount(labels) gives them")
    return counts.astype(np.int64)
