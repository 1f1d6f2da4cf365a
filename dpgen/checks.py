"""Checks that turn what a user typed into one canonical value, or say what the key accepts."""

import difflib
from collections.abc import Iterable
from numbers import Real
from typing import Any

import numpy as np

from dpgen.errors import SpecError

LARGEST = 1e100
"""Bound on locations and scales, which keeps their squares and products finite."""


def _is_number(value: object) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool)


def whole(key: str, value: Any, low: int = 1, high: int = 2**63 - 1) -> int:
    """``value`` as an int: 1e6 passes, 2.5 does not."""
    if not (_is_number(value) and low <= value <= high and value == int(value)):
        span = f"from {low:,} to {high:,}" if high < 2**63 - 1 else f"from {low:,} up (below 2**63)"
        raise SpecError(f"{key} must be a whole number {span}, got {value!r}")
    return int(value)


def number(key: str, value: Any, low: float = 1 / LARGEST, high: float = LARGEST) -> float:
    """``value`` as a float within closed bounds; positive unless told otherwise."""
    if not (_is_number(value) and low <= value <= high):
        kind = "a positive number" if 0 < low < 1e-6 else "a number"
        raise SpecError(f"{key} must be {kind} from {low:g} to {high:g}, got {value!r}")
    return float(value) + 0.0  # -0.0 and 0.0 must hash alike


def numbers(key: str, value: Any, depth: int = 1) -> Any:
    """A float, or tuples of floats nested at most ``depth`` deep."""
    try:
        array = np.asarray(value)
    except ValueError:
        array = np.asarray(None)
    if array.dtype.kind not in "iuf" or array.ndim > depth or not (np.abs(array) <= LARGEST).all():
        forms = ("a number", "a list of numbers", "a matrix", "a list of matrices")[: depth + 1]
        raise SpecError(f"{key} must be {' or '.join(forms)}, within ±{LARGEST:g}, got {value!r}")
    return _tuples((array + 0.0).tolist())


def _tuples(value: Any) -> Any:
    return tuple(map(_tuples, value)) if isinstance(value, list) else value


def flag(key: str, value: Any) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise SpecError(f"{key} must be true or false, got {value!r}")
    return bool(value)


def one_of(kind: str, name: Any, known: Iterable[str], prefix: str = "") -> str:
    """``name`` if it is known; else an error that suggests the nearest match."""
    choices = sorted(known)
    if name in choices:
        return name
    near = difflib.get_close_matches(str(name).lower(), choices, n=1)
    hint = f" Did you mean '{prefix}{near[0]}'?" if near else ""
    raise SpecError(f"unknown {kind} '{prefix}{name}'.{hint} Choose from: {', '.join(choices) or 'none'}")


def set_fields(frozen: object, **values: Any) -> None:
    """Put checked values back into a frozen dataclass, so that 2 and 2.0 make one spec."""
    for name, value in values.items():
        object.__setattr__(frozen, name, value)
