"""What kind of thing a column holds. This is the one rule by which import and score find ids."""

import contextlib
import re
from enum import Enum, auto
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import xxhash

from dpgen.arrays import Floats, Ints
from dpgen.exchange.cells import (
    MISSING,
    NUMBER,
    clean,
    is_counter_name,
    is_id_name,
    is_marked,
    is_number,
    is_unnamed,
    is_word,
    whole_number,
)
from dpgen.exchange.table import Table, as_numpy, is_text

NONE = "none"
"""What label=, id= and noise= take to say that there is no such thing."""
SAMPLE_ROWS = 1000
_TO_FLOAT = pc.CastOptions.unsafe(pa.float64())
_NUMERIC_TYPES = (pa.types.is_integer, pa.types.is_floating, pa.types.is_boolean, pa.types.is_decimal, pa.types.is_null)
_MALFORMED_NUMBER = re.compile(
    r"\W{0,3}\d[\d\s.,'/:\u2019-]*(\D{0,5}|\s\D+|[eE].\d+)|(\D{0,4}|\D+\s)\d+[.,]\d.*|\d{4}-\d\d-\d\d.*"
)
"""Such as 1,5 or $3 or 12 kg, or a date."""


class Kind(Enum):
    ID = auto()
    """By the format, by its name, or because it counts the rows."""
    NAME = auto()
    """Text that differs in every row, which is an id too."""
    REPEATED_ID = auto()
    """Named as an id, but shared between rows."""
    SERIAL = auto()
    """Whole numbers that nearly all differ: ids or a measurement."""
    CODE = auto()
    """Whole numbers of few values: classes or a measurement."""
    CATEGORY = auto()
    """Other text."""
    MEASUREMENT = auto()
    """Any other numbers, even if some are not written properly."""


def kind_of(table: Table, j: int) -> Kind:
    """Judging by its name and its first rows."""
    if j in table.ids:
        return Kind.ID
    if j in (table.features or ()) or pa.types.is_nested(table.columns[j].type):
        return Kind.MEASUREMENT
    if is_marked(first := table.first(j)) or (is_number(first) and whole_number(first) is None):
        return Kind.MEASUREMENT
    name, top = table.names[j], table.columns[j][:SAMPLE_ROWS]
    numbers = 0 if is_text(top) and is_word(first) else as_floats(top, decimal_comma=False)
    if not isinstance(numbers, int) and (numbers > np.floor(numbers)).any():  # even an ID may be an inner diameter
        return Kind.MEASUREMENT
    distinct = len(top.unique())
    differ = distinct > 0.9 * len(top)
    if is_id_name(name) or is_unnamed(name):
        return Kind.ID if differ or is_unnamed(name) or name.lower() == "id" else Kind.REPEATED_ID
    if isinstance(numbers, int):
        return _kind_of_text(table, j)
    if not differ:
        return Kind.CODE if 2 <= distinct <= min(100, len(top) / 3) else Kind.MEASUREMENT
    if table.n >= 5 and is_counter_name(name) and are_distinct(id_keys(table.columns[j])):
        return Kind.ID
    leads = j == 0 and table.untyped and not table.headings and table.n >= 5 and len(table.columns) > 1
    return Kind.ID if leads and are_row_numbers(id_keys(table.columns[j])) else Kind.SERIAL


def _kind_of_text(table: Table, j: int) -> Kind:
    sample = [cell for cell in table.sample(j, SAMPLE_ROWS) if cell.lower() not in MISSING]
    if 2 * sum(is_word(cell) and not _MALFORMED_NUMBER.fullmatch(cell[:40]) for cell in sample) <= len(sample):
        return Kind.MEASUREMENT
    unique = len(set(sample)) == len(sample) > 2 and len(table.columns[j].unique()) == table.n
    return Kind.NAME if unique else Kind.CATEGORY


def main_id(table: Table, kinds: dict[int, Kind]) -> int | None:
    """Of several ids, one that a person called id comes before the index that pandas or R added, and before names."""
    names = table.names
    return min(
        kinds, key=lambda j: (kinds[j] is Kind.NAME, names[j].lower() != "id", bool(is_unnamed(names[j]))), default=None
    )


def id_keys(cells: Any) -> Ints:
    """An int64 for each id: a whole number is itself, and any other id a negative hash of its text."""
    with contextlib.suppress(pa.ArrowInvalid, pa.ArrowNotImplementedError):
        cells[:8].cast(pa.int64())  # Arrow is slow to fail on many cells
        if not cells.null_count:
            return as_numpy(cells.cast(pa.int64()))
    return np.array([_key(clean(str(cell))) for cell in cells.to_pylist()], dtype=np.int64)


def _key(text: str) -> int:
    number = whole_number(text)
    return number if number is not None and abs(number) < 2**63 else -1 - (xxhash.xxh3_64_intdigest(text.encode()) >> 1)


def are_row_numbers(keys: Ints) -> bool:
    """In order, from 0 or from 1."""
    return keys[0] in (0, 1) and bool((np.diff(keys) == 1).all())


def are_distinct(keys: Ints) -> bool:
    return bool(np.diff(np.sort(keys)).all())


def as_floats(cells: Any, decimal_comma: bool) -> Floats | int:
    """With NaN where a value is missing; or else the first row that holds no number."""
    if not is_text(cells):
        if not any(is_type(cells.type) for is_type in _NUMERIC_TYPES):
            return 0
    elif decimal_comma:  # a point may then part thousands, so it must not pass for a decimal one
        cells = pc.replace_substring(pc.replace_substring(cells, ".", "·"), ",", ".")
    with contextlib.suppress(pa.ArrowInvalid):
        return _floats(cells)
    cells = pc.utf8_lower(pc.utf8_trim_whitespace(cells))
    cells = pc.if_else(pc.is_in(cells, pa.array(MISSING)), None, cells)
    with contextlib.suppress(pa.ArrowInvalid):
        return _floats(cells)
    return max(0, pc.index(pc.match_substring_regex(cells, f"^({NUMBER}|[+-]?inf(inity)?)$"), False).as_py())


def _floats(cells: Any) -> Floats:
    if len(cells) > SAMPLE_ROWS:
        _floats(cells[:8])  # Arrow is slow to fail on many cells
    cells = pc.call_function("cast", [cells], _TO_FLOAT)
    return as_numpy(cells.fill_null(np.nan) if cells.null_count else cells)
