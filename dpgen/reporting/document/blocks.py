"""The parts of a report, whatever its format. All their text is plain, and each format escapes it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from matplotlib.figure import Figure

WORSE, BETTER, AT_LEAST = "†", "‡", "≥"


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Paragraph:
    text: str
    prominent: bool = False


@dataclass(frozen=True)
class TextTable:
    header: list[str]
    rows: list[list[str]]
    align: str
    """A letter for each column: l or r."""
    bold: set[tuple[int, int]] = field(default_factory=set)
    """(row, column)"""
    stubs: int = 1
    """How many of the first columns name a row, and so are repeated when the table is split."""
    caption: str = ""
    records: list[dict[str, Any]] = field(default_factory=list)
    """Its numbers, unrounded."""


@dataclass(frozen=True)
class Commands:
    lines: list[str]


@dataclass(frozen=True)
class Chart:
    """One subject, in figures that stand side by side where there is room."""

    caption: str
    figures: Mapping[str, Callable[[], Figure]]
    """What draws each, by its name."""
    dense: bool = False
    """They hold so many points that pixels take less room."""


Block = Heading | Paragraph | TextTable | Commands | Chart
