"""Text tables: CSV, TSV, columns parted by spaces, and .pa partitions. Excel's sheets are read as CSV."""

import csv
import io
import warnings
from itertools import chain
from pathlib import Path
from typing import Any, TextIO

import pyarrow as pa

from dpgen.errors import SpecError
from dpgen.storage.exchange.cells import from_spreadsheet_text, is_word
from dpgen.storage.exchange.layout import find_layout
from dpgen.storage.exchange.parsing import is_filled, parsed_blocks, text_blocks
from dpgen.storage.exchange.table import Rows, Table, check_width, shown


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
    blocks = text_blocks(file)
    lines = next(blocks, "").split("\n")
    layout = find_layout([""] * skip + lines[skip:], header, separator)
    if layout is None:
        raise SpecError(f"{path} has no rows of data")
    check_width(path, layout.width)
    types: dict[int, Any] = {}
    batches = parsed_blocks(f"{path}, {unit}", chain(["\n".join(lines[layout.skip :])], blocks), layout, types)
    head = next((rows for rows in batches if len(rows.places)), None)
    if head is None:
        raise SpecError(f"{path} has a header and no rows of data")
    # A separator at the end of each line makes a column with no name and no values.
    kept = [j for j, cells in enumerate(head.cells) if (layout.names and layout.names[j]) or is_filled(cells).any()]
    names = layout.names and [from_spreadsheet_text(layout.names[j]) for j in kept]
    if names and names[0] and len(kept) > 1 and not any(names[1:]) and is_word(head.cells[kept[1]][0].as_py()):
        raise SpecError(f"{path} has the title {shown(names[0])} above its header; remove it")
    table = Table(path, names, (_narrowed(f"{path}, {unit}", rows, kept) for rows in chain([head], batches)), unit)
    table.expect = lambda columns, kind: types.update({kept[j]: kind for j in columns})
    table.untyped, table.first_row_in_doubt, table.row_names = True, layout.first_row_in_doubt, layout.row_names
    return table


def _narrowed(where: str, rows: Rows, kept: list[int]) -> Rows:
    for j in sorted({*range(len(rows.cells))} - {*kept}):
        if (filled := is_filled(rows.cells[j])).any():
            raise SpecError(
                f"{where} {rows.places[filled.argmax()]}: column {j + 1} has no heading, and its first value "
                "only here; give it a heading, or remove it"
            )
    return Rows([rows.cells[j] for j in kept], rows.places)
