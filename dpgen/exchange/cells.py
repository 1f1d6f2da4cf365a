"""What the text of one cell, or of one heading, stands for."""

import re
import unicodedata
from decimal import Decimal

MISSING = ("", "?", "na", "n/a", "nan", "-nan", "<na>", "null", "#n/a")
"""In lower case."""
NUMBER = r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d{1,3})?"
SPREADSHEET_ERROR = r"#(N/A|[A-Z/0]+[!?])"
FEATURE_MARK = "e0"
"""Export ends a column's first number in this where its name would mislead. Every program reads 3e0 as 3."""

is_number = re.compile(NUMBER, re.ASCII).fullmatch
is_marked = re.compile(rf"-?[\d.]+{FEATURE_MARK}").fullmatch
is_class_name = re.compile(
    r"(true[ _]?)?(label|class|cluster)(e?s|[ _]?(id|label|name))?|target|(ground[ _]?)?truth|species|variety|y_true",
    re.IGNORECASE,
).fullmatch
is_unnamed = re.compile(r"Unnamed: \d+(\.\d+)?|__index_level_\d+__|\.\.\.1").fullmatch
"""As the row names of R and the index of pandas are."""
is_id_name = re.compile(r"(?i:(.*[\W_]|row)?id)|.*[a-z](Id|ID)").fullmatch
"""id, sample_id, Sample ID and sampleId."""
is_counter_name = re.compile(r"(?i)index|idx|row|rownames?|row\.names|no\.?|nr|#").fullmatch
"""A name that row numbers often have, but a measurement can have too."""


def clean(text: str) -> str:
    """One spelling for texts that look the same."""
    return unicodedata.normalize("NFC", text).strip().strip("\0")


def is_word(text: str) -> bool:
    """Text that could not stand in a column of numbers."""
    return not is_number(text.replace(",", ".")) and text.lower() not in (*MISSING, "noise", "inf", "-inf")


def whole_number(text: str) -> int | None:
    """3, 3.0 and 3.000e+00 are all 3."""
    if not is_number(text):
        return None
    value = Decimal(text)
    return int(value) if value == value.to_integral_value() else None
