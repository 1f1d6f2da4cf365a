"""What every file format is read into: named columns."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from dpgen.checks import one_of
from dpgen.errors import SpecError
from dpgen.exchange.cells import clean

MAX_COLUMNS = 100_000


@dataclass(frozen=True)
class ReadOptions:
    """What the user said of a file's layout; None leaves it to the file."""

    header: bool | None = None
    sep: str | None = None
    skip: int | None = None
    sheet: str | int | None = None


@dataclass(eq=False)
class Table:
    path: Path
    headings: Sequence[str] | None
    columns: list[Any]
    """A chunked Arrow array for each: of text, or of the type that the file declares."""
    places: Sequence[int] | NDArray[Any] | None = None
    """Where a person finds each row in the file, unless that is simply 1, 2, ..."""
    unit: str = "row"
    notes: list[str] = field(default_factory=list)
    untyped: bool = False
    """It is a text file or a spreadsheet."""
    first_row_in_doubt: bool = False
    """The first row was kept as data, but may be a header of numbers."""
    ids: Sequence[int] = ()
    """The columns of ids, where the format tells; and likewise the next two."""
    features: Sequence[int] | None = None
    classes: Sequence[int] = ()

    def __post_init__(self) -> None:
        if not self.columns or not len(self.columns[0]):
            raise SpecError(f"{self.path} has no rows of data")
        self.n = len(self.columns[0])
        self.names = _distinct(self.headings) if self.headings else [f"x{j}" for j in range(len(self.columns))]

    def index(self, name: object) -> int:
        """Of the column that a user names, in any letter case, or calls ``first`` or ``last``."""
        text = clean(str(name))
        alike = [known for known in self.names if known.casefold() == text.casefold()]
        if not alike and text in ("first", "last", "-1"):
            return 0 if text == "first" else len(self.names) - 1
        return self.names.index(alike[0] if len(alike) == 1 else one_of("column", text, self.names))

    def first(self, column: int) -> str:
        return str(self.columns[column][0].as_py()).strip()

    def sample(self, column: int, size: int = 1000) -> list[str]:
        return ["" if cell is None else clean(str(cell)) for cell in self.columns[column][:size].to_pylist()]

    def listed(self, columns: Sequence[int]) -> str:
        return listed([self.names[j] for j in columns])

    def place(self, row: int) -> str:
        return f"{self.unit} {row + 1 if self.places is None else self.places[row]}"

    def error(self, row: int, column: int, problem: str) -> SpecError:
        return SpecError(f"{self.path}, {self.place(row)}, column {shown(self.names[column])}: {problem}")


def check_width(path: Path, width: int) -> None:
    if width > MAX_COLUMNS:
        raise SpecError(f"{path} has {width:,} columns, and at most {MAX_COLUMNS:,} are read; is a point on each row?")


def shown(value: object) -> str:
    """A user's text for a message: quoted, short, and without control characters."""
    text = str(value)
    return repr(text if len(text) <= 40 else text[:37] + "...")


def listed(names: Sequence[object]) -> str:
    return ", ".join(map(shown, names[:8])) + (f" and {len(names) - 8:,} more" if len(names) > 8 else "")


def as_numpy(numbers: Any) -> NDArray[Any]:
    """Of a column without nulls. Arrow's own to_numpy imports pandas, which takes longer than reading most files."""
    parts = [np.from_dlpack(chunk) for chunk in numbers.chunks]
    return parts[0] if len(parts) == 1 else np.concatenate(parts)


def is_text(cells: Any) -> bool:
    return pa.types.is_string(cells.type) or pa.types.is_large_string(cells.type)


def _distinct(headings: Sequence[str]) -> list[str]:
    """Empty and repeated names are filled in as pandas does."""
    seen: dict[str, None] = {}
    repeats: Counter[str] = Counter()
    for j, heading in enumerate(headings):
        free = name = clean(heading) or f"Unnamed: {j}"
        while free in seen:
            repeats[name] += 1
            free = f"{name}.{repeats[name]}"
        seen[free] = None
    return list(seen)
