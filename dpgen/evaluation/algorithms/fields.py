"""The kinds of field that a ready-made algorithm has, and their checks."""

from functools import partial
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from dpgen.checks import flag, number, one_of, whole
from dpgen.errors import SpecError
from dpgen.evaluation.algorithms import TRUE_K


def _cluster_count(key: str, value: Any) -> int | str:
    if isinstance(value, str) and value != TRUE_K:
        raise SpecError(f"{key} must be {TRUE_K} or a whole number from 1 up, got {value!r}")
    return value if isinstance(value, str) else whole(key, value)


def _metric(key: str, value: Any) -> Any:
    if value == "precomputed" or not (isinstance(value, str) or callable(value)):
        raise SpecError(f"{key} must name a distance between rows, such as euclidean or cosine, got {value!r}")
    return {"l2": "euclidean", "l1": "manhattan", "cityblock": "manhattan"}.get(value, value)


ClusterCount = Annotated[int | Literal["true_k"], _cluster_count]
Metric = Annotated[str, _metric]
NonNegative = Annotated[float, partial(number, low=0)]
Share = Annotated[float, partial(number, low=0, high=1)]
CovarianceType = Literal["full", "tied", "diag", "spherical"]
MixtureStart = Literal["kmeans", "k-means++", "random", "random_from_data"]


def checked(key: str, annotation: Any, value: Any) -> Any:
    """``value`` in its one canonical form, so that 2 and 2.0 are one setting. An int or a float must be positive."""
    kinds = get_args(annotation) if get_origin(annotation) in (Union, UnionType) else (annotation,)
    if value is None and NoneType in kinds:
        return None
    kind = kinds[0]
    if get_origin(kind) is Annotated:
        return get_args(kind)[1](key, value)
    if get_origin(kind) is Literal:
        return one_of(key, value, get_args(kind))
    checks: dict[Any, Any] = {int: whole, float: number, bool: flag}
    return checks[kind](key, value) if kind in checks else value


def refuse_scale_beside(settings: Any, scale: str, field: str) -> None:
    """A scale multiplies an automatic value, so it would be ignored beside a given one."""
    if getattr(settings, scale) != 1 and getattr(settings, field) is not None:
        raise SpecError(f"algorithm.{scale} multiplies the automatic {field}, so it cannot go with algorithm.{field}")
