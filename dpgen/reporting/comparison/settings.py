"""The settings behind a run, and short names that tell runs and scenarios apart."""

import json
import math
from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Any

from dpgen.evaluation.results import RESULT_KEYS
from dpgen.generation.origin import ROW_NAMES
from dpgen.reporting.comparison.metrics import Run
from dpgen.reporting.pictures.view import shortened

Settings = dict[str, Any]
_NOT_SETTINGS = {"dataset", "k_true", *RESULT_KEYS}


def settings_of(run: Run) -> Settings:
    """What made the run's dataset, under the command line's keys."""
    settings = {key: value for key, value in run.items() if key not in _NOT_SETTINGS}
    for typed, name in ROW_NAMES.items():
        if name in settings:
            settings[typed] = settings.pop(name)
    if settings.get("clusters") is not None:
        settings.pop("alpha", None)  # it follows from clusters
    return settings


def identity(value: Any) -> str:
    return json.dumps(value, sort_keys=True)


def sort_key(value: Any) -> tuple[float, str]:
    """Numbers by size, then all else as text."""
    return (value, "") if isinstance(value, int | float) else (math.inf, identity(value))


def shown(value: Any) -> str:
    if value is None:
        return "unset"
    return shortened(value if isinstance(value, str) else json.dumps(value).removesuffix(".0"), 40)


def varying(many: list[Settings]) -> list[str]:
    """The keys that differ among those that have them. A field that differs only with its plug-in does not."""
    seen: dict[tuple[str, str], set[str]] = defaultdict(set)
    for settings in many:
        for key, value in settings.items():
            owner = settings.get(key.partition(".")[0]) if "." in key else None
            seen[key, identity(owner)].add(identity(value))
    return list(dict.fromkeys(key for (key, _), values in seen.items() if len(values) > 1))


def swept_keys(scenarios: list[Settings]) -> list[str]:
    """The size of imported data, and the numbers inside a given mixture, are nobody's choice of a setting."""
    drawn = [scenario for scenario in scenarios if "source" not in scenario]
    return [key for key in varying(drawn) if key == "mixture.of" or not key.startswith(("mixture.", "scenario"))]


def scenario_names(scenarios: list[Settings]) -> list[str]:
    keys = swept_keys(scenarios)
    sources = Counter(scenario["source"] for scenario in scenarios if "source" in scenario)

    def name(scenario: Settings) -> str:
        if sources[scenario.get("source")] > 1:  # as it ends the folder's name
            return f"{shortened(scenario['source'], 50)} {scenario['content'][:8]}"
        if given := scenario.get("scenario") or scenario.get("source"):
            return shortened(given, 60)
        chosen = dict.fromkeys(["mixture", "mixture.of", *(keys or ["alpha", "clusters", "n", "dim"])])
        return " ".join(f"{key}={shown(scenario[key])}" for key in chosen if scenario.get(key) is not None)

    return _distinct(map(name, scenarios))


def algorithm_names(algorithms: list[tuple[str, Settings]]) -> list[str]:
    """Each name, with the parameters that set it apart from its namesakes."""

    def name(algorithm: str, parameters: Settings) -> str:
        namesakes = [other for called, other in algorithms if called == algorithm]
        keys = [key for key in parameters if any(key not in o or o[key] != parameters[key] for o in namesakes)]
        words = [f"{key}={shown(parameters[key])[: 6 if key == 'code' else None]}" for key in keys]
        return shortened(algorithm, 60) + (f" ({shortened(', '.join(words), 80)})" if words else "")

    return _distinct(name(*algorithm) for algorithm in algorithms)


def _distinct(names: Iterable[str]) -> list[str]:
    seen: Counter[str] = Counter()
    numbered = []
    for name in names:
        seen[name] += 1
        numbered.append(name if seen[name] == 1 else f"{name} #{seen[name]}")
    return numbered
