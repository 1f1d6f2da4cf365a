"""Exact laws of the partition that a Dirichlet process induces."""

import math

import numpy as np

from dpgen.checks import number, whole

ALPHA_RANGE = (1e-300, 1e300)
_SUMMED_TERMS = 1000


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
