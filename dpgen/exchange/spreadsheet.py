"""Keeping users' text from running as a formula when a spreadsheet opens our CSV."""

import re

_FORMULA = re.compile(r"'* *[=+\-@\t\r\n]")


def escape_formula(text: str) -> str:
    return f"'{text}" if _FORMULA.match(text) else text


def unescape_formula(text: str) -> str:
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text
