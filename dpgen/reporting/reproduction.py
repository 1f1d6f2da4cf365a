"""The settings that make a report's datasets and runs again, and the Python calls that do it."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any

from dpgen.evaluation.records import AlgorithmRecord, Run, Search
from dpgen.generation.family import family_from, family_names
from dpgen.generation.origin import Generated
from dpgen.generation.spec import essentials
from dpgen.plugins import defaults_of, registered
from dpgen.reporting.comparison.settings import Settings, as_json, settings_of, sort_key
from dpgen.reporting.wording import shortened

Sweep = dict[str, list[Any]]
"""Each key's values. It stands for every combination of them."""
PARTS = ("prior", "base", "shape")


def dataset_keys(run: Run) -> Settings | None:
    """The keys that generate the run's dataset, if keys alone can."""
    settings = {key: value for key, value in settings_of(run).items() if key not in ("scenario", "track")}
    own_code = any(key.endswith(".code") for key in settings)
    if not isinstance(run.dataset.origin, Generated) or settings.get("mixture") or own_code:
        return None
    if "like" in settings:  # it holds just the keys that were typed
        name, hashed = settings["like"], settings.pop("like.hash")
        return settings if name in family_names() and family_from(name).hash == hashed else None
    keys = essentials(settings) | {"shape": settings["shape"]}  # with the shape always named, sweeps over it merge
    for group in PARTS:
        keys = _without(keys, {f"{group}.{key}": value for key, value in defaults_of(group, keys[group]).items()})
    return keys


def algorithm_keys(algorithm: AlgorithmRecord) -> tuple[str | None, Settings]:
    """A built-in's name or an import path, and what to give it. None if the user's own code must be named."""
    target = algorithm.target or algorithm.name
    version = {"version": algorithm.version} if algorithm.version else {}
    space = {"search_space": algorithm.search.space} if algorithm.search and algorithm.search.space else {}
    settings = dict(algorithm.parameters) | version | space
    if algorithm.kind == "program":
        return "command", {"run": target} | _without(settings, defaults_of("algorithm", "command"))
    if algorithm.kind == "builtin" and target in registered("algorithm"):
        return target, _without(settings, defaults_of("algorithm", target))
    if algorithm.target and algorithm.arguments is not None and "<" not in target and "__main__" not in target:
        return target, dict(algorithm.arguments) | version | space
    return None, settings


def steps_of(algorithm: AlgorithmRecord) -> list[Any]:
    """Each preprocessing step: its name, or its name and the fields that are not at their defaults."""
    steps = []
    for step in algorithm.preprocess:
        fields = _without(step, defaults_of("step", step["name"]) if step["name"] in registered("step") else {})
        steps.append(fields if len(fields) > 1 else step["name"])
    return steps


def budget_of(algorithm: AlgorithmRecord) -> Any:
    """What ``tune=`` was given."""
    if not algorithm.search:
        return None
    fields = _without(vars(replace(algorithm.search, space=None)), vars(Search(trials=0)))
    return fields if len(fields) > 1 else algorithm.search.trials


def _without(settings: Mapping[str, Any], defaults: Settings) -> Settings:
    return {key: value for key, value in settings.items() if key not in defaults or defaults[key] != value}


def is_reseeded(run: Run) -> bool:
    """The algorithm's seed is not the dataset's, so the run is made from the dataset's folder."""
    return run.seed not in (None, run.dataset.origin.seed)


def time_limits(runs: list[Run]) -> dict[Run, float]:
    """Only a run that met its limit records it. The algorithm's other runs get it wherever it changes nothing."""
    longest: dict[str, float] = defaultdict(float)
    for run in runs:
        longest[run.algorithm.identity] = max(longest[run.algorithm.identity], run.fit.timeout or 0)
    within = [run for run in runs if run.fit.timeout or (run.fit.seconds or 0) < longest[run.algorithm.identity]]
    return {run: run.fit.timeout or longest[run.algorithm.identity] for run in within}


def merged(jobs: Iterable[Settings], can_sweep: Callable[[str, Any], bool]) -> list[Sweep]:
    """Few sweeps, with exactly these jobs: two that differ in one key alone become one."""
    sweeps = [{key: [value] for key, value in job.items()} for job in jobs]
    for key in dict.fromkeys(["seed", *(key for sweep in sweeps for key in sweep)]):
        alike: dict[str, list[Sweep]] = defaultdict(list)
        for sweep in sweeps:
            swept = key in sweep and can_sweep(key, sweep[key][0])
            alike[as_json(sweep | {key: []} if swept else sweep)].append(sweep)
        sweeps = [_joined(group, key) for group in alike.values()]
    return sweeps


def _joined(group: list[Sweep], key: str) -> Sweep:
    values = {json.dumps(value): value for sweep in group for value in sweep.get(key, ())}
    return group[0] | {key: sorted(values.values(), key=sort_key)} if values else group[0]


def comment(text: str) -> str:
    return "# " + shortened(text, len(text))


def python_calls(runs: list[Run]) -> list[str]:
    """Comments mark the calls that need something that is not stored."""
    limits, jobs = time_limits(runs), []
    for run in runs:
        algorithm = run.algorithm
        if algorithm.kind != "labels":
            keys = None if is_reseeded(run) else dataset_keys(run)
            data = keys or {"data": str(run.dataset.folder or "YOUR_DATASET_FOLDER"), "seed": run.seed}
            options = {"preprocess": steps_of(algorithm), "timeout": limits.get(run), "tune": budget_of(algorithm)}
            jobs.append(data | {"algorithm": [algorithm.name, _algorithm_node(algorithm)], "options": options})
    calls, folders = [], None
    for sweep in merged(jobs, lambda key, value: key not in ("algorithm", "options")):
        if sweep.get("data", folders) != folders:
            folders = sweep["data"]
            calls.append(f"folders = {folders!r}")
        calls.append(_call(sweep))
    scored = dict.fromkeys(run.algorithm.name for run in runs if run.algorithm.kind == "labels")
    lines = [comment(call) if "YOUR_CODE" in call else call for call in calls]
    return ["import dpgen", *lines, *(comment(f"the labels of {name} were made elsewhere") for name in scored)]


def _algorithm_node(algorithm: AlgorithmRecord) -> Any:
    target, arguments = algorithm_keys(algorithm)
    if target in registered("algorithm"):
        return {"name": target, **arguments} if arguments else target
    return {"_target_": target or "YOUR_CODE", **arguments}


def _call(sweep: Sweep) -> str:
    ((name, node),), (options,) = sweep.pop("algorithm"), sweep.pop("options")
    keywords = "".join(f", {key}={value!r}" for key, value in options.items() if value)
    fields = _as_keys({key: [value] for key, value in node.items()}) if isinstance(node, dict) else node
    algorithm = node if node == name else {name: fields}
    if "data" in sweep and options["tune"]:  # each dataset is tuned on the others
        return f"dpgen.benchmark(folders, {algorithm!r}, repeats={len(sweep['seed'])}{keywords})"
    if "data" in sweep:
        call = f"dpgen.evaluate(dpgen.load(folder), {node!r}, name={name!r}, seed=seed{keywords})"
        return f"[{call} for folder in folders for seed in {sweep['seed']!r}]"
    return f"dpgen.benchmark({_as_keys(sweep)!r}, {algorithm!r}{keywords})"


def _as_keys(sweep: Sweep) -> Settings:
    """As ``benchmark`` takes them. It sweeps lists, so a value that is a list stays inside another."""
    return {key: its if len(its) > 1 or isinstance(its[0], list | tuple) else its[0] for key, its in sweep.items()}
