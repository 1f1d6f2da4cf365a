"""The Chinese restaurant process: the Blackwell-MacQueen urn without its values."""

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from dpgen.arrays import Ints
from dpgen.checks import number, whole
from dpgen.machine import require_memory
from dpgen.model.laws import ALPHA_RANGE, cluster_sizes

Seed = Generator | int | None


def generator(rng: Seed) -> Generator:
    """A Generator as it is; else a new one, from a seed or from the system's entropy."""
    return np.random.default_rng(rng if rng is None or isinstance(rng, Generator) else whole("rng", rng, low=0))


def chinese_restaurant(alpha: float, n: int, rng: Seed = None, sizes: ArrayLike = ()) -> Ints:
    """The tables of n more customers, where tables 0, 1, ... already seat ``sizes``.

    With m seated, the next opens a table with probability alpha / (alpha + m), and else joins one of the
    m at random. Those choices are independent, so all are made at once and then followed to their tables.
    """
    alpha, n, counts = number("alpha", alpha, *ALPHA_RANGE), whole("n", n, low=0), cluster_sizes(sizes)
    require_memory(n, 5, "seat fewer at a time")
    seated, customers = int(counts.sum()), np.arange(n)
    places = generator(rng).random(n) * (alpha + (seated + customers))
    opens, joins_old = places >= seated + customers, places < seated

    tables = len(counts) - 1 + np.cumsum(opens)
    tables[joins_old] = np.searchsorted(np.cumsum(counts), places[joins_old], side="right")
    leaders = np.where(opens | joins_old, customers, places - seated).astype(np.intp)
    # Each pass doubles the length of chain that has been followed, and chains are about log(n) long.
    while not np.array_equal(further := leaders[leaders], leaders):
        leaders = further
    return tables[leaders]
