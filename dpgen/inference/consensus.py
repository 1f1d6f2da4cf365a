"""One partition that stands for many drawn from the posterior."""

import numpy as np

from dpgen.arrays import Ints
from dpgen.inference.indexing import compact


def votes(draws: Ints) -> tuple[Ints, Ints]:
    """The consensus labels (n,), and each draw (draws, n) renamed to match them.

    A drawn cluster is named after the consensus cluster that holds most of its rows, and a row then joins the
    name it bears most often. So a cluster lasts only if most draws keep it apart, and strays do not.
    """
    count, n = draws.shape
    drawn = draws + (draws.max() + 1) * np.arange(count)[:, None]
    rows, labels = np.broadcast_to(np.arange(n), draws.shape), draws[-1]
    for _ in range(3):
        names = _commonest(drawn, np.broadcast_to(labels, draws.shape))[drawn]
        names = compact(names.ravel()).reshape(count, n)
        labels, before = _commonest(rows, names), labels
        if np.array_equal(labels, before):
            break
    return labels, names


def _commonest(groups: Ints, values: Ints) -> Ints:
    """For each group number, its most frequent value."""
    width = int(values.max()) + 1
    codes, counts = np.unique(groups * width + values, return_counts=True)
    best = np.zeros(codes[-1] // width + 1, dtype=np.int64)
    np.maximum.at(best, codes // width, counts * width + codes % width)
    return best % width
