"""Formats whose cells are text: delimited tables, the formats built on them, and Excel's sheets."""

import contextlib
import csv
import io
import re
import warnings
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from dpgen.checks import one_of
from dpgen.errors import SpecError
from dpgen.exchange.cells import is_number
from dpgen.exchange.header import Header, find_header, is_comment
from dpgen.exchange.spreadsheet import unescape_formula
from dpgen.exchange.table import ReadOptions, Table, as_numpy, check_width

SEPARATORS = "\t;,|"
SPACES = " "
"""Stands for any run of spaces and tabs."""
ONE_COLUMN = "\x1f"
"""A separator that no text holds."""
MAX_LINE = 2**22


def lines_of(path: Path) -> Iterator[str]:
    with io.TextIOWrapper(pa.input_stream(path), encoding="utf-8-sig") as file:
        while line := file.readline(MAX_LINE):
            if len(line) == MAX_LINE:
                raise SpecError(f"{path} has a line of over {MAX_LINE:,} characters; is a point on each line?")
            yield line


def read_text(path: Path, options: ReadOptions) -> Table:
    top, size = [], 0
    for line in islice(lines_of(path), options.skip, (options.skip or 0) + 2000):
        top.append(line)
        if (size := size + len(line)) > 2**16 and len(top) > 8:
            break
    clustbench = re.search(r"\.(data|labels\d+)\.gz$", path.name)
    if clustbench and options.header is None:
        options = replace(options, header=False)
    table = _read_delimited(path, top, replace(options, sep=options.sep or _sniff(top)))
    if clustbench and clustbench[1] == "data" and all(map(is_number, map(table.first, range(len(table.columns))))):
        table.features = range(len(table.columns))
    return table


def read_partition(path: Path, options: ReadOptions) -> Table:
    """A .pa file has a few lines about itself, down to a line of dashes."""
    skip = next((i for i, line in enumerate(islice(lines_of(path), 100), 1) if line.startswith("---")), 0)
    return read_text(path, ReadOptions(header=False, skip=skip))


def read_fcps(path: Path, options: ReadOptions) -> Table:
    """Lines that open with % give the sizes, then a .lrn file's column types and names. A .cls is keys and classes."""
    declared = {i: line[1:].strip() for i, line in enumerate(islice(lines_of(path), 2000), 1) if line.startswith("%")}
    table = read_text(path, ReadOptions(header=False, sep=SPACES, skip=max(declared, default=0)))
    facts, width = list(declared.values()), len(table.columns)
    if facts and facts[0].isdecimal() and int(facts[0]) != table.n:
        raise SpecError(f"{path} declares {facts[0]} rows, and has {table.n:,}")
    if ".cls" in path.name.lower():
        return replace(table, headings=["id", "class"][-width:]) if width <= 2 else table
    kinds, names = (facts[2].split(), re.split(r"\s*\t\s*", facts[3])) if len(facts) > 3 else ([], [])
    names = names if len(names) == width else " ".join(names).split()
    if len(kinds) != width or len(names) != width:
        raise SpecError(f"{path} needs a type and a name for each of its {width} columns, on its % lines 3 and 4")
    ids, features, classes = ([j for j in range(width) if kinds[j] == kind] for kind in "913")
    return replace(table, headings=names, ids=ids, features=features, classes=classes)


def read_workbook(path: Path, options: ReadOptions) -> Table:
    """The first visible sheet, unless another is chosen by its name or its number from 1."""
    import openpyxl

    with path.open("rb") as file, warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about styles and extensions, which hold no values
        sheets = openpyxl.load_workbook(file, read_only=True, data_only=True).worksheets
        named = {str(i): sheet for i, sheet in enumerate(sheets, 1)} | {sheet.title: sheet for sheet in sheets}
        visible = next((sheet for sheet in sheets if sheet.sheet_state == "visible"), sheets[0])
        sheet = visible if options.sheet is None else named[one_of("sheet", str(options.sheet), named)]
        sheet.reset_dimensions()  # some writers declare too small a range
        rows = [["" if cell is None else str(cell).strip() for cell in row] for row in sheet.values]
    rows = rows[options.skip :]
    used = sorted({j for row in rows for j, cell in enumerate(row) if cell})
    rows = [[row[j] if j < len(row) else "" for j in used] for row in rows]
    first = 1 + (options.skip or 0)
    top = {line: row for line, row in enumerate(rows[:2000], first) if any(row)}
    header = find_header(path, top, options.header, quoted=set(), spaced=False)
    start = header.start - "".join(header.names or ()).count("\n")
    columns = [pa.chunked_array([cells], pa.string()) for cells in zip(*rows[start - first :], strict=True)]
    table = _table(path, header, columns, np.arange(start, first + len(rows)))
    table.notes.insert(0, f"read the sheet {sheet.title!r}" + (f", of {len(sheets)}" if len(sheets) > 1 else ""))
    return replace(table, unit=f"sheet {sheet.title!r}, row" if len(sheets) > 1 else "row")


def _sniff(top: list[str]) -> str:
    """The sniffer chooses among the separators that most lines hold, by typical rows: lower ones of middle length."""
    lines = [re.sub(r'"[^"]*"', "0", line.rstrip("\n")) for line in top if line.strip(SEPARATORS + " \n")]
    lines = [line for line in lines if not line.lstrip().startswith("#")] or lines
    lower = sorted(lines[len(lines) // 2 :], key=len)
    middle = lower[len(lower) // 2 - len(lower) // 5 : len(lower) // 2 + len(lower) // 5 + 1]
    aligned = len({line.count("\t") for line in lines}) > 1 and len({len(line.split()) for line in lines}) == 1
    counts = {sep: sum(sep in line for line in lines) for sep in SEPARATORS[aligned:]}
    common = "".join(sep for sep, count in counts.items() if count > 0.8 * max(*counts.values(), 0.7 * len(lines)))
    sniffer = csv.Sniffer()
    sniffer.preferred = list(SEPARATORS)
    with contextlib.suppress(csv.Error):  # which says that it has none of them
        return sniffer.sniff("\n".join(middle[:: len(middle) // 20 + 1]), common or ONE_COLUMN).delimiter
    # Spaces part numbers, but not the words of a name such as "T cell" or "cluster 3".
    return SPACES if any(is_number(word) for line in middle[:1] for word in line.split()[:-1]) else ONE_COLUMN


def _read_delimited(path: Path, lines: list[str], options: ReadOptions) -> Table:
    sep, first = str(options.sep), 1 + (options.skip or 0)
    spaced = sep == SPACES
    reader = csv.reader(map(_single_spaced, lines) if spaced else lines, delimiter=sep, skipinitialspace=True)
    top, line = {}, first
    with contextlib.suppress(csv.Error):  # a quote that is never closed, which is reported below
        for row in reader:
            if any(cells := [cell.strip() for cell in row]):
                top[line] = cells
            line = first + reader.line_num
    quoted = {line for line in top if lines[line - first].startswith('"')}
    header = find_header(path, top, options.header, quoted, spaced)
    check_width(path, header.width)
    typical = next((row for line, row in top.items() if line >= header.start), [""])
    source, comments = _respaced(path, header.start, typical) if spaced else (pa.input_stream(path), 0)
    with source:
        table = _table(path, header, *_parse(path, source, sep, header), comments)
    if header.names is None and header.start in quoted and any(map(is_number, lines[header.start - first].split(sep))):
        table.ids = [0] if pc.count_distinct(table.columns[0]).as_py() == table.n else []  # R's row names
    return table


def _respaced(path: Path, start: int, typical: list[str]) -> tuple[io.BytesIO, int]:
    """The file as Arrow can part it, with empty lines for its comments; and how many those are."""
    source, comments = io.BytesIO(), 0
    for line, text in enumerate(lines_of(path), 1):
        if "#" in text and line >= start and is_comment(text.split(), typical):
            comments, text = comments + 1, ""
        source.write(_single_spaced(text).encode())
    source.seek(0)
    return source, comments


def _single_spaced(line: str) -> str:
    return " ".join(line.split()) + "\n"


def _parse(path: Path, source: Any, sep: str, header: Header) -> tuple[list[Any], Any]:
    """A row for each line of data, even an empty one; and the line on which each row starts."""
    ragged = []

    def on_ragged(row: Any) -> str:
        ragged.append(row)
        return "error" if row.text.strip(sep + " \t") else "skip"

    names = [str(j) for j in range(header.width)]
    try:
        columns = pyarrow.csv.read_csv(
            source,
            pyarrow.csv.ReadOptions(
                column_names=names, skip_rows=header.start - 1, use_threads=False, block_size=2 * MAX_LINE
            ),
            pyarrow.csv.ParseOptions(
                delimiter=sep, newlines_in_values=True, ignore_empty_lines=False, invalid_row_handler=on_ragged
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
        ).columns
    except pa.ArrowInvalid as error:
        if "straddl" in str(error):
            raise SpecError(f"{path} has a line of over {MAX_LINE:,} characters, or a quote never closed") from None
        if not ragged or not ragged[-1].text.strip(sep + " \t"):
            raise
        counts = f"the first row has {header.width:,} cells and this one {ragged[-1].actual_columns:,}"
        advice = "correct it, or name the separator with sep= or the lines above the table with skip="
        raise SpecError(f"{path}, line {ragged[-1].number}: {counts}; {advice}") from None
    places = np.arange(header.start, header.start + len(columns[0]) + len(ragged))
    places = np.delete(places, [row.number - header.start for row in ragged]) if ragged else places
    _follow_line_breaks(path, columns, places, sep)
    return columns, places


def _follow_line_breaks(path: Path, columns: list[Any], places: Any, sep: str) -> None:
    """Moves ``places`` on by the line breaks in quoted cells, and refuses those that come of stray quotes."""
    for cells in columns:
        if any(b"\n" in bytes(chunk.buffers()[2] or b"") for chunk in cells.chunks):
            # Two stray quotes make one cell of the rows between them, with a row's separators for each line break.
            breaks = as_numpy(pc.count_substring_regex(cells, r"\n[^\r\n]"))
            joined = (breaks > 0) & (as_numpy(pc.count_substring(cells, sep)) >= breaks * (len(columns) - 1))
            if joined.any():
                raise SpecError(f"{path}, line {places[joined.argmax()]}: a quote is never closed on this line")
            places[1:] += np.cumsum(as_numpy(pc.count_substring(cells, "\n")))[:-1]


def _table(path: Path, header: Header, columns: list[Any], places: Any, comments: int = 0) -> Table:
    """Without the empty rows, and the columns that have no name and no value."""
    if not len(places):
        raise SpecError(f"{path} has no rows of data")
    filled = _is_filled(columns[0])
    for cells in columns[1:] if not filled.all() else ():
        filled |= _is_filled(cells)
    kept = [j for j, cells in enumerate(columns) if (header.names and header.names[j]) or _is_filled(cells).any()]
    if len(kept) == 1:  # an empty line among them is then a missing value
        filled[: len(filled) - filled[::-1].argmax()] = filled.any()
    columns = [columns[j] for j in kept]
    if not filled.all():
        columns, places = [cells.filter(filled) for cells in columns], places[filled]
    names = header.names and [unescape_formula(header.names[j]) for j in kept]
    counts = {
        "lines above the table": header.skipped,
        "comment lines": comments,
        "empty rows": len(filled) - len(places) - comments,
        "empty columns": header.width - len(kept),
    }
    notes = [f"{what} left out: {count:,}" for what, count in counts.items() if count > 0]
    return Table(path, names, columns, places, "line", notes, untyped=True, first_row_in_doubt=header.in_doubt)


def _is_filled(cells: Any) -> Any:
    return as_numpy(pc.binary_length(cells)) > 0
