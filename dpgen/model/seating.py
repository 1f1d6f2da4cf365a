"""Exact cluster labels with no loop over rows.

Clusters are numbered by first appearance. With a share R of the stick unbroken, the next cluster opens
Geometric(R) rows after the last, and every row between picks an open cluster in proportion to its
weight. That is the law of the row-by-row process, and any run of rows can be labelled alone.
"""

from functools import cached_property, singledispatch
from typing import Protocol

import numpy as np
from numpy.random import Generator

from dpgen.arrays import Floats, Ints
from dpgen.errors import SpecError
from dpgen.model.priors import Prior
from dpgen.model.sticks import Ruler, break_sticks, log_one_minus_exp


class Labelling(Protocol):
    """The clusters that a dataset's rows open, and each row's label."""

    weights: Floats

    def labels(self, start: int, uniforms: Floats) -> Ints: ...


@singledispatch
def seat(prior: Prior, n: int, rng: Generator, most_clusters: int, outliers: float) -> Labelling:
    """A prior whose rows are not independent given its sticks registers its own way."""
    return Seating(prior, n, rng, most_clusters, outliers)


class Seating:
    """The clusters that n rows open: their ``weights`` and ``first_rows``.

    A share ``outliers`` of the rows joins no cluster, and is labelled -1.
    """

    def __init__(self, prior: Prior, n: int, rng: Generator, most_clusters: int, outliers: float = 0.0) -> None:
        log_weights, self.first_rows = _open_clusters(prior, n, rng, most_clusters, outliers)
        self.weights = np.maximum(np.exp(log_weights), np.finfo(float).tiny)
        # The outliers are a first piece of the stick, of no length when there are none.
        self.ends, self._n = np.cumsum(np.concatenate([[outliers], (1 - outliers) * self.weights])), n

    @cached_property
    def _ruler(self) -> Ruler:
        return Ruler(self.ends, self._n)

    def labels(self, start: int, uniforms: Floats) -> Ints:
        """Labels of the rows from ``start`` on, given one uniform draw a row."""
        before, after = np.searchsorted(self.first_rows, [start, start + len(uniforms)])
        openers = self.first_rows[before:after] - start
        open_length = self.ends[before : after + 1]
        if len(openers):
            open_length = np.repeat(open_length, np.diff(openers, prepend=0, append=len(uniforms)))
        labels = self._ruler.find(uniforms * open_length)
        labels -= 1
        labels[openers] = np.arange(before, after)
        return labels


def _open_clusters(prior: Prior, n: int, rng: Generator, most: int, outliers: float) -> tuple[Floats, Ints]:
    def gaps(log_remainders: Floats) -> Floats:
        rates = abs(log_one_minus_exp(np.log1p(-outliers) + log_remainders))
        with np.errstate(divide="ignore", over="ignore"):  # an exhausted stick gives an infinite gap
            return 1 + np.floor(rng.standard_exponential(len(rates)) / rates)

    log_weights, first_rows = [], []
    row, count = gaps(np.zeros(1))[0] - 1 if outliers else 0.0, 0
    for batch, log_remainders in break_sticks(prior, rng):
        with np.errstate(over="ignore"):
            rows = np.cumsum(np.concatenate([[row], gaps(log_remainders)]))
        opened = int(np.searchsorted(rows[:-1], n))
        log_weights.append(batch[:opened])
        first_rows.append(rows[:opened])
        row, count = rows[-1], count + opened
        if count > most:
            raise SpecError(
                f"this draw opens more than {most:,} clusters, the limit of the cluster table at this dim "
                "and base; lower alpha, n or dim"
            )
        if row >= n:
            break
    return np.concatenate(log_weights), np.concatenate(first_rows).astype(np.int64)
