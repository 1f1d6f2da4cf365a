"""Telling the current runs from those that newer code has superseded."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from dpgen.evaluation.records import Run


def split_superseded(runs: Iterable[Run]) -> tuple[list[Run], list[Run]]:
    """The runs of each algorithm's latest version, and the others. Each list keeps the order given.

    A run is superseded if a newer run of the same name and target depends on another state of anything.
    """
    runs = list(runs)
    latest: dict[tuple[str, str | None], dict[str, str]] = defaultdict(dict)
    changed: dict[str, str] = {}
    superseded = set()
    for run in sorted(runs, key=_last_current, reverse=True):
        algorithm = run.algorithm
        # A run whose target was not recorded is known by its name alone.
        states = [latest[algorithm.name, target] for target in dict.fromkeys([algorithm.target, None])]
        if _conflicts(algorithm.depends_on, states[0]) or (run.created or "") < changed.get(algorithm.identity, ""):
            superseded.add(run)
            continue
        for state in states:
            state.update({key: value for key, value in algorithm.depends_on.items() if key not in state})
        if run.changed_at:
            changed[algorithm.identity] = max(run.changed_at, changed.get(algorithm.identity, ""))
    return [run for run in runs if run not in superseded], [run for run in runs if run in superseded]


def outdated(runs: Iterable[Run]) -> set[str]:
    """The identities of algorithms whose code has changed since, as a newer run under another name shows."""
    latest: dict[str, str] = {}
    found = set()
    for run in sorted(runs, key=_last_current, reverse=True):
        algorithm = run.algorithm
        code = {key: value for key, value in algorithm.depends_on.items() if key.startswith(("module ", "file "))}
        if "code" in algorithm.depends_on and algorithm.target and "<" not in algorithm.target:
            code[f"code {algorithm.target}"] = algorithm.depends_on["code"]
        if _conflicts(code, latest):
            found.add(algorithm.identity)
        latest = code | latest
    return found


def _last_current(run: Run) -> str:
    return run.confirmed or run.created or ""


def _conflicts(depends_on: Mapping[str, str], latest: Mapping[str, str]) -> bool:
    return any(latest.get(key, value) != value for key, value in depends_on.items())
