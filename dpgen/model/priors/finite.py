"""Sticks for a known number of components."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.random import Generator

from dpgen.arrays import Floats, Ints
from dpgen.model.priors import batch_sizes, beta_sticks

MAX_K = 10**7


def dirichlet_sticks(rng: Generator, k: int, gamma: float) -> Iterator[Floats]:
    """A symmetric Dirichlet in size-biased order: stick j is Beta(1 + gamma, (k - j) gamma)."""
    left = k
    for size in batch_sizes():
        if left <= 0:
            return
        yield beta_sticks(rng, 1 + gamma, gamma * np.arange(left - 1, max(left - 1 - size, -1), -1.0))
        left -= size


def dirichlet_occupied(k: Any, gamma: float, n: int) -> Any:
    """Expected number of a symmetric Dirichlet's k components that n rows use."""
    from scipy.special import betaln

    others = (np.maximum(k, 2) - 1) * gamma
    return np.where(k == 1, 1, -k * np.expm1(betaln(gamma, others + n) - betaln(gamma, others)))


def size_biased_order(rng: Generator, weights: Floats) -> Ints:
    """The order in which rows first meet the components: a race of exponential clocks."""
    return np.argsort(rng.standard_exponential(len(weights)) / weights, kind="stable")


def sticks_of(weights: Floats) -> Floats:
    """The sticks that break off these weights in turn."""
    left = np.cumsum(weights[::-1])[::-1]
    with np.errstate(divide="ignore"):
        return -np.log1p(weights / np.append(left[1:], 0))
