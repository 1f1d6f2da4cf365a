"""Seeds, and the combinations of swept values."""

import itertools
import math
from collections.abc import Mapping
from typing import Any

from dpgen.checks import whole
from dpgen.errors import SpecError
from dpgen.generation.spec import Spec

MAX_JOBS = 100_000


def seeds_from(first: Any, repeats: Any) -> range:
    first = whole("seed", first, low=0)
    return range(first, first + whole("repeats", repeats, high=MAX_JOBS))


def repeated(spec: Spec, repeats: Any) -> list[Spec]:
    return [spec.with_seed(seed) for seed in seeds_from(spec.seed, repeats)]


def combinations(choices: Mapping[str, list[Any]]) -> list[dict[str, Any]]:
    """One dict for each way to choose a value for every key."""
    if math.prod(map(len, choices.values())) > MAX_JOBS:
        raise SpecError(f"a sweep may have at most {MAX_JOBS:,} jobs; list fewer values")
    if empty := [key for key, values in choices.items() if not values]:
        raise SpecError(f"{empty[0]} lists no values")
    return [dict(zip(choices, values, strict=True)) for values in itertools.product(*choices.values())]
