"""How a text file is laid out, judging by its first lines: the separator, and whether there is a header."""

import contextlib
import csv
import io
import re
from dataclasses import dataclass
from itertools import islice, pairwise

import numpy as np

from dpgen.storage.exchange.cells import SPREADSHEET_ERROR, is_label_name, is_number, is_word

SEPARATORS = "\t;,|"
SPACES = " "
"""Stands for any run of spaces and tabs."""
ONE_COLUMN = "\x1f"
"""A separator that no text holds."""
SAMPLE_ROWS = 2000
_DIGITS = re.compile(r"\d+")


@dataclass(frozen=True)
class Layout:
    separator: str
    width: int
    names: list[str] | None
    skip: int
    """Lines before the first row of data."""
    first_row_in_doubt: bool = False
    row_names: bool = False


def find_layout(lines: list[str], header: bool | None, separator: str | None) -> Layout | None:
    """None if there is nothing but comments. ``header`` and ``separator`` are found out when None."""
    if lines and (told := re.fullmatch(r"sep=(.)", lines[0])):  # a line meant for Excel
        separator, lines = told[1], ["", *lines[1:]]
    start = next((i for i, line in enumerate(lines) if _has_data(line)), None)
    if start is None:
        return None
    sample = [lines[start], *islice(filter(_has_data, lines[start + 1 :]), SAMPLE_ROWS)]
    separator = separator or _sniff(sample[:30])
    if separator == "\t" and _is_aligned_by_eye(sample):
        separator = SPACES
    first, *body = _split(sample, separator)
    numbered = separator != SPACES and first == [str(j) for j in range(len(first))]
    quoted = sample[0].startswith('"')
    if _lacks_a_heading(first, body, quoted):
        first = ["", *first]
    in_doubt = header is None and numbered and any(all(cell.lstrip("-").isdecimal() for cell in row) for row in body)
    if header is None:
        header = not in_doubt if numbered and body else _is_header(first, body)
    if header:
        return Layout(separator, len(first), first, start + 1 + "".join(first).count("\n"))
    names = _commented_header(lines[:start], separator, len(first))
    distinct = len({row[0] for row in body}) == len(body)
    row_names = quoted and distinct and any(map(is_number, sample[0].split(separator)))
    return Layout(separator, len(first), names, start, in_doubt, row_names)


def _has_data(line: str) -> bool:
    return bool(line.strip(SEPARATORS + SPACES)) and not is_comment(line)


def is_comment(line: str) -> bool:
    """It opens with a # that is neither a heading nor a spreadsheet's error."""
    line = line.lstrip()
    return line.startswith("#") and not re.match(f"#[,;]|{SPREADSHEET_ERROR}", line)


def _sniff(lines: list[str]) -> str:
    bare = [re.sub(r'"[^"]*"', "0", line[:2000]) for line in lines]
    sniffer = csv.Sniffer()
    sniffer.preferred = list(SEPARATORS)
    # A ragged table has no consistent separator. It is still that table, and its reader will name the line.
    for sample in (bare, bare[:1], bare[-1:]):
        with contextlib.suppress(csv.Error):
            return sniffer.sniff("\n".join(sample), SEPARATORS).delimiter
    # Spaces part numbers, but not the words of a name such as "T cell" or "cluster 3".
    spaced = [len(words) > 1 and any(map(is_number, words[:-1])) for words in map(str.split, bare)]
    return SPACES if 2 * sum(spaced) >= len(spaced) else ONE_COLUMN


def _is_aligned_by_eye(lines: list[str]) -> bool:
    """As many words on each line, with more tabs on some than on others."""
    return len({line.count("\t") for line in lines}) > 1 and len({len(line.split()) for line in lines}) == 1


def single_spaced(text: str) -> str:
    """One space for each run of spaces and tabs, and none at either end of a line."""
    codes = np.frombuffer(f"\n{text}\n".replace("\t", " ").encode(), np.uint8)
    for step in (1, -1):  # the spaces that follow a gap, then those that precede one
        spaces = codes == ord(" ")
        if (spare := spaces & np.roll(spaces | (codes == ord("\n")), step)).any():
            codes = codes[~spare]
    return str(codes[1:-1].data, "utf-8")


def _split(lines: list[str], separator: str) -> list[list[str]]:
    text = "\n".join(lines) + "\n"
    ended = io.StringIO(single_spaced(text) if separator == SPACES else text)
    return [[cell.strip() for cell in row] for row in csv.reader(ended, delimiter=separator, skipinitialspace=True)]


def _lacks_a_heading(first: list[str], body: list[list[str]], quoted: bool) -> bool:
    """R's write.table has none over its row names. Without quotes, such a header must be told from a title."""
    if not body or len(body[0]) != len(first) + 1 or not all(map(is_word, first)):
        return False
    if quoted:
        return True
    names = [row[0] for row in body]
    if all(map(str.isdecimal, names)):
        named = all(int(a) < int(b) for a, b in pairwise(names))
    else:
        named = all(map(is_word, names)) and len(set(names)) == len(names)
    return named and len(body) > 2 and bool(body[0][-1]) and not _is_header(body[0][1:], [row[1:] for row in body[1:]])


def _is_header(first: list[str], body: list[list[str]]) -> bool:
    if first[:2] == ["", "0"] and all(cell in (str(j), "") for j, cell in enumerate(first[1:])):
        return True  # pandas' index, and its columns without names
    columns = list(zip(*(row for row in body if len(row) == len(first)), strict=True)) or [()] * len(first)
    # A heading is unlike all that stands under it, where c1 is like c2.
    odd = [
        (cell, below)
        for cell, below in zip(first, columns, strict=True)
        if is_word(cell) and not _resembles(cell, below)
    ]
    if not any(map(is_number, first)) or any(is_label_name(cell) for cell, _ in odd):
        return bool(odd)
    # Headings can be whole numbers, as in id,2019,2020. Beside a decimal, a word is a bad cell in a row of data.
    decimals = any(is_number(cell) and not cell.isdecimal() for cell in first)
    return not decimals and any(not any(map(is_word, below)) for _, below in odd)


def _resembles(cell: str, others: tuple[str, ...]) -> bool:
    """One of them is the same but for its numbers."""
    start, shape = _DIGITS.split(cell)[0], _DIGITS.sub("0", cell)
    return any(other.startswith(start) and _DIGITS.sub("0", other) == shape for other in others)


def _commented_header(preamble: list[str], separator: str, width: int) -> list[str] | None:
    """NumPy's savetxt writes its header as one comment."""
    comments = [line.lstrip("# ") for line in preamble if line.startswith("#")]
    names = _split(comments, separator)[0] if len(comments) == 1 else []
    return names if len(names) == width and all(map(is_word, names)) else None
