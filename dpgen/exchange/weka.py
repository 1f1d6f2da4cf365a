"""Weka's ARFF."""

import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from dpgen.errors import SpecError
from dpgen.exchange.table import ReadOptions, Table
from dpgen.exchange.text import lines_of

_ATTRIBUTE = re.compile(r"""(?i)@attribute\s+(?:(['"])((?:\\.|[^\\])*?)\1|([^\s{]+))\s*(.*)""")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}
_UNSUPPORTED = {
    r"(?i)^@attribute.*\brelational$": "a relational attribute",
    r"%[^'\"]*$": "a comment after the values",
    r",\s*\{[\d.]+\}$": "an instance weight",
    r",$": "a comma at the end of the row",
    r"^[^,@{]+\s[^,]+$": "spaces in place of commas",
}
"""What Weka reads and the library does not."""


def quoted(name: str) -> str:
    text = re.sub(r"""([\\'"%])""", r"\\\1", name)
    return "'" + text.translate({ord(char): f"\\{letter}" for letter, char in _ESCAPES.items()}) + "'"


def read_arff(path: Path, options: ReadOptions) -> Table:
    """The classes are in the last attribute, if it is nominal."""
    import arff

    names, number, line = [], 0, ""

    def simplified() -> Iterator[str]:
        """The library ends a quoted name at the line's last quote, knows no dates, and cuts an INTEGER 1.5 to 1."""
        nonlocal number, line
        for number, line in enumerate(map(str.strip, lines_of(path)), 1):
            if found := _ATTRIBUTE.fullmatch(line):
                names.append(found[3] or re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), found[2]))
                yield f"@attribute a{number} " + re.sub(r"(?i)^(integer|real|numeric|date)\b.*", "STRING", found[4])
            else:
                yield "@relation data" if line[:9].lower() == "@relation" else line

    batches: list[list[Any]] = []
    places: list[int] = []
    try:
        content = arff.load(simplified(), return_type=arff.DENSE_GEN)
        while rows := [(*row, number) for row in islice(content["data"], 2000)]:
            *cells, lines = zip(*rows, strict=True)
            batches.append([pa.array(part, pa.string()) for part in cells])
            places += lines
    except arff.ArffException as error:
        error.line = number  # the library stops counting at @data
        known = [f"dpgen cannot read ARFF with {what}" for form, what in _UNSUPPORTED.items() if re.search(form, line)]
        raise SpecError(f"{path}, line {number}: {known[0] if known else str(error)[:200]}") from None
    columns = [pa.chunked_array(parts) for parts in zip(*batches, strict=True)]
    nominal = isinstance(content["attributes"][-1][1], list)
    return Table(path, names, columns, np.array(places), "line", classes=[len(names) - 1] if nominal else [])
