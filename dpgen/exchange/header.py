"""Which of the top rows of a sheet or text table is its header, and where its data start."""

import re
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from statistics import median_high

from dpgen.errors import SpecError
from dpgen.exchange.cells import SPREADSHEET_ERROR, is_class_name, is_id_name, is_marked, is_number, is_word
from dpgen.exchange.table import shown

Cells = list[str]


@dataclass(frozen=True)
class Header:
    names: Cells | None
    start: int
    """The line of the first row of data."""
    width: int
    skipped: int
    """Titles and comments above it."""
    in_doubt: bool = False


def is_comment(row: Cells, typical: Cells) -> bool:
    """It opens with a # that is no heading or spreadsheet's error, nor part of a name in a row like ``typical``."""
    if not row[0].startswith("#") or re.match(SPREADSHEET_ERROR, row[0]):
        return False
    named = re.match(r"#\w", row[0]) and is_word(typical[0]) and any(map(is_number, row))
    return not (named and len(row) == len(typical))


def find_header(path: Path, top: dict[int, Cells], told: bool | None, quoted: set[int], spaced: bool) -> Header:
    """``top`` has the first filled rows by line, of which the ``quoted`` open with a quote. ``told`` is header=."""
    plain = [row for row in top.values() if not row[0].startswith("#")] or list(top.values())
    width = median_high(map(len, plain)) if plain else 0
    typical = [row for row in plain if len(row) == width][-1] if plain else []
    comments = {line: row for line, row in top.items() if line not in quoted and is_comment(row, typical)}
    comments = {line: row for line, row in comments.items() if spaced or row[0] != "#" or len(row) == 1}
    rows = {line: row for line, row in top.items() if line not in comments}
    start = next((line for line, row in rows.items() if len(row) == width and not _is_title(row, typical)), None)
    if start is None:
        raise SpecError(f"{path} has no rows of data")
    first, *body = (row for line, row in rows.items() if line >= start and len(row) == width)
    above = [line for line in rows if line < start]
    skipped = sum(line < start for line in top)
    short = rows[above[-1]] if above else []
    if told is not False and _heads_row_names(short, [first, *body], bool(above) and above[-1] in quoted):
        return Header(["", *short], start, width, skipped - 1)
    found = _is_header(path, start, first, body, spaced) if told is None else told
    if found:
        return Header(first, start + 1 + "".join(first).count("\n"), width, skipped)
    for line in above:
        if width == 2 == len(rows[line]) + 1 or not _is_title(rows[line], typical):
            counts = f"this row has {len(rows[line]):,} cells and the table {width:,}"
            raise SpecError(f"{path}, line {line}: {counts}; if it is a title, add skip={start - 1}")
    names = _commented_names([row for line, row in comments.items() if line < start], width)
    return Header(names, start, width, skipped - bool(names), in_doubt=found is None)


def _is_title(row: Cells, typical: Cells) -> bool:
    """One cell of text. A spreadsheet pads it with empty cells to the table's width."""
    return is_word(row[0]) and not any(row[1:]) and sum(map(bool, typical)) > 1


def _heads_row_names(row: Cells, body: list[Cells], quoted: bool) -> bool:
    """R's write.table has no heading over its row names. Without quotes, such a header must be told from a title."""
    if not row or len(row) + 1 != len(body[0]) or not all(map(is_word, row)) or not body[0][-1]:
        return False
    if not any(map(is_number, body[0])) and _unlike_their_columns(body[0][1:], [row[1:] for row in body[1:]]):
        return False
    names = [row[0] for row in body]
    if quoted or len(names) < 3:
        return quoted
    if all(map(str.isdecimal, names)):
        return all(int(a) < int(b) for a, b in pairwise(names))
    return all(map(is_word, names)) and len(set(names)) == len(names)


def _is_header(path: Path, line: int, first: Cells, body: list[Cells], spaced: bool) -> bool | None:
    """None for a row of numbers that may be names: years, or the 0, 1, ... of pandas."""
    numbers, odd = [cell for cell in first if is_number(cell)], _unlike_their_columns(first, body)
    if body and any(map(is_marked, body[0])) and not any(map(is_marked, first)):
        return True
    if not numbers or any(is_class_name(word) or is_id_name(word) for word in odd):
        return bool(odd)
    counting = numbers == [str(j) for j in range(len(numbers))]
    if counting and first[:2] == ["", "0"]:
        return True
    if counting and numbers == first and not spaced:
        return None if any(all(cell.lstrip("-").isdecimal() for cell in row) for row in body) else bool(body)
    series = len(numbers) > 2 and numbers in ([str(j + k) for j in range(len(numbers))] for k in (0, 1))
    years = all(map(_is_year, numbers)) and not any(_is_year(row[first.index(numbers[0])]) for row in body)
    if above_numbers := [word for word, below in odd.items() if not any(map(is_word, below))]:
        if (years or series) and not any(word[0].isdigit() for word in above_numbers):
            return True
        problem = f"{shown(above_numbers[0])} is not a number; correct it or, if this row is a header, add header=true"
        raise SpecError(f"{path}, line {line}, column 'x{first.index(above_numbers[0])}': {problem}")
    return None if body and ((years and len(numbers) > 1) or (series and odd)) else False


def _is_year(cell: str) -> bool:
    return bool(re.fullmatch(r"(19|20)\d\d", cell))


def _unlike_their_columns(first: Cells, body: list[Cells]) -> dict[str, Cells]:
    """The words that are unlike all the cells under them, where c1 is like c2; each with those cells."""
    odd = {}
    for j, cell in enumerate(first):
        if is_word(cell) and cell not in (below := [row[j] for row in body]):
            alike = r"\d+".join(map(re.escape, re.split(r"\d+", cell)))
            if not any(map(is_word, below[:3])) or not any(map(re.compile(alike).fullmatch, below)):
                odd[cell] = below
    return odd


def _commented_names(comments: list[Cells], width: int) -> Cells | None:
    """NumPy's savetxt writes its header as one comment."""
    names = [name for cell in comments[0] if (name := cell.lstrip("# "))] if len(comments) == 1 else []
    return names if len(names) == width and all(map(is_word, names)) else None
