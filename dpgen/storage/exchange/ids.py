"""Id columns: telling them from data, and finding the row that an id names."""

import re
from typing import Any

import numpy as np
import xxhash

from dpgen.arrays import Ints
from dpgen.storage.exchange.cells import whole_number
from dpgen.storage.exchange.table import as_integers, clean, is_unnamed

_COUNTERS = ("index", "idx", "row", "rowname", "rownames", "row.names", "no", "no.", "nr", "#")


def is_id_name(name: str) -> bool:
    """id, sample_id, Sample ID and sampleId, or no name at all."""
    return is_unnamed(name) or bool(re.fullmatch(r"(?i:(.*[\W_]|row)?id)|.*[a-z](Id|ID)", name))


def is_counter_name(name: str) -> bool:
    """A name that row numbers often have, but a measurement can have too."""
    return name.lower() in _COUNTERS


def id_rank(name: str) -> tuple[bool, bool]:
    """Least for the column to go by: one that a person called id comes before the index that pandas or R added."""
    return name.lower() != "id", is_unnamed(name)


def id_keys(cells: Any) -> Ints:
    """An int64 for each id: a whole number is itself, and any other id a negative hash of its text."""
    if (numbers := as_integers(cells)) is not None:
        return numbers
    return np.array([_key(clean(str(cell))) for cell in cells.to_pylist()], dtype=np.int64)


def _key(text: str) -> int:
    number = whole_number(text)
    return number if number is not None and abs(number) < 2**63 else -1 - (xxhash.xxh3_64_intdigest(text.encode()) >> 1)


def are_row_numbers(keys: Ints) -> bool:
    """In order, from 0 or from 1."""
    return keys[0] in (0, 1) and bool((np.diff(keys) == 1).all())


class RowFinder:
    """Turns ids into slots 0 .. n. The spare slot is what lets row numbers start at 0 or at 1."""

    def __init__(self, n: int, known: Ints | None) -> None:
        """``known`` are the ids of the data's own rows, where it has some."""
        self._n = n
        self._order = None if known is None else np.argsort(known)
        self._sorted = None if known is None else known[self._order]

    def slots(self, keys: Ints) -> Ints:
        """-1 for an id that names no row."""
        if self._order is None or self._sorted is None:
            return np.where((keys >= 0) & (keys <= self._n), keys, -1)
        found = np.minimum(np.searchsorted(self._sorted, keys), self._n - 1)
        return np.where(self._sorted[found] == keys, self._order[found], -1)
