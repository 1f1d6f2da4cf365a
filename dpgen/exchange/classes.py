"""The classes in one column of labels."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from dpgen.arrays import Ints
from dpgen.errors import SpecError
from dpgen.exchange.cells import MISSING, SPREADSHEET_ERROR, clean, is_number, is_word, whole_number
from dpgen.exchange.columns import NONE
from dpgen.exchange.spreadsheet import unescape_formula
from dpgen.exchange.table import Table, as_numpy, listed, shown

Label = int | str
Noise = Label | Sequence[Label] | None
"""What noise= takes: the labels that mean noise, none, or NEGATIVE."""
NEGATIVE = "negative"
"""Negative numbers and the word noise, as when noise= is unset, but with no doubt about -1 and 1."""


@dataclass(frozen=True, eq=False)
class Classes:
    name: str
    values: list[Label | None]
    """The distinct cells as labels; None is a missing one."""
    rows: Ints
    """For each row, its place in ``values``."""
    noise: list[Label]
    notes: list[str]
    slips: list[str]
    """Labels that look mistyped, or like some program's word for noise."""

    def missing(self) -> Ints:
        """The rows that have no label."""
        absent = [i for i, value in enumerate(self.values) if value is None]
        return np.flatnonzero(np.isin(self.rows, absent)) if absent else self.rows[:0]


def read_classes(table: Table, j: int, noise: Noise, advice: str) -> Classes:
    """``advice`` is for a user whose column turns out not to hold labels."""
    values, rows = distinct_labels(table, j)

    def about(value: Label, remark: str) -> SpecError:
        return table.error(int(np.argmax(rows == values.index(value))), j, f"{shown(value)} {remark}")

    labels = [value for value in dict.fromkeys(values) if value is not None]
    for label in labels:
        if isinstance(label, str) and _is_no_label(_bare(label)):
            raise about(label, f"is not a label, which is a whole number or a name; {advice}")
    meant, notes = _noise(table, j, labels, noise)
    classes = [label for label in labels if label not in meant]
    words = [label for label in classes if isinstance(label, str) and is_word(label)]
    slips, seen = [], {"noise": "noise"}
    if len(words) == 1 and len(classes) > 2:
        slips.append(str(about(words[0], "stands among labels that are numbers; if it means noise, name it in noise=")))
    for word in (word for word in words if len(word) > 2):
        if (other := seen.setdefault(_bare(word).casefold().rstrip("."), word)) != word and not slips:
            slips.append(str(about(word, f"is spelt almost like {shown(other)}; if they are one, spell it one way")))
    return Classes(table.names[j], values, rows, meant, notes, slips)


def distinct_labels(table: Table, j: int) -> tuple[list[Label | None], Ints]:
    """The column's distinct cells as labels, and which of them each row has."""
    if pa.types.is_nested(table.columns[j].type):
        raise table.error(0, j, "it holds lists, not labels")
    encoded = table.columns[j].dictionary_encode(null_encoding="encode")
    cells = ["" if cell is None else clean(str(cell)) for cell in encoded.chunks[-1].dictionary.to_pylist()]
    rows = as_numpy(pa.chunked_array([chunk.indices for chunk in encoded.chunks]))
    return [_label(unescape_formula(cell) if table.untyped else cell) for cell in cells], rows


def _bare(text: str) -> str:
    return unicodedata.normalize("NFKC", text).replace("−", "-").strip('"')


def _label(text: str) -> Label | None:
    bare = _bare(text)
    number = whole_number(bare)
    return None if bare.lower() in MISSING else text if number is None else number


def _is_no_label(text: str) -> bool:
    return bool(is_number(text) or re.fullmatch(f"(?i:[+-]?inf(inity)?)|{SPREADSHEET_ERROR}", text))


def _noise(table: Table, j: int, labels: list[Label], told: Noise) -> tuple[list[Label], list[str]]:
    """The labels that mean noise, and what was assumed in finding them."""
    if told not in (None, NEGATIVE):
        named = [] if told == NONE else [told] if np.isscalar(told) else list(told)  # type: ignore[arg-type]
        wanted = {str(_label(clean(str(name)))).casefold() for name in named}
        meant = [label for label in labels if str(label).casefold() in wanted]
        return meant, [f"no row has the label {listed(named)} that noise= names"] if named and not meant else []
    if told is None and {*labels} == {-1, 1}:
        raise SpecError(
            f"{table.path} has only -1 and 1 in the column {shown(table.names[j])}; add noise=none if these are "
            "two classes, or noise=-1 if -1 marks noise"
        )
    meant = [label for label in labels if (label < 0 if isinstance(label, int) else _bare(label).lower() == "noise")]
    # clustbench counts clusters from 1 and calls noise 0. A resultK file that stops at K - 1 counts from 0.
    found = re.search(r"\.(labels|result)(\d+)(\.gz)?$", table.path.name)
    if found and 0 in labels and (found[1] == "labels" or {*labels} - {*meant} != {*range(int(found[2]))}):
        return [*meant, 0], [f"the label 0 is noise in a clustbench file such as {table.path.name}"]
    return meant, []
