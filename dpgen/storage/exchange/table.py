"""What every file format is read into: named columns, in batches of rows."""

import itertools
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from dpgen.arrays import Ints
from dpgen.checks import one_of
from dpgen.errors import SpecError

BATCH_CELLS = 2**20
MOST_COLUMNS = 100_000


class Rows(NamedTuple):
    cells: list[Any]
    """An Arrow array for each column: of text, or of the type that the file declares."""
    places: Ints
    """Where a person finds each row in the file, counting from 1."""


class Table:
    """A file that is being read. It can be iterated once."""

    label: str | None = None
    """The column that holds the classes by the custom of the format."""
    untyped = False
    """It is a text file or a spreadsheet."""
    first_row_in_doubt = False
    """It is 0, 1, ...: data, or the header that pandas gives to columns without names."""
    row_names = False
    """It has no header, and quotes its first column but not its numbers, as R does."""

    def __init__(self, path: Path, names: Sequence[str] | None, batches: Iterator[Rows], unit: str = "row") -> None:
        self.path, self.unit, self.has_header = path, unit, names is not None
        self.rest: Iterator[Rows] = (rows for rows in batches if len(rows.places))
        if (head := next(self.rest, None)) is None or not head.cells:
            raise SpecError(f"{path} has no rows of data")
        self.head = head
        self.expect: Callable[[Sequence[int], Any], None] = lambda columns, kind: None
        """Tells the likely Arrow type of some columns, which spares a text file's later rows their form as text."""
        self.names = _distinct(names) if names is not None else [f"x{j}" for j in range(len(head.cells))]

    def __iter__(self) -> Iterator[Rows]:
        return itertools.chain([self.head], self.rest)

    def expect_integers(self, column: int) -> None:
        """If the first rows hold nothing else."""
        if as_integers(self.head.cells[column]) is not None:
            self.expect([column], pa.int64())

    def index(self, name: str) -> int:
        """Of the column that a user names, in any letter case; ``last`` is the last."""
        name = clean(name)
        alike = [known for known in self.names if known.casefold() == name.casefold()]
        if not alike and name in ("last", "-1"):
            return len(self.names) - 1
        return self.names.index(alike[0] if len(alike) == 1 else one_of("column", name, self.names))

    def error(self, place: int, column: int, problem: str) -> SpecError:
        return SpecError(f"{self.path}, {self.unit} {place}, column {shown(self.names[column])}: {problem}")


def check_width(path: Path, width: int) -> None:
    if width > MOST_COLUMNS:
        raise SpecError(f"{path} has {width:,} columns, and at most {MOST_COLUMNS:,} are read; is a point on each row?")


def clean(name: str) -> str:
    """One spelling for names that look the same."""
    return unicodedata.normalize("NFC", name).strip().strip("\0")


def shown(value: object) -> str:
    """A user's text for a message: quoted, short, and without control characters."""
    text = str(value)
    return repr(text if len(text) <= 40 else text[:37] + "...")


def listed(names: Sequence[str]) -> str:
    return ", ".join(map(shown, names[:8])) + (f" and {len(names) - 8:,} more" if len(names) > 8 else "")


def as_numpy(numbers: Any) -> NDArray[Any]:
    """Of an array without nulls. Arrow's own to_numpy imports pandas, which takes longer than reading most files."""
    return np.from_dlpack(numbers)


def is_text(cells: Any) -> bool:
    return pa.types.is_string(cells.type) or pa.types.is_large_string(cells.type)


def as_integers(cells: Any) -> Ints | None:
    """None unless every cell is an integer."""
    try:
        cells[:8].cast(pa.int64())  # Arrow is slow to fail on many cells
        return None if cells.null_count else as_numpy(cells.cast(pa.int64()))
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
        return None


def is_unnamed(name: str) -> bool:
    """As the row names of R and the index of pandas are."""
    return bool(re.fullmatch(r"Unnamed: \d+(\.\d+)?|__index_level_\d+__|\.\.\.1", name))


def _distinct(names: Sequence[str]) -> list[str]:
    """Empty and repeated names are filled in as pandas does."""
    filled = [clean(name) or f"Unnamed: {j}" for j, name in enumerate(names)]
    seen: dict[str, None] = {}
    repeats: Counter[str] = Counter()
    for name in filled:
        free = name
        while free in seen:
            repeats[name] += 1
            free = f"{name}.{repeats[name]}"
        seen[free] = None
    return list(seen)
