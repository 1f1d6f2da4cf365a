"""Counts, lists, numbers and users' names as text."""

import math
from collections.abc import Iterable


def counted(count: int, thing: str) -> str:
    return f"{count:,} {thing}{'' if count == 1 else 's'}"


def listed(names: Iterable[str]) -> str:
    *others, last = names
    return f"{', '.join(others)} and {last}" if others else last


def shortened(text: str, most: int) -> str:
    """A user's text as one printable line."""
    line = "".join(letter if letter.isprintable() else " " for letter in str(text))
    return line if len(line) <= most else line[: most - 1] + "…"


def number(value: float | None) -> str:
    return "-" if value is None or math.isnan(value) else f"{value:z.3f}"


def p_value(p: float) -> str:
    return f"{p:.4f}" if p >= 1e-4 else f"{p:.0e}" if p > 1e-99 else "<1e-99"
