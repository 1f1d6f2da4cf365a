"""Exact cluster labels with no loop over rows.

Clusters are numbered by first appearance. With a share R of the stick unbroken, the next cluster opens
Geometric(R) rows after the last, and every row between picks an open cluster in proportion to its
weight. That is the law of the row-by-row process, and any run of rows can be labelled alone.
"""

import numpy as np
from numpy.random import Generator

from dpgen.arrays import Floats, Ints
from dpgen.errors import SpecError
from dpgen.model.priors import Prior
from dpgen.model.sticks import Ruler, break_sticks, log_one_minus_exp


class Seating:
    """The clusters that n rows open: their ``log_weights`` and ``first_rows``."""

    def __init__(self, prior: Prior, n: int, rng: Generator, most_clusters: int) -> None:
        self.log_weights, self.first_rows = _open_clusters(prior, n, rng, most_clusters)
        self._ruler = Ruler(np.cumsum(np.exp(self.log_weights)), n)

    def labels(self, start: int, uniforms: Floats) -> Ints:
        """Labels of the rows from ``start`` on, given one uniform draw a row."""
        stop = start + len(uniforms)
        before, after = np.searchsorted(self.first_rows, [start, stop])
        openers = self.first_rows[before:after] - start
        runs = np.diff(openers, prepend=0, append=len(uniforms))
        open_weight = self._ruler.ends[np.maximum(np.arange(before - 1, after), 0)]
        labels = self._ruler.find(uniforms * (np.repeat(open_weight, runs) if len(openers) else open_weight))
        labels[openers] = np.arange(before, after)
        return labels


def _open_clusters(prior: Prior, n: int, rng: Generator, most: int) -> tuple[Floats, Ints]:
    log_weights, first_rows = [], []
    row, count = 0.0, 0
    for batch, log_remainders in break_sticks(prior, rng):
        with np.errstate(divide="ignore", over="ignore"):  # an exhausted stick gives an infinite gap
            gaps = 1 + np.floor(rng.standard_exponential(len(batch)) / abs(log_one_minus_exp(log_remainders)))
            rows = np.cumsum(np.concatenate([[row], gaps]))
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
