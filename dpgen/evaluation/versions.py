"""Telling the current runs from those that newer code has superseded."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from dpgen.evaluation.dependencies import ABSENT
from dpgen.evaluation.records import AlgorithmRecord, Run
from dpgen.fingerprint import digest


def split_superseded(runs: Iterable[Run]) -> tuple[list[Run], list[Run]]:
    """The runs of each algorithm's latest version, and the others. Each list keeps the order given.

    A run is superseded if a newer run of the same name and target depends on another state of anything.
    """
    runs = list(runs)
    latest: dict[tuple[str, str | None], dict[str, str]] = defaultdict(dict)
    changed: dict[str, str] = {}
    superseded = set()
    for run in sorted(runs, key=recency, reverse=True):
        algorithm, state = run.algorithm, _state(run)
        # A run whose target was not recorded is known by its name alone.
        newer = [latest[algorithm.name, target] for target in dict.fromkeys([algorithm.target, None])]
        if _conflicts(state, newer[0]) or (run.created or "") < changed.get(algorithm.identity, ""):
            superseded.add(run)
            continue
        for known in newer:
            known.update(state)
        if run.changed_at:
            changed[algorithm.identity] = max(run.changed_at, changed.get(algorithm.identity, ""))
    return [run for run in runs if run not in superseded], [run for run in runs if run in superseded]


def outdated(runs: Iterable[Run]) -> set[str]:
    """The identities of algorithms whose code has changed since, as a newer run under another name shows."""
    latest: dict[str, str] = {}
    found = set()
    for run in sorted(runs, key=recency, reverse=True):
        algorithm = run.algorithm
        code = {key: value for key, value in algorithm.depends_on.items() if key.startswith(("module ", "file "))}
        if "code" in algorithm.depends_on and algorithm.target and not _is_anonymous(algorithm):
            code[f"code {algorithm.target}"] = algorithm.depends_on["code"]
        if _conflicts(code, latest):
            found.add(algorithm.identity)
        latest = code | latest
    return found


def recency(run: Run) -> tuple[bool, bool, str]:
    """Sorts runs by when they were last current.

    A run that lacked a library tells nothing of the latest code. A run of format 1 is dated by its file, which a
    copy makes new.
    """
    algorithm = run.algorithm
    is_format_1 = algorithm.target is None or (algorithm.kind == "program" and "code" in algorithm.depends_on)
    return ABSENT not in algorithm.packages.values(), not is_format_1, run.confirmed or run.created or ""


def _state(run: Run) -> dict[str, str]:
    """What the run depended on. A key with the identity in it holds only among runs of the same settings."""
    algorithm = run.algorithm
    state = dict(algorithm.depends_on) | {f"version {algorithm.identity}": algorithm.version or ""}
    if _is_anonymous(algorithm) and "code" in state:
        state |= {f"code {algorithm.identity}": state["code"], "code": "anonymous"}
    if algorithm.kind == "program" and run.ok and not algorithm.search:  # another interpreter is another file
        files = [key for key in algorithm.depends_on if key.startswith("file ")]
        state[f"files {algorithm.identity}"] = digest(sorted(files))
    return state


def _is_anonymous(algorithm: AlgorithmRecord) -> bool:
    """A lambda or a nested function, of which one line of source can make many."""
    return algorithm.kind == "python" and "<" in (algorithm.target or "")


def _conflicts(state: Mapping[str, str], latest: Mapping[str, str]) -> bool:
    return any(latest.get(key, value) != value for key, value in state.items())
