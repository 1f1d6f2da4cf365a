"""Reading a file of labels, and aligning it with the rows of a dataset."""

import re
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path

import numpy as np

from dpgen.arrays import Ints
from dpgen.errors import SpecError
from dpgen.exchange.cells import is_counter_name, is_unnamed
from dpgen.exchange.classes import Classes, Noise, read_classes
from dpgen.exchange.columns import NONE, Kind, are_row_numbers, id_keys, kind_of, main_id
from dpgen.exchange.formats import read_options, read_table
from dpgen.exchange.table import ReadOptions, Table, shown
from dpgen.generation.dataset import Dataset
from dpgen.labels import NOISE


@dataclass(frozen=True)
class LabelOptions:
    column: str | None = None
    id: str | None = None
    noise: Noise = None
    layout: ReadOptions = ReadOptions()  # noqa: RUF009
    allow_missing: bool = False


def read_labels(
    file: str | PathLike[str],
    data: Dataset,
    column: str | None = None,
    *,
    id: str | None = None,
    noise: Noise = None,
    header: bool | None = None,
    sep: str | None = None,
    skip: int | None = None,
    sheet: str | int | None = None,
) -> dict[str, Ints]:
    """Another program's labels for ``data``: by column, in the order of its rows, with -1 for noise.

    The keywords are those of the command ``score``.
    """
    options = LabelOptions(column, id, noise, read_options(header, sep, skip, sheet))
    columns = read_label_columns(Path(file).expanduser(), data.n, data.ids, options)
    return {found.name: predictions(found) for found in columns}


def predictions(classes: Classes) -> Ints:
    """The labels as they are scored. Numbers keep their values where they can."""
    if classes.slips:
        raise SpecError(classes.slips[0])
    kept = [value for value in dict.fromkeys(classes.values) if value not in classes.noise]
    numbers = all(isinstance(value, int) and 0 <= value < 2**31 - 2 for value in kept)
    codes = dict(zip(kept, kept if numbers else range(len(kept)), strict=True))
    return np.array([codes.get(value, NOISE) for value in classes.values], dtype=np.int32).take(classes.rows)


def read_label_columns(path: Path, n: int, ids: Ints | None, options: LabelOptions) -> list[Classes]:
    """Each column of labels, in the order of a dataset's ``n`` rows. ``ids`` are theirs, if they have their own."""
    table = read_table(path, options.layout)
    if table.first_row_in_doubt and table.n == n + 1:
        table = read_table(path, replace(options.layout, header=True))
        table.notes.append(f"the first line of {path.name} was taken for the header that pandas writes")
    if table.n == 1 and len(table.names) == n > 2:
        raise SpecError(f"{path} has its {n:,} labels in one row; write one on each line")
    id_column, chosen = _choose_columns(table, options)
    advice = "check the file" if len(chosen) == 1 else "name their column (column= for score, label= for import)"
    columns = [read_classes(table, j, options.noise, advice) for j in chosen]
    for j, classes in zip(chosen, columns, strict=True):
        if len(missing := classes.missing()) and not options.allow_missing:
            title = ", and skip= passes over a title" if missing[0] < 3 and len(table.names) == 1 else ""
            raise table.error(missing[0], j, f"the label is empty or missing; noise is -1{title}")
        if len(classes.values) == n > 20:
            if all(isinstance(value, str) for value in classes.values):
                raise table.error(0, j, "no two rows have the same text, so these are not labels; see id= and sep=")
            classes.notes.append(f"no two rows of {path.name} share a label; are these ids?")
    if table.n != n:
        header = f" below its header {shown(table.names[-1])}" if table.headings and table.untyped else ""
        advice = "; header= and skip= say where the labels start" if table.untyped and -2 < table.n - n < 10 else ""
        raise SpecError(f"{path} has {table.n:,} labels{header}, and the dataset has {n:,} rows{advice}")
    order = slice(None) if id_column is None else _order(table, id_column, ids)
    unnamed = not table.headings and len(columns) == 1
    return [
        replace(c, name="label" if unnamed else c.name, rows=c.rows[order], notes=table.notes + c.notes)
        for c in columns
    ]


def _choose_columns(table: Table, options: LabelOptions) -> tuple[int | None, list[int]]:
    """The column of ids, if there is one, and the columns of labels."""
    named = [] if options.column is None else [table.index(options.column)]
    given = [] if options.id in (None, NONE) else [table.index(options.id)]
    free = [j for j in range(len(table.names)) if j not in named + given]
    free = [j for j in free if j not in (table.features or ())] or ([] if named else free)
    kinds = {j: kind_of(table, j) for j in free if not re.match(r"(?i)clust|class|label|pred", table.names[j])}
    ids = {j: kind for j, kind in kinds.items() if _holds_ids(table, j, kind)}
    chosen = named or [j for j in free if j not in ids]
    if not chosen:
        raise SpecError(f"{table.path} seems to hold ids alone; name the labels with column=")
    return given[0] if given else None if options.id == NONE else main_id(table, ids), chosen


def _holds_ids(table: Table, j: int, kind: Kind) -> bool:
    """A label file has no measurements, so what may be ids in a data file are ids here."""
    if len(table.names) == 1:
        return kind is Kind.ID
    name, plain = table.names[j], table.n >= 10 or table.names[j] in ("x0", "0", "V1")
    likely = j == 0 and plain if kind is Kind.SERIAL else j == 0 or table.n > 20
    return kind is Kind.ID or (kind in (Kind.NAME, Kind.SERIAL) and (likely or bool(is_counter_name(name))))


def _order(table: Table, j: int, known: Ints | None) -> Ints:
    """For each row of the dataset, its row in the file: by the dataset's own ids where the file uses them."""
    keys, name, n = id_keys(table.columns[j]), table.names[j], table.n
    start = int(not (keys == 0).any())
    slots = np.where((keys >= start) & (keys < n + start), keys - start, -1)
    if known is not None:
        by_key = np.argsort(known)
        found = by_key[np.minimum(np.searchsorted(known, keys, sorter=by_key), n - 1)]
        own = np.where(known[found] == keys, found, -1)
        counting = bool(is_unnamed(name) or is_counter_name(name)) and are_row_numbers(keys)
        if (own >= 0).sum() >= (slots >= 0).sum() + counting:
            slots = own
            table.notes.append(f"{shown(name)} was matched with the ids of the imported file")
        else:
            table.notes.append(f"{shown(name)} was read as row numbers, not as the ids of the imported file")
    order = np.full(n + 1, -1)
    order[slots] = np.arange(n)
    if (order[:n] >= 0).all():
        return order[:n]
    if (slots < 0).any():
        row, own_ids = int(slots.argmin()), "" if known is None else ", or those of the imported file"
        if known is None and keys[row] == n:
            raise SpecError(f"{table.path} has both the ids 0 and {n}, and lacks the id {order.argmin()}")
        problem = f"names none of the dataset's {n:,} rows; ids are row numbers, from 0 or from 1{own_ids}"
        problem += ". id=none takes the rows in the file's order"
    else:
        row, problem = np.setdiff1d(np.arange(n), np.unique(slots, return_index=True)[1])[0], "is repeated"
    raise table.error(row, j, f"the id {shown(table.columns[j][row].as_py())} {problem}")
