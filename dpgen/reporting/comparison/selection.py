"""Choosing the runs to compare, and saying why the others were left out."""

from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import PurePath
from typing import Any

from dpgen.checks import one_of
from dpgen.errors import SpecError
from dpgen.evaluation.records import Run
from dpgen.evaluation.versions import split_superseded
from dpgen.reporting.comparison.metrics import COSTS, Metric
from dpgen.reporting.comparison.settings import (
    Settings,
    by_dataset,
    dataset_name,
    parameters_of,
    settings_of,
    shown,
    sort_key,
)
from dpgen.reporting.wording import counted, listed, shortened

Filters = dict[str, list[Any]]
MOST_LISTED = 12
VERSION_KEYS = ("algorithm.code", "algorithm.version")


def as_filters(where: Mapping[str, Any]) -> Filters:
    return {
        key: list(value) if isinstance(value, list | tuple | set | range) else [value] for key, value in where.items()
    }


def select(runs: list[Run], filters: Filters, other_keys: Iterable[str] = ()) -> list[Run]:
    """The runs that have one of each key's values. A value that no run has is taken for a slip, and refused.

    A key that ends in ``!`` excludes its values. ``algorithm.FIELD`` leaves alone the algorithms that have no such
    field, and a filter on a version those that never had it. ``other_keys`` are what a misspelt key may have meant.
    """
    if not filters:
        return runs
    facts = list(map(_facts, runs))
    known, chosen = {key for fact in facts for key in fact}, facts
    for typed, values in filters.items():
        key = one_of("key", typed.removesuffix("!"), known.union(other_keys))
        _check_values(key, values, facts)
        if key != typed:
            chosen = [fact for fact in chosen if not _has(fact, key, values)]
        elif key in VERSION_KEYS:
            named = {fact["algorithm"] for fact in facts if _has(fact, key, values)}
            chosen = [fact for fact in chosen if _has(fact, key, values) or fact["algorithm"] not in named]
        else:
            of_some = key.startswith("algorithm.")
            chosen = [fact for fact in chosen if _has(fact, key, values) or (of_some and key not in fact)]
    if not chosen:
        raise SpecError(f"no run passes the filters on {' and '.join(filters)} at once")
    kept = set(map(id, chosen))
    return [run for run, fact in zip(runs, facts, strict=True) if id(fact) in kept]


def still_current(chosen: list[Run], every: list[Run], filters: Filters) -> tuple[list[Run], list[str]]:
    """A filter that hides an algorithm's newer runs does not bring its older ones back, unless it names a version."""
    if not filters or any(key.removesuffix("!") in VERSION_KEYS for key in filters):
        return chosen, []
    superseded = set(split_superseded(every)[1])
    older = [run for run in chosen if run in superseded]
    if len(older) == len(chosen):
        raise SpecError(
            f"newer code has superseded all that the filters choose: {_versions(older)}. "
            "Make those runs again, or choose that version with algorithm.code="
        )
    return [run for run in chosen if run not in superseded], _superseded_note(older)


def _facts(run: Run) -> Settings:
    """Neither the status nor a score is among them: choosing by those would hide an algorithm's bad runs."""
    algorithm = run.algorithm
    return settings_of(run) | {
        **{f"algorithm.{key}": value for key, value in parameters_of(algorithm).items()},
        "algorithm": algorithm.name,
        "algorithm.code": algorithm.code,
        "algorithm.version": algorithm.version,
        "preprocess": "+".join(step["name"] for step in algorithm.preprocess) or "none",
        "algorithm_seed": run.seed,
        "given_k": run.given_k,
        "tuned": algorithm.search is not None,
        "k_true": run.dataset.k_true,
        "dataset": dataset_name(run.dataset),
        "machine": run.fit.machine,
        "threads": run.fit.threads,
    }


def _check_values(key: str, values: list[Any], facts: list[Settings]) -> None:
    for value in values:
        if not any(_has(fact, key, [value]) for fact in facts):
            stored = {shown(fact[key]): fact[key] for fact in facts if key in fact}
            names = sorted(stored, key=lambda name: sort_key(stored[name]))
            names = names if len(names) <= MOST_LISTED else [*names[:MOST_LISTED], "..."]
            raise SpecError(f"no run has {key}={shown(value)}; they have {', '.join(names)}")


def _has(fact: Settings, key: str, values: list[Any]) -> bool:
    if key == "algorithm.code":  # reports show only the start of the hash
        return any(fact[key].startswith(str(value)) for value in values)
    if key == "dataset":
        return any(fact[key] == PurePath(str(value)).name for value in values)
    return key in fact and fact[key] in values


def comparable(given: Iterable[Run], metric: Metric) -> tuple[list[Run], list[str]]:
    """The runs that can be ranked together by a metric, and a sentence about each kind that cannot."""
    runs, older = split_superseded(given)
    if not runs:
        raise SpecError("there are no runs to compare")
    notes = _superseded_note(older)

    def leave_out(unwanted: list[Run], reason: str) -> None:
        nonlocal runs
        if len(unwanted) == len(runs):
            raise SpecError(f"no run can be ranked by metric={metric.name}, since {reason}")
        if unwanted:
            notes.append(f"Left out, since {reason}: {_tally(run.algorithm.name for run in unwanted)}.")
            dropped = set(unwanted)
            runs = [run for run in runs if run not in dropped]

    leave_out([run for run in runs if run.dataset.k_true is None], "the data have no labels to score against")
    if not metric.fair_given_k:
        leave_out([run for run in runs if run.given_k], "the true number of clusters was given")
    if metric.name in COSTS:
        leave_out([run for run in runs if run.ok and metric.of(run) is None], "the cost was never measured")
        if not any(run.ok for run in runs):
            raise SpecError(f"no run has a value of metric={metric.name}")
    if metric.needs == "probabilities":
        soft = {run.algorithm.identity for run in runs if metric.of(run) is not None}
        hard = [run for run in runs if run.algorithm.identity not in soft]
        leave_out(hard, "it needs probabilities from both the algorithm and the data")
    if metric.name == "seconds":
        if len(machines := {run.fit.machine for run in runs if run.fit.machine}) > 1:
            first = min(machines)
            raise SpecError(f'times from different machines are not compared; choose one, as in machine="{first!r}"')
        threads = usual_setup(runs)[1]
        others = [run for run in runs if run.fit.threads not in (None, threads)]
        leave_out(others, f"only times on {counted(threads or 1, 'thread')} are compared")
    return runs, notes


def shared(runs: list[Run]) -> list[Run]:
    """The runs on the datasets that every algorithm was run on; or, with none such, that the most algorithms were."""
    datasets = by_dataset(runs)
    attempted = {name: frozenset(run.algorithm.identity for run in each) for name, each in datasets.items()}
    counts = Counter(attempted.values())
    fullest = max(counts, key=lambda keys: (len(keys), counts[keys], sorted(keys)))
    return [run for name, each in datasets.items() if attempted[name] == fullest for run in each]


def usual_setup(runs: Iterable[Run]) -> tuple[str | None, int | None]:
    """The machine and the number of threads with the most runs."""
    setups = Counter((run.fit.machine, run.fit.threads) for run in runs if run.fit.machine)
    return max(sorted(setups, key=str), key=setups.__getitem__, default=(None, None))


def _superseded_note(older: list[Run]) -> list[str]:
    return [f"Left out, since newer code has superseded them: {_versions(older)}."] if older else []


def _versions(runs: list[Run]) -> str:
    return _tally(f"{run.algorithm.name} (code {run.algorithm.code[:6]})" for run in runs)


def _tally(names: Iterable[str]) -> str:
    return listed(f"{counted(count, 'run')} of {shortened(name, 60)}" for name, count in Counter(names).items())
