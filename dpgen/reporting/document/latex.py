"""Blocks as a piece of LaTeX, to be read with \\input."""

from collections.abc import Iterable

from dpgen.reporting.document.blocks import Block, Commands, Heading, Paragraph, TextTable

ROWS = 36
"""Of a table, that fit on a page."""
WIDEST = 72
"""Letters in a table's row, past which it is shrunk to the width of the text."""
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
    }
)


def as_latex(blocks: Iterable[Block]) -> str:
    parts = [r"% Needs \usepackage{booktabs,graphicx}"]
    for block in blocks:
        match block:
            case Heading(text):
                parts.append(rf"\subsection*{{{_escaped(text)}}}")
            case Paragraph(text):
                parts.append(_escaped(text))
            case TextTable():
                parts += [_tabular(block, start) for start in range(0, len(block.rows), ROWS)]
            case Commands(lines):
                code = "\n\n".join(_escaped(line).replace("'", r"\textquotesingle{}") for line in lines)
                parts.append(f"\\begin{{flushleft}}\\ttfamily\\footnotesize\\parskip=1ex\n{code}\n\\end{{flushleft}}")
    return "\n\n".join(parts) + "\n"


def _escaped(text: str) -> str:
    return text.translate(_ESCAPES).replace("--", "-{}-{}")


def _tabular(table: TextTable, start: int) -> str:
    def cell(i: int, j: int, text: str) -> str:
        text = _escaped(text)
        if table.align[j] == "r":
            text = text.replace("-0.", "$-$0.")
        return rf"\textbf{{{text}}}" if (i, j) in table.bold else text

    rows = [
        " & ".join(cell(i, j, text) for j, text in enumerate(row)) + r" \\"
        for i, row in enumerate(table.rows[start : start + ROWS], start)
    ]
    header = " & ".join(map(_escaped, table.header)) + r" \\"
    lines = [rf"\begin{{tabular}}{{{table.align}}}", r"\toprule", header, r"\midrule", *rows, r"\bottomrule"]
    lines.append(r"\end{tabular}")
    if sum(2 + max(map(len, column)) for column in zip(table.header, *table.rows, strict=True)) > WIDEST:
        lines = [r"\resizebox{\linewidth}{!}{%", *lines[:-1], lines[-1] + "}"]
    return "\n".join([r"\begin{center}", *lines, r"\end{center}"])
