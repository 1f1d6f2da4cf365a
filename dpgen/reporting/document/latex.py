"""Blocks as a piece of LaTeX, to be read with \\input."""

import re
from collections.abc import Iterable, Iterator

from dpgen.reporting.document.blocks import AT_LEAST, BETTER, WORSE, Block, Commands, Heading, Paragraph, TextTable

PREAMBLE = r"% Needs \usepackage{booktabs,graphicx}"
ROWS = 40
"""Of a table, that fit on a page under a caption."""
PAGE, COLUMN = 110, 70
"""Letters in a table's row, past which its columns are split: for the width of a page, and of one of two columns."""
_ESCAPES = str.maketrans(
    {sign: "\\" + sign for sign in "&%$#_{}"}
    | {sign: "{" + sign + "}" for sign in "[]*"}  # after \\, these would be read as its options
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "`": r"\textasciigrave{}",
        "…": r"\ldots{}",
        "±": r"$\pm$",
        AT_LEAST: r"$\geq$",
        WORSE: r"$^\dagger$",
        BETTER: r"$^\ddagger$",
    }
)


def as_latex(blocks: Iterable[Block]) -> str:
    parts = [PREAMBLE]
    for block in blocks:
        match block:
            case Heading(text):
                parts.append(rf"\subsection*{{{_escaped(text)}}}")
            case Paragraph(text):
                parts.append(_escaped(text))
            case TextTable():
                parts += [_escaped(block.caption)] if block.caption else []
                parts += [f"\\begin{{center}}\\small\n{piece}\n\\end{{center}}" for piece, _ in _pieces(block, PAGE)]
            case Commands(lines):
                code = "\n\n".join(_escaped(line).replace("'", r"\textquotesingle{}") for line in lines)
                parts.append(f"\\begin{{flushleft}}\\ttfamily\\footnotesize\\parskip=1ex\n{code}\n\\end{{flushleft}}")
    return "\n\n".join(parts) + "\n"


def as_float(table: TextTable, label: str) -> str:
    """A table that fits one column of a two-column page. What would not fit a page continues in further floats."""
    floats: list[list[str]] = []
    room = 0
    for piece, rows in _pieces(table, COLUMN):
        if rows > room:
            floats.append([])
            room = ROWS + 2
        floats[-1].append(piece)
        room -= rows
    label = "tab:" + re.sub(r"[^A-Za-z0-9-]", "-", label)
    captions = [rf"\caption{{{_escaped(table.caption)}}}\label{{{label}}}"]
    captions += [rf"\caption{{Table~\ref{{{label}}}, continued.}}"] * (len(floats) - 1)
    lines = [PREAMBLE]
    for caption, pieces in zip(captions, floats, strict=True):
        lines += [r"\begin{table}[tbp]", caption, r"\smallskip\centering\footnotesize\setlength{\tabcolsep}{4pt}"]
        lines += ["\\par\\medskip\n".join(pieces), r"\end{table}"]
    return "\n".join(lines) + "\n"


def _escaped(text: str) -> str:
    return text.translate(_ESCAPES).replace("--", "-{}-{}")


def _pieces(table: TextTable, letters: int) -> Iterator[tuple[str, int]]:
    """Tabulars that each fit the width and a page, with their heights in rows."""
    widths = [2 + max(map(len, column)) for column in zip(table.header, *table.rows, strict=True)]
    stubs = list(range(table.stubs))
    splits = [stubs.copy()]
    for column in range(table.stubs, len(widths)):
        if splits[-1] != stubs and sum(widths[each] for each in [*splits[-1], column]) > letters:
            splits.append(stubs.copy())
        splits[-1].append(column)
    for start in range(0, len(table.rows), ROWS):
        rows = range(start, min(start + ROWS, len(table.rows)))
        yield from ((_tabular(table, rows, columns), len(rows) + 2) for columns in splits)


def _tabular(table: TextTable, rows: range, columns: list[int]) -> str:
    def cell(i: int, j: int) -> str:
        value = table.rows[i][j].rstrip(WORSE + BETTER) if table.align[j] == "r" else table.rows[i][j]
        text, mark = _escaped(value), _escaped(table.rows[i][j][len(value) :])
        if table.align[j] == "r":
            text = re.sub(r"-(?=\d+\.)", "$-$", text).replace(r" $\pm$ ", r"\,$\pm$\,")
        text = rf"\textbf{{{text}}}" if (i, j) in table.bold else text
        return rf"{text}\rlap{{{mark}}}" if mark else text  # so that the digits stay in line

    header = " & ".join(_escaped(table.header[j]) for j in columns)
    body = [" & ".join(cell(i, j) for j in columns) + r" \\" for i in rows]
    return "\n".join(
        [
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            rf"\begin{{tabular}}{{{''.join(table.align[j] for j in columns)}}}",
            *(r"\toprule", header + r" \\", r"\midrule", *body, r"\bottomrule"),
            r"\end{tabular}}",
        ]
    )
