"""Text tables: CSV, TSV, columns parted by spaces, and .pa partitions. Excel's sheets are read as CSV."""

import csv
import io
import re
import warnings
from collections.abc import Iterator
from functools import reduce
from itertools import chain
from pathlib import Path
from typing import Any, TextIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from dpgen.errors import SpecError
from dpgen.storage.exchange.cells import from_spreadsheet_text
from dpgen.storage.exchange.layout import SPACES, Layout, find_layout, is_comment, single_spaced
from dpgen.storage.exchange.table import Rows, Table, check_width

BLOCK = 2**21
"""Characters that are parsed at a time."""


def open_text(path: Path) -> TextIO:
    return io.TextIOWrapper(pa.input_stream(path), encoding="utf-8-sig")


def read_delimited(path: Path, header: bool | None) -> Table:
    return _table(path, open_text(path), header)


def read_partition(path: Path, header: bool | None) -> Table:
    """A .pa file has a few lines about itself, down to a line of dashes."""
    with open_text(path) as file:
        skip = next((i for i, line in zip(range(1, 100), file, strict=False) if line.startswith("---")), 0)
    return _table(path, open_text(path), False, skip=skip)


def read_workbook(path: Path, header: bool | None) -> Table:
    """The first sheet."""
    import openpyxl

    text = io.StringIO()
    with path.open("rb") as file, warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about styles and extensions, which hold no values
        book = openpyxl.load_workbook(file, read_only=True, data_only=True)
        sheet = book.worksheets[0]
        sheet.reset_dimensions()  # some writers declare too small a range
        rows = list(sheet.values)
    used = sorted({j for row in rows for j, cell in enumerate(row) if cell is not None})
    while rows and all(cell is None for cell in rows[-1]):
        rows.pop()
    for row in rows:
        cells = [row[j] if j < len(row) else None for j in used]
        csv.writer(text, lineterminator="\n").writerow(cells if any(cell is not None for cell in cells) else [])
    text.seek(0)
    unit = f"sheet {sheet.title!r}, row" if len(book.worksheets) > 1 else "row"
    return _table(path, text, header, separator=",", unit=unit)


def _table(
    path: Path, file: TextIO, header: bool | None, separator: str | None = None, skip: int = 0, unit: str = "line"
) -> Table:
    blocks = _blocks(file)
    lines = next(blocks, "").split("\n")
    layout = find_layout([""] * skip + lines[skip:], header, separator)
    if layout is None:
        raise SpecError(f"{path} has no rows of data")
    check_width(path, layout.width)
    batches = _batches(f"{path}, {unit}", chain(["\n".join(lines[layout.skip :])], blocks), layout)
    head = next((rows for rows in batches if len(rows.places)), None)
    if head is None:
        raise SpecError(f"{path} has a header and no rows of data")
    # A separator at the end of each line makes a column with no name and no values.
    kept = [j for j, cells in enumerate(head.cells) if (layout.names and layout.names[j]) or _filled(cells).any()]
    names = layout.names and [from_spreadsheet_text(layout.names[j]) for j in kept]
    narrowed = (Rows([rows.cells[j] for j in kept], rows.places) for rows in chain([head], batches))
    table = Table(path, names, narrowed, unit)
    table.untyped, table.first_row_in_doubt = True, layout.first_row_in_doubt
    return table


def _blocks(file: TextIO) -> Iterator[str]:
    """Whole lines, never cut inside quotes, and without the blank ones that end the file."""
    with file:
        parts: list[str] = []
        quotes, size = 0, BLOCK
        while text := file.read(size) + file.readline():
            if parts and not quotes % 2 and not text.isspace():
                yield "".join(parts)
                parts = []
            parts.append(text)
            quotes += text.count('"')
            # Each column of a block has a fixed cost, so long lines call for larger blocks.
            size = BLOCK * min(16, 1 + (len(text) - text.rfind("\n", 0, -1)) // 4000)
        last = "".join(parts)
        yield last[: (last + "\n").index("\n", len(last.rstrip()))]


def _batches(where: str, blocks: Iterator[str], layout: Layout) -> Iterator[Rows]:
    line = layout.skip + 1
    for text in filter(None, blocks):
        if layout.separator == SPACES:
            text = _tidied(text)
        cells = _parse(where, text, layout, line)
        places = line + np.arange(len(cells[0]))
        if '"' in text:
            places += _breaks_before(where, text, cells, places)
        line += text.count("\n")
        # In a single column, an empty line is an empty cell.
        if layout.width > 1 and not _filled(cells[0]).all():
            kept = reduce(np.logical_or, map(_filled, cells))
            cells, places = [column.filter(kept) for column in cells], places[kept]
        yield Rows(cells, places)


def _tidied(text: str) -> str:
    """One space between cells, and an empty line for each comment."""
    if not any(mark in f"\n{text}\n" for mark in ("#", "\t", "  ", "\n ", " \n")):
        return text
    return "\n".join("" if is_comment(line) else line for line in map(single_spaced, text.split("\n")))


def _parse(where: str, text: str, layout: Layout, line: int) -> list[Any]:
    """The cells as trimmed text, with a row for each line, even an empty one."""
    ragged, names = [], [str(j) for j in range(layout.width)]

    def refuse(row: Any) -> str:
        ragged.append(row)
        return "error"

    if layout.width > 1 and (" \n" in text or "\t\n" in text):
        text = re.sub(r"(?m)^[ \t]+$", "", text)
    data = (text if text.endswith("\n") else text + "\n").encode()
    try:
        table = pyarrow.csv.read_csv(
            pa.py_buffer(data),
            pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=len(data) + 1),
            pyarrow.csv.ParseOptions(
                delimiter=layout.separator,
                newlines_in_values='"' in text,
                ignore_empty_lines=False,
                invalid_row_handler=refuse,
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
        )
    except pa.ArrowInvalid:
        if not ragged:
            raise
        raise SpecError(
            f"{where} {line + ragged[0].number - 1}: the first row has {layout.width:,} cells and this one "
            f"{ragged[0].actual_columns:,}; every row needs as many, with no title above the table"
        ) from None
    return [pc.ascii_trim_whitespace(column.combine_chunks()) for column in table.columns]


def _breaks_before(where: str, text: str, cells: list[Any], places: Any) -> Any:
    """For each row, the line breaks inside the quoted cells above it."""
    if len(places) == text.count("\n") + (not text.endswith("\n")):
        return 0
    breaks = sum(pc.count_substring(column, "\n").to_numpy() for column in cells)
    if text.count('"') % 2:
        raise SpecError(f"{where} {places[-1]}: a quote is never closed")
    return np.cumsum(breaks) - breaks


def _filled(cells: Any) -> Any:
    return pc.binary_length(cells).to_numpy() > 0
