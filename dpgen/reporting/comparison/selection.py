"""Choosing the runs to compare."""

from collections.abc import Iterable, Mapping
from pathlib import PurePath
from typing import Any

from dpgen.checks import one_of
from dpgen.errors import SpecError
from dpgen.reporting.comparison.metrics import Run
from dpgen.reporting.comparison.settings import Settings, settings_of, shown, sort_key

Filters = dict[str, list[Any]]
RUN_KEYS = ("algorithm", "algorithm_seed", "given_k", "k_true", "machine")
"""Neither the status nor a score is among them: choosing by those would hide an algorithm's bad runs."""
MOST_LISTED = 12


def as_filters(where: Mapping[str, Any]) -> Filters:
    return {
        key: list(value) if isinstance(value, list | tuple | set | range) else [value] for key, value in where.items()
    }


def select(runs: list[Run], filters: Filters, other_keys: Iterable[str] = ()) -> list[Run]:
    """The runs that have one of each key's values. A value that no run has is taken for a slip, and refused.

    ``algorithm.FIELD`` leaves alone the algorithms that have no such field. ``other_keys`` are those that a
    misspelt key may have meant.
    """
    if not filters:
        return runs
    facts = list(map(_facts, runs))
    known = {key for fact in facts for key in fact}
    for key, values in filters.items():
        one_of("key", key, known.union(other_keys))
        stored = list({repr(fact[key]): fact[key] for fact in facts if key in fact}.values())
        for value in values:
            if not any(_matches(key, found, value) for found in stored):
                listed = [shown(found) for found in sorted(stored, key=sort_key)]
                more = ", ..." * (len(listed) > MOST_LISTED)
                raise SpecError(f"no run has {key}={shown(value)}; they have {', '.join(listed[:MOST_LISTED])}{more}")
    chosen = [run for run, fact in zip(runs, facts, strict=True) if _passes(fact, filters)]
    if not chosen:
        raise SpecError(f"no run passes the filters on {' and '.join(filters)} at once")
    return chosen


def _facts(run: Run) -> Settings:
    fields = {f"algorithm.{key}": value for key, value in run["parameters"].items()}
    return settings_of(run) | fields | {key: run.get(key) for key in RUN_KEYS} | {"dataset": _name(run["dataset"])}


def _name(folder: Any) -> str:
    return PurePath(str(folder)).name


def _passes(fact: Settings, filters: Filters) -> bool:
    return all(
        any(_matches(key, fact[key], value) for value in values) if key in fact else key.startswith("algorithm.")
        for key, values in filters.items()
    )


def _matches(key: str, found: Any, wanted: Any) -> bool:
    if key == "algorithm.code":  # names show only the start of the hash
        return bool(found.startswith(str(wanted)))
    return bool(found == (_name(wanted) if key == "dataset" else wanted))
