"""Reading a file of labels, and aligning it with the rows of a dataset."""

import re
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

import numpy as np
import pyarrow.compute as pc

from dpgen.arrays import Ints
from dpgen.errors import SpecError
from dpgen.generation.dataset import Dataset
from dpgen.labels import NOISE, encode_labels
from dpgen.machine import memory_shortfall
from dpgen.storage.exchange.classes import ABSENT, Classes
from dpgen.storage.exchange.formats import open_table
from dpgen.storage.exchange.ids import (
    RowFinder,
    are_row_numbers,
    id_keys,
    id_rank,
    is_counter_name,
    is_id_name,
)
from dpgen.storage.exchange.table import BATCH_CELLS, Rows, Table, is_unnamed, shown

UNFILLED = -3


@dataclass(frozen=True, eq=False)
class LabelColumn:
    name: str
    codes: Ints
    """For each row of the dataset: its class's code, NOISE or ABSENT."""
    classes: Classes
    zero_is_noise: bool
    notes: list[str]
    """What was assumed in reading it."""


def read_label_file(path: Path, n: int, column: str | None = None) -> dict[str, Ints]:
    """Each column of labels in the file, or just ``column``, as int32 in the order of the rows; -1 is noise."""
    return {found.name: predictions(found) for found in read_label_columns(path, n, column)}


def read_labels(file: str | PathLike[str], data: Dataset, column: str | None = None) -> dict[str, Ints]:
    """Another program's labels for ``data``: by column, in the order of its rows, with -1 for noise."""
    columns = read_label_columns(Path(file).expanduser(), data.n, column, data.ids)
    return {found.name: predictions(found) for found in columns}


def predictions(column: LabelColumn) -> Ints:
    """The labels as they are scored; numbers keep their values. This uses up ``column.codes``, to spare a copy."""
    if doubts := column.classes.doubts():
        raise SpecError(doubts[0])
    classes = list(column.classes.codes)
    numbers = all(isinstance(name, int) and name < 2**63 for name in classes)
    values = encode_labels([*(classes if numbers else range(len(classes))), NOISE], column.name)
    if column.zero_is_noise:
        values[column.classes.codes[0]] = NOISE
    for start in range(0, len(column.codes), BATCH_CELLS):
        part = column.codes[start : start + BATCH_CELLS]
        part[:] = values.take(part)
    return column.codes


def read_label_columns(
    path: Path, n: int, column: str | None = None, ids: Ints | None = None, allow_missing: bool = False
) -> list[LabelColumn]:
    """``ids`` are those of the dataset's rows, if it came with its own."""
    reading = _Reading(open_table(path), n, column, ids, allow_missing)
    if reading.table.first_row_in_doubt and reading.count == n + 1:
        del reading  # and its labels, before they are read again
        reading = _Reading(open_table(path, header=True), n, column, ids, allow_missing)
        reading.notes.append(f"the first line of {path.name} was taken for the header that pandas writes")
    return reading.columns()


class _Reading:
    """One pass over the file, which puts each label in its row's slot."""

    def __init__(self, table: Table, n: int, column: str | None, ids: Ints | None, allow_missing: bool) -> None:
        self.table, self.n, self.count = table, n, 0
        self.notes: list[str] = []
        self._id_column, chosen = _choose_columns(table, column)
        if len(table.head.places) == 1 and len(table.names) == n > 2:
            raise SpecError(f"{table.path} has its {n:,} labels in one row; write one on each line")
        if shortfall := memory_shortfall(4 * n * len(chosen)):
            raise SpecError(f"reading {len(chosen):,} columns of {table.path} {shortfall}; choose one with column=")
        self._finder = self._row_finder(ids)
        if self._id_column is not None:
            table.expect_integers(self._id_column)
        advice = (
            "check the file"
            if len(chosen) == 1
            else "name the one column that holds them (column= for score, label= for import)"
        )
        self._classes = {j: Classes(table, j, advice) for j in chosen}
        self._slots = {j: np.full(n + 1, UNFILLED, dtype=np.int32) for j in chosen}
        for rows in table:
            first, self.count = self.count, self.count + len(rows.places)
            codes = {j: classes.encode(rows) for j, classes in self._classes.items()}
            for j in () if allow_missing else chosen:
                if (absent := codes[j] == ABSENT).any():
                    raise table.error(rows.places[absent.argmax()], j, "the label is empty or missing; noise is -1")
            if self.count <= n + 1:
                slots = slice(first, self.count) if self._id_column is None else self._find(rows, self._id_column)
                for j in chosen:
                    self._slots[j][slots] = codes[j]

    def _row_finder(self, ids: Ints | None) -> RowFinder:
        """The data's own ids where the file uses them, and else row numbers."""
        j = self._id_column
        self._id_kinds = "ids are row numbers, from 0 or from 1" + ", or those of the imported file" * (ids is not None)
        if j is None or ids is None:
            return RowFinder(self.n, None)
        own, numbers = RowFinder(self.n, ids), RowFinder(self.n, None)
        keys, name = id_keys(self.table.head.cells[j]), self.table.names[j]
        by_own, by_number = ((finder.slots(keys) >= 0).sum() for finder in (own, numbers))
        counting = (is_unnamed(name) or is_counter_name(name)) and are_row_numbers(keys)
        if by_own < by_number or (by_own == by_number and counting):
            self.notes.append(f"{shown(name)} was read as row numbers, not as the ids of the imported file")
            return numbers
        self.notes.append(f"{shown(name)} was matched with the ids of the imported file")
        return own

    def _find(self, rows: Rows, j: int) -> Ints:
        slots = self._finder.slots(id_keys(rows.cells[j]))
        repeated = next(iter(self._slots.values()))[slots] != UNFILLED
        if not np.diff(np.sort(slots)).all():
            repeated[np.setdiff1d(np.arange(len(slots)), np.unique(slots, return_index=True)[1])] = True
        for bad, problem in (
            (slots < 0, f"names none of the dataset's {self.n:,} rows; {self._id_kinds}"),
            (repeated, "is repeated"),
        ):
            if bad.any():
                row = int(bad.argmax())
                raise self.table.error(rows.places[row], j, f"the id {shown(rows.cells[j][row].as_py())} {problem}")
        return slots

    def columns(self) -> list[LabelColumn]:
        table, n = self.table, self.n
        if self.count != n:
            header = f" below its header {shown(table.names[-1])}" if table.has_header and table.untyped else ""
            raise SpecError(f"{table.path} has {self.count:,} labels{header}, and the dataset has {n:,} rows")
        filled = next(iter(self._slots.values()))
        start = int(filled[0] == UNFILLED)
        if not start and filled[n] != UNFILLED:
            raise SpecError(f"{table.path} has both the ids 0 and {n}, and lacks the id {filled.argmin()}")
        return [self._column(j, slots[start : start + n]) for j, slots in self._slots.items()]

    def _column(self, j: int, codes: Ints) -> LabelColumn:
        classes, table = self._classes[j], self.table
        unshared = len(classes.codes) == self.n > 20
        if unshared and all(isinstance(name, str) for name in classes.codes):
            problem = "no two rows have the same text, so these are not labels; ids go in a CSV column called id"
            raise table.error(table.head.places[0], j, problem)
        zero = _zero_is_noise(table.path, classes)
        name = table.names[j] if table.has_header or len(self._slots) > 1 else "label"
        zero_note = [f"the label 0 is noise in a clustbench file such as {table.path.name}"] * zero
        id_note = [f"no two rows of {table.path.name} share a label; are these ids?"] * unshared
        return LabelColumn(name, codes, classes, zero, self.notes + zero_note + id_note)


def _choose_columns(table: Table, column: str | None) -> tuple[int | None, list[int]]:
    """The column of ids, if there is one, and the columns of labels."""
    named = None if column is None else table.index(column)
    every = range(len(table.names))
    ids = [j for j in every if j != named and _holds_ids(table, j)]
    chosen = [j for j in every if j not in ids] if named is None else [named]
    if not chosen:
        raise SpecError(f"{table.path} seems to hold ids alone; name the labels with column=")
    return min(ids, key=lambda j: id_rank(table.names[j]), default=None), chosen


def _holds_ids(table: Table, j: int) -> bool:
    name, cells = table.names[j], table.head.cells[j]
    alone = len(table.names) == 1
    if not alone and (name.lower() == "id" or is_unnamed(name)):
        return True
    if re.match(r"(?i)clust|class|label|pred", name):
        return False
    nameless = j == 0 and not alone and name in ("x0", "0", "V1")
    if not (is_id_name(name) or is_counter_name(name) or nameless):
        return False
    fractions = nameless and (id_keys(cells[:100]) < 0).any()
    return not fractions and pc.count_distinct(cells).as_py() > 0.9 * len(cells)


def _zero_is_noise(path: Path, classes: Classes) -> bool:
    """clustbench counts clusters from 1 and calls noise 0. A resultK file that stops at K - 1 counts from 0."""
    found = re.search(r"\.(labels|result)(\d+)(\.gz)?$", path.name)
    if not found or 0 not in classes.codes:
        return False
    return found[1] == "labels" or set(classes.codes) != set(range(int(found[2])))
