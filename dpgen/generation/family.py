"""``like=``: a ready setting of the other dataset keys, some of which vary with the seed."""

import functools
import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

from dpgen.checks import one_of, whole
from dpgen.errors import SpecError
from dpgen.fingerprint import digest
from dpgen.generation.mixture_file import read_yaml
from dpgen.resources import CONF

RANGES = ("uniform", "log_uniform", "choice")
STRIDES = (5, 2, 3, 7, 11, 13, 19, 21, 23, 29, 31, 41, 43, 53, 59, 61, 67, 71, 73, 89)
"""Each range moves on by the square root of one of these with every seed. So any run of seeds covers every range
evenly, and no two ranges move together (Weyl, 1916)."""


@dataclass(frozen=True)
class Family:
    """Dataset keys, as in a YAML file. A value may be a range, such as ``{uniform: [1, 3]}``, and a range ``with``
    an earlier key takes the same place in it. A seed also takes one of the ``variants``, each more keys.
    """

    name: str
    content: dict[str, Any]
    part: tuple[int, int] | None = None
    """(i, m): only the i-th of m equal parts, by variant or else by the number of clusters."""

    @property
    def hash(self) -> str:
        return digest(repr(self.content))[:8]  # with the keys' order, which decides the strides

    def keys(self, seed: int) -> dict[str, Any]:
        """This seed's values, under dotted keys."""
        content, places = dict(self.content), dict[str, float]()
        variants = content.pop("variants", None) or [{}]
        if not isinstance(variants, list) or not all(isinstance(variant, dict) for variant in variants):
            raise SpecError(f"like={self.name}: variants must list sets of dataset keys")
        index, parts = self.part or (1, 1)
        seed = seed * parts + index - 1  # the parts take the whole family's seeds in turn
        turn, variant = divmod(seed, len(variants))
        own = _dotted(variants[variant])
        keys = _dotted(content) | own
        for key, value in keys.items():
            if _is_range(value):
                stride = math.isqrt(STRIDES[len(places) % len(STRIDES)] << 128) + (len(places) // len(STRIDES) << 57)
                steps = 1 + (turn + 100 * variant if key in own else seed)
                places[key] = places.get(value.get("with"), (steps * stride % 2**64 >> 11) / 2**53)
                if key == "prior.k" and len(variants) == 1:
                    places[key] = (index - 1 + places[key]) / parts
                keys[key] = _value_at(f"like={self.name}: {key}", value, places[key])
        return keys


def part_of(family: Family, part: Any) -> Family:
    if not (isinstance(part, list | tuple) and len(part) == 2):
        raise SpecError(f"like.part must be two numbers, such as [1,3] for the first of three parts; got {part!r}")
    parts = whole("like.part's second number", part[1], high=1000)
    return replace(family, part=(whole("like.part's first number", part[0], high=parts), parts))


def family_from(given: Any) -> Family:
    """From a built-in's name, a YAML file, or its keys."""
    if isinstance(given, str) and Path(given).suffix not in (".yaml", ".yml"):
        return _builtin(one_of("like", given, family_names()))
    name = "given"
    if isinstance(given, str | PathLike):
        name, given = Path(given).stem, read_yaml("like", Path(given).expanduser())
    if not isinstance(given, Mapping):
        raise SpecError(f"like must be one of {', '.join(family_names())}, or a YAML file of dataset keys")
    content = dict(given)
    return Family(str(content.pop("name", name)), content)


@functools.cache
def family_names() -> list[str]:
    return sorted(path.stem for path in (CONF / "like").glob("*.yaml"))


@functools.cache
def _builtin(name: str) -> Family:
    return family_from(CONF / "like" / f"{name}.yaml")


def _is_range(value: Any) -> bool:
    return isinstance(value, dict) and not value.keys().isdisjoint(RANGES)


def _dotted(content: dict[str, Any]) -> dict[str, Any]:
    keys: dict[str, Any] = {}
    for key, value in content.items():
        if isinstance(value, dict) and not _is_range(value):
            keys |= {key if field == "name" else f"{key}.{field}": item for field, item in value.items()}
        else:
            keys[str(key)] = value
    return keys


def _value_at(what: str, span: dict[str, Any], place: float) -> Any:
    """A whole number where both ends are. Others are rounded, so that no CPU's last bits reach the data."""
    kind = next(name for name in RANGES if name in span)
    try:
        if kind == "choice":
            return span[kind][int(place * len(span[kind]))]
        low, high = span[kind]
        is_whole = isinstance(low, int) and isinstance(high, int)
        if is_whole:  # the ends then come up as often as their neighbours
            half = math.copysign(0.499, high - low)
            low, high = low - half, high + half
        value = low + place * (high - low) if kind == "uniform" else low * math.exp(place * math.log(high / low))
    except (TypeError, ValueError, LookupError, ArithmeticError):
        raise SpecError(f"{what} must be such as {{{kind}: [1, 3]}}, got {span}") from None
    return round(value) if is_whole else float(f"{value:.3g}")
