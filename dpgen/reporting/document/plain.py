"""Blocks as text for a terminal, and as Markdown."""

import re
import textwrap
from collections.abc import Iterable

from dpgen.reporting.document.blocks import BETTER, WORSE, Block, Commands, Heading, Paragraph, TextTable


def as_text(blocks: Iterable[Block]) -> str:
    """Tables and paragraphs."""
    parts = []
    for block in blocks:
        if isinstance(block, TextTable):
            parts.append("\n" + "\n".join("  ".join(line).rstrip() for line in _padded(block)) + "\n")
            parts += [_wrapped(block.caption)] if block.caption else []
        elif isinstance(block, Paragraph):
            parts.append(_wrapped(block.text))
    return "\n".join(parts).strip("\n")


def _wrapped(text: str) -> str:
    return textwrap.fill(text, 110, subsequent_indent="  ", break_on_hyphens=False)


def _padded(table: TextTable) -> list[list[str]]:
    lines = [list(line) for line in [table.header, *table.rows]]
    for j in range(len(table.header)):  # marks hang to the right, so that the digits stay in line
        if any(line[j].endswith((WORSE, BETTER)) for line in lines):
            for line in lines:
                line[j] += "" if line[j].endswith((WORSE, BETTER)) else " "
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    pads = [str.ljust if side == "l" else str.rjust for side in table.align]
    return [[pad(cell, width) for pad, cell, width in zip(pads, line, widths, strict=True)] for line in lines]


def as_markdown(blocks: Iterable[Block]) -> str:
    parts = []
    for block in blocks:
        match block:
            case Heading(text):
                parts.append(f"## {_escaped(text)}")
            case Paragraph(text):
                parts.append(_escaped(text))
            case TextTable():
                parts += filter(None, [_escaped(block.caption), _markdown_table(block)])
            case Commands(lines):
                code = "\n".join(lines)
                fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", code))])
                parts.append(f"{fence}{'python' if lines[0].startswith('import ') else 'bash'}\n{code}\n{fence}")
    return "\n\n".join(parts) + "\n"


def _escaped(text: str) -> str:
    """An underscore inside a word means nothing to Markdown; a colon, dot or @ can make a link."""
    return re.sub(r"[\\`*\[\]<>|&~$#@]|(?<![^\W_])_|_(?![^\W_])|:(?=\S)|(?<=www)\.", r"\\\g<0>", text)


def _markdown_table(table: TextTable) -> str:
    rows = [
        [f"**{_escaped(cell)}**" if (i, j) in table.bold else _escaped(cell) for j, cell in enumerate(row)]
        for i, row in enumerate(table.rows)
    ]
    rule = ["---" if side == "l" else "---:" for side in table.align]
    return "\n".join(f"| {' | '.join(line)} |" for line in [list(map(_escaped, table.header)), rule, *rows])
