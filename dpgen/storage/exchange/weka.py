"""Weka's ARFF."""

import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from dpgen.storage.exchange.delimited import open_text
from dpgen.storage.exchange.table import Rows, Table
from dpgen.storage.exchange.typed import batch_rows

_ATTRIBUTE = re.compile(r"""(?i)@attribute\s+(?:(['"])((?:\\.|[^\\])*?)\1|([^\s{]+))\s*(.*)""")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}


def quoted(name: str) -> str:
    text = re.sub(r"""([\\'"%])""", r"\\\1", name)
    return "'" + text.translate({ord(char): f"\\{letter}" for letter, char in _ESCAPES.items()}) + "'"


class _Lines:
    """The file's lines, with the declarations that the library misreads put simply.

    It ends a quoted name at the line's last quote, needs a space after a keyword, knows no dates, and cuts an
    INTEGER of 1.5 to 1, which to Weka is any number. So numbers stay text, which Arrow also converts faster.
    """

    def __init__(self, path: Path) -> None:
        self._path, self.count = path, 0
        self.names: list[str] = []

    def __iter__(self) -> Iterator[str]:
        with open_text(self._path) as file:
            for line in file:
                self.count += 1
                yield self._simplified(line.strip())

    def _simplified(self, line: str) -> str:
        if line[:9].lower() == "@relation":
            return "@relation data"
        if not (found := _ATTRIBUTE.fullmatch(line)):
            return line
        self.names.append(found[3] or re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), found[2]))
        kind = re.sub(r"(?i)^(integer|real|numeric|date)\b.*", "STRING", found[4])
        return f"@attribute a{len(self.names)} {kind}"


def read_arff(path: Path, header: bool | None) -> Table:
    """The classes are in the last attribute, if it is nominal."""
    import arff

    lines = _Lines(path)
    content = arff.load(iter(lines), return_type=arff.DENSE_GEN)
    kinds = [kind for _, kind in content["attributes"]]

    def placed() -> Iterator[tuple[Any, ...]]:
        try:
            yield from ((*row, lines.count) for row in content["data"])
        except arff.ArffException as error:
            error.line = lines.count  # the library stops counting at @data
            raise

    def batches() -> Iterator[Rows]:
        remaining = placed()
        while rows := list(islice(remaining, batch_rows(64 * len(kinds)))):
            *columns, places = zip(*rows, strict=True)
            yield Rows([pa.array(cells, pa.string()) for cells in columns], np.array(places))

    table = Table(path, lines.names, batches(), "line")
    table.label = table.names[-1] if isinstance(kinds[-1], list) else None
    return table
