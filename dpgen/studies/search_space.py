"""Search spaces: reading what a user declares, and drawing trials from it."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from dpgen.checks import LARGEST, number, one_of, whole
from dpgen.errors import SpecError
from dpgen.evaluation.algorithms import TRUE_K
from dpgen.evaluation.pipeline import Pipeline
from dpgen.plugins import plain

Space = dict[str, Any]
"""For each parameter, a list of values or a frozen scipy.stats distribution."""

KEY = "algorithm.search_space"
RANGES = ("uniform", "loguniform", "integers")
DIGITS = 4
"""Significant digits of a drawn number, so that a paper can print the very value that ran."""


def space_of(pipeline: Pipeline, n: int, dim: int) -> Space:
    """The user's space, or else the algorithm's own without the parameters that the user has set."""
    if (given := pipeline.search_space) is not None:
        return _read(given(n, dim) if callable(given) else given)
    fixed, record = pipeline.fixed, pipeline.record
    if record.kind == "builtin":  # the arguments of a user's object are only the first trial of its own space
        fixed = fixed.union(record.arguments or ())
    return {key: values for key, values in _read(pipeline.algorithm.search_space(n, dim)).items() if key not in fixed}


def _read(space: Any) -> Space:
    if not isinstance(space, Mapping):
        raise SpecError(f"{KEY} must give the values to try for each parameter, such as {{eps: [0.2, 0.4]}}")
    return {key: _candidates(f"{KEY}.{key}", values) for key, values in space.items()}


def _candidates(key: str, values: Any) -> Any:
    if hasattr(values, "ppf"):
        return values
    if isinstance(values, Mapping) and len(values) == 1:
        return _distribution(key, *next(iter(values.items())))
    if not isinstance(values, list | tuple | range | np.ndarray) or not len(values):
        raise SpecError(f"{key} must be a list of values, or a range such as {{loguniform: [0.1, 2]}}; got {values!r}")
    if any(isinstance(value, str) and value == TRUE_K for value in values):
        raise SpecError(f"{key} cannot hold {TRUE_K}, since a method is either given K or not; set it as a parameter")
    return values.tolist() if isinstance(values, np.ndarray) else list(values)


def _distribution(key: str, name: Any, bounds: Any) -> Any:
    from scipy import stats

    one_of(f"range of {key}", name, RANGES)
    if not isinstance(bounds, list | tuple) or len(bounds) != 2:
        raise SpecError(f"{key} must give the two ends of its range, as {{{name}: [1, 10]}}")
    if name == "integers":
        low, high = (whole(key, end, low=-(2**53)) for end in bounds)
    else:
        low, high = (number(key, end) if name == "loguniform" else number(key, end, -LARGEST) for end in bounds)  # type: ignore[assignment]
    if low >= high:
        raise SpecError(f"{key} must give the low end of its range first, got {list(bounds)}")
    if name == "uniform":
        return stats.uniform(low, high - low)
    return stats.loguniform(low, high) if name == "loguniform" else stats.randint(low, high + 1)


def described(space: Space) -> dict[str, Any]:
    """As JSON, in the form that a YAML file takes."""

    def describe(values: Any) -> Any:
        if isinstance(values, list):
            return plain(values)
        name = {"randint": "integers", "reciprocal": "loguniform"}.get(values.dist.name, values.dist.name)
        return {name: plain(values.support() if name in RANGES else [*values.args, *values.kwds.items()])}

    return {key: describe(values) for key, values in space.items()}


def draw(space: Space, count: int) -> list[dict[str, Any]]:
    """Seeded random settings. More of them extend fewer, so a larger budget reuses the trials of a smaller one.

    Each value is a random quantile of its parameter's candidates, and the quantiles depend on the parameter's name
    alone. So draw i is the same trial in spaces that were scaled to different datasets, which scikit-learn's
    ParameterSampler does not promise.
    """
    columns = {
        key: _at(values, np.random.default_rng(list(key.encode())).random(count)) for key, values in space.items()
    }
    return [{key: column[index] for key, column in columns.items()} for index in range(count)]


def _at(values: Any, quantiles: Any) -> list[Any]:
    if isinstance(values, list):
        return [values[int(quantile * len(values))] for quantile in quantiles]
    if hasattr(values, "pmf"):
        return [int(value) for value in values.ppf(quantiles)]
    return np.clip([float(f"{value:.{DIGITS}g}") for value in values.ppf(quantiles)], *values.support()).tolist()
