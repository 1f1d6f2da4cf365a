"""What the text of one cell stands for."""

import re
from decimal import Decimal

MISSING = ("", "?", "na", "n/a", "nan", "-nan", "<na>", "null", "#n/a")
"""In lower case."""
NUMBER = r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d{1,3})?"
SPREADSHEET_ERROR = r"#(N/A|[A-Z/0]+[!?])"

_NUMBER = re.compile(NUMBER, re.ASCII)
_LABEL_NAME = re.compile(
    r"(true[ _]?)?(label|class|cluster)(e?s|[ _]?(id|label|name))?|target|(ground[ _]?)?truth|species|variety|y_true"
)
_FORMULA = re.compile(r"'*[=+\-@\t\r]")


def is_number(text: str) -> bool:
    return bool(_NUMBER.fullmatch(text))


def is_word(text: str) -> bool:
    """Text that could not stand in a column of numbers."""
    return not is_number(text.replace(",", ".")) and text.lower() not in (*MISSING, "noise", "inf", "-inf")


def is_label_name(text: str) -> bool:
    """A heading under which people put the true classes."""
    return bool(_LABEL_NAME.fullmatch(text.lower()))


def whole_number(text: str) -> int | None:
    """3, 3.0 and 3.000e+00 are all 3."""
    if not is_number(text):
        return None
    value = Decimal(text)
    return int(value) if value == value.to_integral_value() else None


def as_spreadsheet_text(name: str) -> str:
    """An apostrophe keeps a spreadsheet from running the name as a formula."""
    return f"'{name}" if _FORMULA.match(name) else name


def from_spreadsheet_text(text: str) -> str:
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text
