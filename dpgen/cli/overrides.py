"""Reading ``key=value`` as it was typed."""

import glob
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import QuotedString
from hydra.errors import HydraException

from dpgen.errors import SpecError
from dpgen.studies.sweep import MAX_JOBS

TEXT_KEYS = frozenset({"out", "data", "file", "labels", "label", "column", "name", "mixture", "run"}) | {
    *("id", "sep", "sheet"),
    *(f"algorithm.{field}" for field in ("run", "name", "version")),
}
"""Paths and names. Hydra's grammar would turn 2024_01 into a number, and refuse accents and brackets."""
SWEPT_TEXT_KEYS = frozenset({"data", "labels", "mixture"})
TEXT_LIST_KEYS = frozenset({"columns"})
TEXT_FILTERS = frozenset({"algorithm", "algorithm.code", "dataset", "machine", "mixture.of", "source"})

_PARSER = OverridesParser.create()


@dataclass(frozen=True)
class Override:
    key: str
    values: list[Any]
    """More than one make a sweep."""


def read_override(argument: str, command: str, multirun: bool) -> Override:
    key, _, text = argument.partition("=")
    key = key.lstrip("+")  # Hydra's way to add a key; unknown keys are refused with it or without
    if not text:
        raise SpecError(f"{key} has no value; write {key}=VALUE with no space around the =")
    if key in TEXT_KEYS:
        swept = multirun and key in SWEPT_TEXT_KEYS and not Path(text).exists()
        values = [_unquoted(part) for part in (text.split(",") if swept else [text])]
        if key == "data":
            values = [match for value in values for match in _matches(value)]
            if len(values) > 1 and not multirun:
                raise SpecError(f"data={text} matches {len(values):,} datasets; add -m to run each of them")
        return Override(key, values)
    if key in TEXT_LIST_KEYS:
        return Override(key, [split_names(text)])
    if (command, key) == ("gallery", "alpha") and "," in text and "[" not in text:
        text = f"[{text}]"  # one picture has a row for each
    if re.fullmatch(r"[1-9]\d{0,2}(,\d{3})+", text) and ",0" in text:
        raise SpecError(f"{key}={text} reads as a list; for one number write {key}={text.replace(',', '_')}")
    try:
        parsed = _PARSER.parse_override(f"key={text}")
    except HydraException:
        return Override(key, [text])  # plain text; the key's own check says if that will not do
    if not parsed.is_sweep_override():
        return Override(key, [parsed.value()])
    if not multirun:
        raise SpecError(f"{key}={text} is a list of values; add -m to run each of them")
    if not parsed.is_discrete_sweep() or ("glob(" in text):
        raise SpecError(f"{key}={text} cannot be swept; give values such as 1,2,3 or range(0,10)")
    values = [_plain(value) for value, _ in zip(parsed.sweep_iterator(), range(MAX_JOBS + 1), strict=False)]
    if not values:
        raise SpecError(f"{key}={text} holds no values")
    return Override(key, values)


def read_filter(argument: str, command: str) -> Override:
    """The values that a key may have, which need no -m."""
    key, _, text = argument.partition("=")
    if text and key in TEXT_FILTERS:
        return Override(key, split_names(text))
    return read_override(argument, command, multirun=True)


def split_names(text: str) -> list[str]:
    names = re.findall(r"""\s*('[^']*'|"[^"]*"|[^,]+)""", text[1:-1] if text[0] + text[-1] == "[]" else text)
    return [_unquoted(name.strip()) for name in names]


def _matches(pattern: str) -> list[str]:
    """A shell does not expand the * in key=value. Only that character is special here."""
    if "*" not in pattern or Path(pattern).exists():
        return [pattern]
    escaped = "*".join(map(glob.escape, str(Path(pattern).expanduser()).split("*")))
    return sorted(path for path in glob.glob(escaped) if Path(path).is_dir()) or [pattern]  # noqa: PTH207


def _unquoted(text: str) -> str:
    """Hydra's users are used to a second layer of quotes, which is not needed but does no harm."""
    quoted = re.fullmatch(r"'([^']+)'|\"([^\"]+)\"", text)
    return quoted[1] or quoted[2] if quoted else text


def _plain(value: Any) -> Any:
    if isinstance(value, list):
        return [_plain(item) for item in value]
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    return value.text if isinstance(value, QuotedString) else value
