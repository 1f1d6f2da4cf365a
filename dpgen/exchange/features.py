"""The matrix of features, from a table's columns."""

import numpy as np

from dpgen.arrays import Floats
from dpgen.errors import SpecError
from dpgen.exchange.cells import is_number
from dpgen.exchange.classes import distinct_labels
from dpgen.exchange.columns import as_floats
from dpgen.exchange.roles import Roles
from dpgen.exchange.table import Table, shown
from dpgen.machine import require_memory, thread_count, threaded

MAX_CATEGORIES = 1000


def read_features(table: Table, roles: Roles, decimal_comma: bool) -> dict[int, dict[str, Floats]]:
    """For each feature its named columns: one, or one for each category. NaN is a missing value."""
    numeric = [j for j in roles.features if j not in roles.categories]
    require_memory(table.n, 2 * len(numeric), "import fewer rows or columns")
    threads = thread_count() if table.n > 10_000 else 1
    parsed = threaded(lambda j: as_floats(table.columns[j], decimal_comma), numeric, threads)
    features, bad = {j: _one_hot(table, j) for j in roles.categories}, {}
    for j, values in zip(numeric, parsed, strict=True):
        if isinstance(values, int):
            bad[j] = values
        else:
            features[j] = {table.names[j]: values}
    if bad:
        (j, row), others = next(iter(bad.items())), list(bad)[1:]
        cell = str(table.columns[j][row].as_py()).strip()
        also = f", and there is text in {table.listed(others)} too" if others else ""
        raise table.error(row, j, f"{shown(cell)} is not a number{also}; {_advice(table, j, cell, row)}")
    return {j: features[j] for j in roles.features}


def _one_hot(table: Table, j: int) -> dict[str, Floats]:
    values, rows = distinct_labels(table, j)
    categories = sorted({str(value) for value in values if value is not None})
    if len(categories) > MAX_CATEGORIES:
        raise table.error(0, j, f"it has {len(categories):,} values, and categories=onehot takes {MAX_CATEGORIES:,}")
    require_memory(table.n, 2 * len(categories), f"leave {shown(table.names[j])} out with columns=[A,B]")
    return {
        f"{table.names[j]}={name}": np.array([np.nan if v is None else str(v) == name for v in values], float)[rows]
        for name in categories
    }


def _advice(table: Table, j: int, cell: str, row: int) -> str:
    if "," in cell and is_number(cell.replace(",", ".")):
        return "if that is a decimal comma, add decimal=comma, and else remove the thousands separators"
    if is_number(cell):
        return "with decimal=comma, a number may hold no point"
    if len(table.names) == 1 and table.untyped:
        return "if the table has several columns, name its separator with sep= or its sheet with sheet="
    if any(map(is_number, table.sample(j))):
        top = "; skip= and header= say where the table starts, and a row of units must go" if row < 3 else ""
        return f"write numbers as -1234.5 and missing values as NA, or choose the features with columns=[A,B]{top}"
    return (
        "add label= if it holds the classes, id= if it names the rows, categories=onehot to keep a column of "
        "categories, or columns=[A,B] to choose the features, whose numbers are written as -1234.5"
    )


def missing_error(table: Table, gaps: dict[int, np.ndarray]) -> SpecError:
    """``gaps`` has the rows that lack a value, for each column with any."""
    parts = [f"{shown(table.names[j])} ({len(rows):,}, first on {table.place(rows[0])})" for j, rows in gaps.items()]
    more = f" and {len(parts) - 8:,} more" if len(parts) > 8 else ""
    return SpecError(
        f"{table.path} has missing or infinite values in {', '.join(parts[:8])}{more}; "
        "missing=drop leaves those rows out, and columns=[A,B] keeps only the columns that it names"
    )
