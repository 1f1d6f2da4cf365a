"""Reading ``key=value`` as it was typed."""

import glob
import math
import random
import re
from dataclasses import dataclass
from decimal import Decimal
from itertools import islice
from pathlib import Path
from typing import Any

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Glob, QuotedString, RangeSweep
from hydra.errors import HydraException

from dpgen.checks import one_of
from dpgen.errors import SpecError
from dpgen.studies.grid import MAX_JOBS

TEXT_KEYS = frozenset({"out", "data", "file", "labels", "label", "column", "name", "mixture", "run"}) | {
    *("id", "sep", "sheet", "focus", "figures", "like.hash"),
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
    deletes: bool = False
    """It is ``~key``, and its value, if any, is the one to delete."""
    is_choice: bool = False
    """Its values are options of a config group, tuples of such, or None."""

    @property
    def is_text(self) -> bool:
        return self.key in TEXT_KEYS | TEXT_LIST_KEYS


def key_of(word: str) -> str:
    """A + is Hydra's way to add a key; unknown keys are refused with it or without."""
    return word.partition("=")[0].lstrip("+~")


def read_override(word: str, command: str, multirun: bool, options: list[str]) -> Override:
    """``options`` are those of the config group that the key names, if it names one."""
    key, text = key_of(word), word.partition("=")[2]
    if word.startswith("~"):
        return Override(key, [parse_value(text) if text and not options else None], True, bool(options))
    if not text:
        raise SpecError(f"{key} has no value; write {key}=VALUE with no space around the =")
    if key in TEXT_KEYS:
        return Override(key, _texts(key, text, multirun))
    if key in TEXT_LIST_KEYS:
        return Override(key, [split_names(text)])
    if (command, key) == ("gallery", "alpha") and "," in text and "[" not in text:
        text = f"[{text}]"  # one picture has a row for each
    values = [text] if text in options else _values(key, text, multirun, options)
    if not options or any(isinstance(value, dict) or (key == "like" and _is_file(value)) for value in values):
        return Override(key, values)
    return Override(key, [_choice(key, value, options) for value in values], is_choice=True)


def read_filter(word: str) -> list[Any]:
    """The values that a key may have, or after ``key!=`` may not have. They need no -m."""
    key, text = key_of(word), word.partition("=")[2]
    return split_names(text) if text and key.rstrip("!") in TEXT_FILTERS else read_override(word, "", True, []).values


def parse_value(text: str) -> Any:
    """One value in Hydra's grammar."""
    return _values("key", text, multirun=True, options=[])[0]


def _texts(key: str, text: str, multirun: bool) -> list[str]:
    swept = multirun and key in SWEPT_TEXT_KEYS and not Path(text).exists()
    values = [_unquoted(part) for part in (text.split(",") if swept else [text])]
    if key == "data":
        values = [match for value in values for match in _matches(value)]
        if len(values) > 1 and not multirun:
            raise SpecError(f"data={text} matches {len(values):,} datasets; add -m to run each of them")
    return values


def _values(key: str, text: str, multirun: bool, options: list[str]) -> list[Any]:
    if re.fullmatch(r"[1-9]\d{0,2}(,\d{3})+", text) and ",0" in text:
        raise SpecError(f"{key}={text} reads as a list; for one number write {key}={text.replace(',', '_')}")
    try:
        parsed = _PARSER.parse_override(f"key={text}")
    except (HydraException, RecursionError):
        return [text]  # plain text; the key's own check says if that will not do
    sweep = parsed.value()
    if not parsed.is_sweep_override():
        return [sweep]
    if not multirun:
        raise SpecError(f"{key}={text} is a list of values; add -m to run each of them")
    if isinstance(sweep, Glob) and options:
        values: list[Any] = sweep.filter(options)
    elif isinstance(sweep, RangeSweep):
        values = _range(f"{key}={text}", sweep)
    elif isinstance(sweep, Glob):
        raise SpecError(f"{key}={text} cannot be swept: glob() chooses among the files of a config group")
    elif parsed.is_discrete_sweep():
        values = [_plain(value) for value in islice(parsed.sweep_iterator(), MAX_JOBS + 1)]
    else:
        raise SpecError(f"{key}={text} cannot be swept; give values such as 1,2,3 or range(0,10)")
    if not values:
        raise SpecError(f"{key}={text} holds no values")
    return values


def _range(word: str, sweep: RangeSweep) -> list[Any]:
    """In decimal: Hydra adds binary fractions, whose errors show in the values and can add one at the end."""
    ends: list[Any] = [sweep.start, sweep.stop, sweep.step]
    start, stop, step = (Decimal(end if isinstance(end, int) else f"{end:.15g}") for end in ends)
    if not (step and start.is_finite() and stop.is_finite() and step.is_finite()):
        raise SpecError(f"{word} has no end; a range takes finite numbers, and a step that is not 0")
    kind = int if all(isinstance(end, int) for end in ends) else float
    values = [kind(start + step * index) for index in range(min(math.ceil((stop - start) / step), MAX_JOBS + 1))]
    return random.sample(values, len(values)) if sweep.shuffle else values


def _choice(key: str, value: Any, options: list[str]) -> Any:
    if isinstance(value, list):
        return tuple(one_of(key, str(item), options) for item in value)
    # Hydra itself looks for an option in a folder of the group.
    return value if value is None or "/" in str(value) else one_of(key, str(value), options)


def _is_file(value: Any) -> bool:
    return str(value).endswith((".yaml", ".yml"))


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
