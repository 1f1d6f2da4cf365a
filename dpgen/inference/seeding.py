"""A first partition with too many components, which are easier to merge than missing ones are to find."""

import math

import numpy as np
from numpy.random import Generator

from dpgen.arrays import Floats, Ints
from dpgen.inference.compiling import kernel
from dpgen.inference.indexing import compact


@kernel
def _scatter_centres(columns: Floats, uniforms: Floats, labels: Ints, costs: Floats, work: Floats) -> None:
    """k-means++, a centre for each uniform. ``costs`` takes the sum of squared distances after each."""
    dim, n = columns.shape
    centre = int(uniforms[0] * n)
    for k in range(len(uniforms)):
        for i in range(n):
            work[1, i] = 0.0
        for a in range(dim):
            at = columns[a, centre]
            for i in range(n):
                work[1, i] += (columns[a, i] - at) ** 2
        total = 0.0
        for i in range(n):
            if k == 0 or work[1, i] < work[0, i]:
                work[0, i], labels[i] = work[1, i], k
            total += work[0, i]
        costs[k] = total
        centre, left = 0, uniforms[(k + 1) % len(uniforms)] * total - work[0, 0]
        while left > 0 and centre < n - 1:
            centre += 1
            left -= work[0, centre]


def oversegment(X: Floats, rng: Generator, most: float = 0.5) -> Ints:
    """Cells around k-means++ centres: at least sqrt(n) of them, and more if the rows fall in many tight groups.

    There are at ``most`` so many cells for each row.
    """
    n, dim = X.shape
    columns, labels, work = X.T.copy(), np.zeros(n, dtype=np.int64), np.empty((2, n))
    uniforms = rng.random(math.ceil(most * n))
    costs, k = np.empty(len(uniforms)), np.arange(1, len(uniforms) + 1)
    _scatter_centres(columns, uniforms, labels, costs, work)
    # The length of a code for a row that is no centre: which centre, then the offset from it.
    lengths = dim / 2 * np.log(np.maximum(costs / np.maximum(n - k, 1), 1e-300)) + np.log(k)
    count = min(len(k), round(1.5 * math.sqrt(n)))
    lengths += np.log(np.maximum(n / np.maximum(n - k, 1) / 2, 1))  # the few closest pairs are close by chance
    savings = (n - k[count - 1 :]) * (lengths[count - 1] - lengths[count - 1 :] - 0.5)
    if savings.max() > 0:
        count = count + int(np.argmax(savings))
        count += min(count, n - count) // 10
    _scatter_centres(columns, uniforms[:count], labels, costs, work)
    return compact(labels)
