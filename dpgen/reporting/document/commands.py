"""The command lines that make a report's datasets and runs again."""

import dataclasses
import functools
import importlib
import json
import pkgutil
import re
import shlex
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from dpgen.generation.spec import essentials
from dpgen.plugins import plain
from dpgen.reporting.comparison.grid import Case, Entrant, Grid
from dpgen.reporting.comparison.metrics import Run
from dpgen.reporting.comparison.selection import Filters
from dpgen.reporting.comparison.settings import Settings, identity
from dpgen.reporting.pictures.view import shortened

PROGRAM = "python -m dpgen"
COMMAND = "command"
"""In a sweep, the word before its keys."""
VERBATIM = (COMMAND, "out", "file", "data", "algorithm.run", "algorithm.name", "algorithm.version")
GROUPS = {
    "algorithm": "dpgen.evaluation.algorithms",
    "prior": "dpgen.model.priors",
    "base": "dpgen.model.bases",
    "shape": "dpgen.model.shapes",
}
PLACEHOLDER = "MODULE.NAME"
Sweep = dict[str, tuple[str, ...]]
"""Each key's values, as typed. It stands for every combination of them."""


def reproduction(grid: Grid, out: Path, own: Settings, filters: Filters) -> list[str]:
    """Comments mark the steps that need something that is not stored. ``own`` is the report's own keys."""
    root = _sweep({} if out == Path("datasets") else {"out": str(out)})
    recipes = {case: _recipe(case) for case in grid.every_case}
    lines = list(dict.fromkeys(origin for case, recipe in recipes.items() if (origin := _origin(case, recipe))))
    # These are run from their folders, since the algorithm's seed is not the dataset's.
    reseeded = [r for case, r in recipes.items() if r and any(_reseeded(case, run) for run in case.runs)]
    lines += [_line({COMMAND: ("generate",)} | sweep | root) for sweep in _merged(reseeded)]
    scored = [entrant for entrant in grid.entrants if entrant.runs[0]["algorithm_seed"] is None]
    jobs = [job for entrant in grid.entrants if entrant not in scored for job in _jobs(entrant, recipes, root)]
    for sweep in _merged(jobs):
        line = _line(sweep)
        lines.append(
            _comment(f"with your own code for {PLACEHOLDER}: {line}") if "algorithm._target_" in sweep else line
        )
    for entrant in scored:
        name = shlex.quote(entrant.runs[0]["algorithm"])
        lines.append(_comment(f"for each dataset: {PROGRAM} score data=FOLDER labels=FILE name={name}"))
    chosen = {key: tuple(_typed(key, value) for value in values) for key, values in filters.items()}
    return [*lines, " ".join([PROGRAM, "report", *_words(chosen | _sweep(own) | root)])]


def _recipe(case: Case) -> Sweep | None:
    """The keys that generate the dataset, if keys alone can."""
    settings = {key: value for key, value in case.settings.items() if key != "scenario"}  # a name, not a key
    if real := settings.get("mixture.of"):
        data = str(Path(case.runs[0]["dataset"]).with_name(real))
        return _sweep({COMMAND: "twin", "data": data, "n": settings["n"], "seed": settings["seed"]})
    if "seed" not in settings or settings.get("mixture") or any(key.endswith(".code") for key in settings):
        return None
    # With the shape always named, sweeps over it merge.
    return _sweep(_without_defaults(essentials(settings) | {"shape": settings["shape"]}))


def _origin(case: Case, recipe: Sweep | None) -> str | None:
    """What must be at hand first."""
    settings = case.settings
    if recipe:
        out = Path(case.runs[0]["dataset"]).parent
        return (
            _comment(f"first import the real data with out={out}, as {settings['mixture.of']}")
            if COMMAND in recipe
            else None
        )
    if "source" in settings:
        return _comment(f"{PROGRAM} import file={shlex.quote(settings['source'])}, with its options, makes {case.name}")
    return _comment(f"your own mixture or plug-in, as the manifest records, makes {case.name}")


def _reseeded(case: Case, run: Run) -> bool:
    return run["algorithm_seed"] not in (None, case.settings.get("seed"))


def _jobs(entrant: Entrant, recipes: dict[Case, Sweep | None], root: Sweep) -> Iterator[Sweep]:
    algorithm = _sweep(_algorithm_keys(entrant.runs[0]))
    longest = max(run.get("timeout") or 0 for run in entrant.runs)
    for case, recipe in recipes.items():
        for run in case.cells.get(entrant, []):
            stored = _sweep({"data": run["dataset"], "seed": run["algorithm_seed"]})
            # Only a run that met its limit records it; the others get one wherever it changes nothing.
            limit = run.get("timeout") or (longest if (run.get("seconds") or 0) < longest else None)
            data = recipe | root if recipe and not _reseeded(case, run) else stored
            yield data | algorithm | _sweep({"timeout": limit} if limit else {})


def _algorithm_keys(run: Run) -> Settings:
    name, parameters = run["algorithm"], run["parameters"]
    choice = {"algorithm": name}
    if {"run", "format", "code"} <= parameters.keys():
        choice = {"algorithm": "command", "algorithm.name": name}
    elif "code" in parameters:
        choice = {"algorithm._target_": PLACEHOLDER, "algorithm.name": name}
    else:  # a ready-made one may have been given another name, and is then known by its fields
        kinds = [kind for kind, fields in _defaults("algorithm").items() if fields.keys() == parameters.keys()]
        if kinds and name not in kinds:
            choice = {"algorithm": kinds[0], "algorithm.name": name}
    return _without_defaults(choice | {f"algorithm.{key}": v for key, v in parameters.items() if key != "code"})


def _without_defaults(settings: Settings) -> Settings:
    def is_default(key: str, value: Any) -> bool:
        group, _, field = key.partition(".")
        defaults = _defaults(group).get(settings.get(group, ""), {}) if field else {}
        return field in defaults and defaults[field] == value

    return {key: value for key, value in settings.items() if not is_default(key, value)}


@functools.cache
def _defaults(group: str) -> dict[str, Settings]:
    """The fields of each ready-made plug-in of a config group."""
    package = importlib.import_module(GROUPS[group])
    modules = [importlib.import_module(m.name) for m in pkgutil.iter_modules(package.__path__, GROUPS[group] + ".")]
    return {
        kind.name: {f.name: plain(f.default) for f in dataclasses.fields(kind) if f.default is not dataclasses.MISSING}
        for module in modules
        for kind in vars(module).values()
        if isinstance(kind, type) and dataclasses.is_dataclass(kind) and hasattr(kind, "name")
    }


def _merged(sweeps: list[Sweep]) -> list[Sweep]:
    """Fewer sweeps, with exactly the same jobs: two that differ in one key alone become one."""
    for key in dict.fromkeys(["seed", *(key for sweep in sweeps for key in sweep)]):
        alike: dict[str, list[Sweep]] = defaultdict(list)
        for sweep in sweeps:
            # Of the verbatim keys only data can be swept, and a comma in its name would read as a list.
            apart = key not in sweep or (key in VERBATIM and (key != "data" or "," in sweep[key][0]))
            alike[identity(sweep if apart else sweep | {key: ()})].append(sweep)
        sweeps = [_joined(group, key) for group in alike.values()]
    return sweeps


def _joined(group: list[Sweep], key: str) -> Sweep:
    if len(group) == 1:
        return group[0]
    values = {value for sweep in group for value in sweep.get(key, ())}
    ordered = sorted(values, key=lambda value: (float(value) if re.fullmatch(r"\d+\.?\d*", value) else -1, value))
    return group[0] | {key: tuple(ordered)}


def _line(sweep: Sweep) -> str:
    command, sweep = sweep.get(COMMAND, ()), {key: values for key, values in sweep.items() if key != COMMAND}
    seeds = list(map(int, sweep["seed"]))
    if len(seeds) > 1 and seeds[-1] - seeds[0] == len(seeds) - 1:
        sweep = {key: values for key, values in sweep.items() if key != "seed"}
        sweep |= _sweep({"seed": seeds[0], "repeats": len(seeds)})
    swept = any(len(values) > 1 for values in sweep.values())
    return " ".join(filter(None, [PROGRAM, *command, "-m" * swept, *_words(sweep)]))


def _words(sweep: Sweep) -> list[str]:
    return [f"{shlex.quote(key)}={shlex.quote(','.join(values))}" for key, values in sweep.items()]


def _sweep(settings: Settings) -> Sweep:
    return {key: (_typed(key, value),) for key, value in settings.items()}


def _typed(key: str, value: Any) -> str:
    """A value in the command line's grammar."""
    if isinstance(value, list | tuple):
        return "[" + ",".join(_typed("", item) for item in value) + "]"
    if isinstance(value, dict):
        return "{" + ",".join(f"{name}:{_typed('', item)}" for name, item in value.items()) + "}"
    if isinstance(value, str) and (key in VERBATIM or re.fullmatch(r"[A-Za-z][\w./-]*", value, re.ASCII)):
        return value
    return json.dumps(value, ensure_ascii=False, default=str).removesuffix(".0")


def _comment(text: str) -> str:
    return "# " + shortened(text, len(text))
