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


def number(value: float | None, digits: int = 3) -> str:
    return "-" if value is None or math.isnan(value) else f"{value:z.{digits}f}"


def significant(value: float | None, digits: int = 3) -> str:
    """With so many significant digits, and never an exponent."""
    if not value or math.isnan(value):
        return number(value, 0)
    return number(value, min(6, max(0, digits - 1 - math.floor(math.log10(abs(value))))))


def p_value(p: float) -> str:
    return f"{p:.4f}" if p >= 1e-4 else f"{p:.0e}" if p > 1e-99 else "<1e-99"
