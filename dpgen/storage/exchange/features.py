"""A column of cells as float64, with NaN where a value is missing."""

import contextlib
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dpgen.arrays import Floats
from dpgen.errors import SpecError
from dpgen.storage.exchange.cells import MISSING, NUMBER, is_number
from dpgen.storage.exchange.table import Rows, Table, as_numpy, is_text, listed, shown

_NUMERIC_TYPES = (pa.types.is_integer, pa.types.is_floating, pa.types.is_boolean, pa.types.is_decimal, pa.types.is_null)


class _NotNumeric(Exception):
    def __init__(self, row: int) -> None:
        self.row = row


def feature_columns(table: Table, rows: Rows, features: list[int], decimal_comma: bool) -> list[Floats]:
    """Refuses the columns that hold anything else, all by name."""
    columns, bad = [], {}
    for j in features:
        try:
            columns.append(_floats(rows.cells[j], decimal_comma))
        except _NotNumeric as error:
            bad[j] = error.row
    if not bad:
        return columns
    (j, row), *others = bad.items()
    cell = str(rows.cells[j][row].as_py())
    also = f", and there is text in {listed([table.names[j] for j, _ in others])} too" * bool(others)
    raise table.error(rows.places[row], j, f"{shown(cell)} is not a number{also}; {_advice(table, cell, row)}")


def _advice(table: Table, cell: str, row: int) -> str:
    if "," in cell and is_number(cell.replace(",", ".")):
        return "if that is a decimal comma, add decimal=comma, and else remove the thousands separators"
    if is_number(cell):
        return "with decimal=comma, a number may hold no point"
    if any(map(str.isdigit, cell)):
        return "write numbers as -1234.5, or choose the features with columns=[A,B]"
    header = ", or remove any title, units or second header" + ", or add header=true" * (not table.has_header)
    return "choose the features with columns=[A,B] and the classes with label=C" + header * (row < 3)


def _floats(cells: Any, decimal_comma: bool) -> Floats:
    if is_text(cells):
        cells = _parsed(cells, decimal_comma)
    elif not any(is_kind(cells.type) for is_kind in _NUMERIC_TYPES):
        raise _NotNumeric(0)
    if cells.type != pa.float64():
        cells = cells.cast(pa.float64(), safe=False)
    return as_numpy(cells.fill_null(np.nan) if cells.null_count else cells)


def _parsed(cells: Any, decimal_comma: bool) -> Any:
    if decimal_comma:  # a point may then part thousands, so it must not pass for a decimal one
        cells = pc.replace_substring(pc.replace_substring(cells, ".", "·"), ",", ".")
    with contextlib.suppress(pa.ArrowInvalid):
        return cells.cast(pa.float64())
    cells = pc.utf8_lower(pc.utf8_trim_whitespace(cells))
    cells = pc.if_else(pc.is_in(cells, pa.array(MISSING)), None, cells)
    with contextlib.suppress(pa.ArrowInvalid):
        return cells.cast(pa.float64())
    numeric = pc.match_substring_regex(cells, f"^({NUMBER}|[+-]?inf(inity)?)$")
    raise _NotNumeric(max(0, pc.index(numeric, False).as_py()))


def missing_error(table: Table, gaps: dict[int, tuple[int, int]]) -> SpecError:
    """``gaps`` has, for each column with any, their count and the place of the first."""
    parts = [
        f"{shown(table.names[j])} ({count:,}, first on {table.unit} {place})" for j, (count, place) in gaps.items()
    ]
    more = f" and {len(parts) - 8:,} more" * (len(parts) > 8)
    return SpecError(
        f"{table.path} has missing or infinite values in {', '.join(parts[:8])}{more}; "
        "missing=drop leaves those rows out, and columns=[A,B] keeps only the columns that it names"
    )
