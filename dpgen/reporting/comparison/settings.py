"""The settings behind a run, and short names that tell runs and scenarios apart."""

import json
import math
from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Any

from dpgen.evaluation.records import AlgorithmRecord, Run
from dpgen.generation.origin import DatasetRecord, Imported
from dpgen.reporting.wording import shortened
from dpgen.storage.writing import folder_name

Settings = dict[str, Any]


def settings_of(run: Run) -> Settings:
    """What made the run's dataset, under the command line's keys, and its place in a suite."""
    settings = dict(run.dataset.origin.spec)
    if settings.get("clusters") is not None:
        settings.pop("alpha", None)  # it follows from clusters
    return settings | {key: name for key, name in (("track", run.track), ("scenario", run.scenario)) if name}


def dataset_name(dataset: DatasetRecord) -> str:
    """A dataset is known by its folder's name, wherever that folder is and whether or not it was stored."""
    if dataset.folder:
        return dataset.folder.name
    origin = dataset.origin
    return f"{origin.source}-{origin.content[:8]}" if isinstance(origin, Imported) else folder_name(dict(origin.spec))


def by_dataset(runs: Iterable[Run]) -> dict[str, list[Run]]:
    grouped = defaultdict(list)
    for run in runs:
        grouped[dataset_name(run.dataset)].append(run)
    return grouped


def as_json(value: Any) -> str:
    return json.dumps(value, sort_keys=True)


def sort_key(value: Any) -> tuple[float, str]:
    """Numbers by size, then all else as text."""
    return (value, "") if isinstance(value, int | float) else (math.inf, as_json(value))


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
            seen[key, as_json(owner)].add(as_json(value))
    return list(dict.fromkeys(key for (key, _), values in seen.items() if len(values) > 1))


def swept_keys(scenarios: list[Settings]) -> list[str]:
    """The size of imported data, and the numbers inside a given mixture, are nobody's choice of a setting."""
    drawn = [scenario for scenario in scenarios if "source" not in scenario]
    chosen = ("mixture.of", "mixture.truth", "mixture.truth_settings")
    return [key for key in varying(drawn) if key in chosen or not key.startswith(("mixture.", "scenario", "track"))]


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

    return distinct(map(name, scenarios))


def algorithm_names(algorithms: list[AlgorithmRecord]) -> list[str]:
    """Each name after its preprocessing steps, with the parameters that set it apart from its namesakes."""
    kinds = [(stem_of(each), each.search is not None) for each in algorithms]
    settings = [parameters_of(each) | (vars(each.search) if each.search else {}) for each in algorithms]

    def name(kind: tuple[str, bool], own: Settings) -> str:
        (stem, tuned), namesakes = kind, [other for its, other in zip(kinds, settings, strict=True) if its == kind]
        keys = [key for key in own if any(key not in other or other[key] != own[key] for other in namesakes)]
        words = (["tuned"] if tuned else []) + [f"{key}={shown(own[key])}" for key in keys]
        return f"{stem} ({shortened(', '.join(words), 80)})" if words else stem

    return distinct(map(name, kinds, settings))


def stem_of(algorithm: AlgorithmRecord) -> str:
    return "+".join([*(step["name"] for step in algorithm.preprocess), shortened(algorithm.name, 60)])


def parameters_of(algorithm: AlgorithmRecord) -> Settings:
    """Its own, and those of its preprocessing steps, such as ``pca.n_components``."""
    steps = {f"{step['name']}.{key}": step[key] for step in algorithm.preprocess for key in step if key != "name"}
    return dict(algorithm.parameters) | steps


def distinct(names: Iterable[str]) -> list[str]:
    seen: Counter[str] = Counter()
    numbered = []
    for name in names:
        seen[name] += 1
        numbered.append(name if seen[name] == 1 else f"{name} #{seen[name]}")
    return numbered
