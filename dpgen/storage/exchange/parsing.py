"""The lines of a text table as Arrow columns, a block at a time and on several threads."""

import re
from collections.abc import Iterator
from functools import partial, reduce
from itertools import islice
from typing import Any, TextIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from dpgen.arrays import Ints
from dpgen.errors import SpecError
from dpgen.machine import thread_count, threaded
from dpgen.storage.exchange.layout import SPACES, Layout, is_comment, single_spaced
from dpgen.storage.exchange.table import Rows, as_numpy, is_text

BLOCK = 2**20
"""Characters that are parsed at a time."""
MOST_THREADS = 4
"""More than the one reader of the file can feed."""


class _BadLine(Exception):
    def __init__(self, index: int, problem: str) -> None:
        self.index, self.problem = index, problem


def text_blocks(file: TextIO) -> Iterator[str]:
    """Whole lines, never cut inside quotes, and without the blank ones that end the file."""
    with file:
        parts = [file.read(BLOCK // 4) + "".join(islice(file, 8))]
        quotes = 0
        while text := parts[-1]:
            quotes += '"' in text and text.count('"')
            # Each column of a block has a fixed cost, so long lines call for larger blocks.
            size = BLOCK * min(16, 1 + (len(text) - text.rfind("\n", 0, -1)) // 2000)
            parts.append(file.read(size) + file.readline())
            if not quotes % 2 and parts[-1] and not parts[-1].isspace():
                yield "".join(parts[:-1])
                del parts[:-1]
        last = "".join(parts)
        yield last[: (last + "\n").index("\n", len(last.rstrip()))]


def parsed_blocks(where: str, blocks: Iterator[str], layout: Layout, types: dict[int, Any]) -> Iterator[Rows]:
    """Columns are trimmed text, or of their ``types`` where all of a block's cells are. Those may be set later."""
    line, threads = layout.skip + 1, min(thread_count(), MOST_THREADS)
    texts = filter(None, blocks)
    try:
        for group in (list(islice(texts, 1)), texts):  # the first rows tell the reader what types to ask for
            for (cells, places), lines in threaded(partial(_rows, layout, types), group, threads):
                yield Rows(cells, line + places)
                line += lines
    except _BadLine as error:
        raise SpecError(f"{where} {line + error.index}: {error.problem}") from None


def _rows(layout: Layout, types: dict[int, Any], text: str) -> tuple[Rows, int]:
    """With places that count from 0; and the number of lines."""
    if layout.separator == SPACES:
        if "#" in text:
            text = "\n".join("" if is_comment(line) else line for line in text.split("\n"))
        text = single_spaced(text)
    text = text if text.endswith("\n") else text + "\n"
    try:
        cells = _parse(text, layout, types)
    except (pa.ArrowInvalid, _BadLine):  # a cell that is not of its type, or perhaps a line of spaces
        cells = _parse(re.sub(r"\n[ \t]+(?=\n)", "\n", "\n" + text)[1:], layout, {})
    starts = _line_starts(text, cells)
    places = starts[:-1]
    # In a single column, an empty line is an empty cell.
    if layout.width > 1 and all(map(is_text, cells)) and not is_filled(cells[0]).all():
        kept = reduce(np.logical_or, map(is_filled, cells))
        cells, places = [column.filter(kept) for column in cells], places[kept]
    return Rows(cells, places), int(starts[-1])


def _parse(text: str, layout: Layout, types: dict[int, Any]) -> list[Any]:
    """A row for each line, even an empty one."""
    ragged, data = [], text.encode()
    kinds = {str(j): types.get(j, pa.string()) for j in range(layout.width)}

    def refuse(row: Any) -> str:
        ragged.append(row)
        return "error"

    try:
        table = pyarrow.csv.read_csv(
            pa.py_buffer(data),
            pyarrow.csv.ReadOptions(column_names=list(kinds), use_threads=False, block_size=len(data) + 1),
            pyarrow.csv.ParseOptions(
                delimiter=layout.separator,
                newlines_in_values='"' in text,
                ignore_empty_lines=False,
                invalid_row_handler=refuse,
            ),
            pyarrow.csv.ConvertOptions(column_types=kinds, check_utf8=False, null_values=[]),
        )
    except pa.ArrowInvalid:
        if not ragged:
            raise
        problem = (
            f"the first row has {layout.width:,} cells and this one {ragged[0].actual_columns:,}; "
            "every row needs as many, with no title above the table"
        )
        raise _BadLine(ragged[0].number - 1, problem) from None
    (batch,) = table.combine_chunks().to_batches()
    return [pc.ascii_trim_whitespace(cells) if is_text(cells) else cells for cells in batch.columns]


def _line_starts(text: str, cells: list[Any]) -> Ints:
    """The line on which each row starts, and last the line after them. A quoted cell may hold line breaks."""
    starts = np.arange(len(cells[0]) + 1)
    if '"' in text and text.count("\n") != len(cells[0]):
        starts[1:] += np.cumsum(sum(as_numpy(pc.count_substring(column, "\n")) for column in filter(is_text, cells)))
        if text.count('"') % 2:
            raise _BadLine(starts[-2], "a quote is never closed")
    return starts


def is_filled(cells: Any) -> Any:
    return as_numpy(pc.binary_length(cells)) > 0
