"""The classes in one column of labels."""

import re
import unicodedata
from typing import Any

import numpy as np
import pyarrow as pa

from dpgen.arrays import Ints
from dpgen.labels import NOISE
from dpgen.storage.exchange.cells import (
    MISSING,
    SPREADSHEET_ERROR,
    from_spreadsheet_text,
    is_number,
    is_word,
    whole_number,
)
from dpgen.storage.exchange.table import Rows, Table, as_numpy, clean, shown

ABSENT = -2
"""The code of a row whose label is missing."""


class Classes:
    """Numbers the classes 0, 1, ... as they first appear. Negative numbers and the word noise are NOISE."""

    def __init__(self, table: Table, column: int, advice: str) -> None:
        """``advice`` is for a user whose column turns out not to hold labels."""
        self._table, self._column, self._advice = table, column, advice
        table.expect_integers(column)
        self._code_of_cell: dict[Any, int] = {}
        self._first_places: list[int] = []
        self.codes: dict[int | str, int] = {}
        """Of each class: a whole number, or a name."""
        self.noise_names: dict[str, None] = {}
        """The labels that were taken for noise."""

    def encode(self, rows: Rows) -> Ints:
        cells = rows.cells[self._column]
        if pa.types.is_nested(cells.type):
            raise self._table.error(rows.places[0], self._column, f"it holds lists, not labels; {self._advice}")
        encoded = cells.dictionary_encode(null_encoding="encode")
        index, distinct = as_numpy(encoded.indices), encoded.dictionary.to_pylist()
        if new := [i for i, cell in enumerate(distinct) if cell not in self._code_of_cell]:
            # Arrow too numbers values as they first appear, so the running maximum reaches each at its first row.
            places = rows.places[np.maximum.accumulate(index).searchsorted(np.array(new, index.dtype))]
            for i, place in zip(new, places.tolist(), strict=True):
                self._code_of_cell[distinct[i]] = self._code(distinct[i], place)
        return np.array([self._code_of_cell[cell] for cell in distinct], dtype=np.int32).take(index)

    def _code(self, cell: Any, place: int) -> int:
        text = "" if cell is None else clean(str(cell))
        if self._table.untyped:
            text = from_spreadsheet_text(text)
        bare = unicodedata.normalize("NFKC", text).replace("−", "-").strip('"')
        if bare.lower() in MISSING:
            return ABSENT
        number = whole_number(bare)
        if number is None and (is_number(bare) or re.fullmatch(f"(?i:[+-]?inf(inity)?)|{SPREADSHEET_ERROR}", bare)):
            problem = f"{shown(text)} is not a label, which is a whole number or a name; {self._advice}"
            raise self._table.error(place, self._column, problem)
        if bare.lower() == "noise" or (number is not None and number < 0):
            self.noise_names[text if number is None else str(number)] = None
            return NOISE
        code = self.codes.setdefault(text if number is None else number, len(self.codes))
        if code == len(self._first_places):
            self._first_places.append(place)
        return code

    def doubts(self) -> list[str]:
        """Describes labels that look like slips, or like some program's word for noise."""
        names = [name for name in self.codes if isinstance(name, str) and is_word(name)]
        if len(names) == 1 and len(self.codes) > 2:
            return [self._about(names[0], "stands among labels that are numbers; for noise, write -1 or noise")]
        seen = {"noise": "noise"}
        for name in (name for name in names if len(name) > 2):
            other = seen.setdefault(unicodedata.normalize("NFKC", name).casefold().rstrip("."), name)
            if other != name:
                return [
                    self._about(name, f"is spelt almost like {shown(other)}; if they are one label, spell it one way")
                ]
        return []

    def _about(self, name: str, remark: str) -> str:
        return str(self._table.error(self._first_places[self.codes[name]], self._column, f"{shown(name)} {remark}"))
