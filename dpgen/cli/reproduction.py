"""The command lines that make a report's datasets and runs again."""

import json
import re
import shlex
from pathlib import Path
from typing import Any

from dpgen.evaluation.records import AlgorithmRecord, Run
from dpgen.generation.origin import Imported, Twin
from dpgen.plugins import registered
from dpgen.reporting.comparison.settings import Settings, dataset_name
from dpgen.reporting.reproduction import (
    Sweep,
    algorithm_keys,
    budget_of,
    comment,
    dataset_keys,
    is_reseeded,
    merged,
    steps_of,
    time_limits,
)

PROGRAM = "python -m dpgen"
COMMAND = "command"
"""In a sweep, the word before its keys."""
VERBATIM = (
    COMMAND,
    "out",
    "file",
    "data",
    "algorithm.run",
    "algorithm.name",
    "algorithm.version",
    "algorithm._target_",
)
PLACEHOLDER = "MODULE.NAME"


def command_lines(runs: list[Run], out: Path, report_keys: Sweep) -> list[str]:
    """Comments mark the steps that need something that is not stored. The last line is the report's own."""
    root = {} if out == Path("datasets") else {"out": str(out)}
    datasets = {run.dataset.folder: run for run in runs}
    recipes = {folder: _recipe(run) for folder, run in datasets.items()}
    needs = (_prerequisite(run, recipes[folder]) for folder, run in datasets.items())
    lines = list(dict.fromkeys(filter(None, needs)))

    limits, jobs, reseeded = time_limits(runs), [], []
    for run in runs:
        if run.algorithm.kind == "labels":
            continue
        recipe, data = recipes[run.dataset.folder], {"data": str(run.dataset.folder), "seed": run.seed}
        if recipe and is_reseeded(run):
            reseeded.append({COMMAND: "generate"} | recipe | root)
        elif recipe:
            data = recipe | root
        jobs.append(data | _algorithm(run.algorithm) | ({"timeout": limits[run]} if run in limits else {}))
    for sweep in merged(reseeded, _can_sweep) + merged(jobs, _can_sweep):
        unnamed = sweep.get("algorithm._target_") == [PLACEHOLDER]
        lines.append(comment(f"with your own code for {PLACEHOLDER}: {_line(sweep)}") if unnamed else _line(sweep))
    for name in dict.fromkeys(run.algorithm.name for run in runs if run.algorithm.kind == "labels"):
        lines.append(comment(f"for each dataset: {PROGRAM} score data=FOLDER labels=FILE name={shlex.quote(name)}"))
    return [*lines, " ".join([PROGRAM, "report", *_words(report_keys | {key: [root[key]] for key in root})])]


def _recipe(run: Run) -> Settings | None:
    origin, folder = run.dataset.origin, run.dataset.folder
    if isinstance(origin, Twin) and origin.of and folder:
        real = {COMMAND: "twin", "data": str(folder.with_name(origin.of))}
        return real | _truth(origin) | {"n": run.dataset.n, "seed": origin.seed}
    return dataset_keys(run)


def _truth(twin: Twin) -> Settings:
    if twin.fitted_by is None:
        return {}
    target, settings = twin.fitted_by_target, json.loads(twin.spec.get("mixture.truth_settings", "{}"))
    if target in registered("algorithm"):
        return {"truth": {"name": target} | settings if settings else target}
    return {"truth": {"_target_": target or PLACEHOLDER, "name": twin.fitted_by} | settings}


def _prerequisite(run: Run, recipe: Settings | None) -> str | None:
    origin, name = run.dataset.origin, dataset_name(run.dataset)
    if isinstance(origin, Imported):
        return comment(f"{PROGRAM} import file={shlex.quote(origin.source)}, with its options, makes {name}")
    if recipe is None:
        return comment(f"your own mixture, family or plug-in, as the manifest records, makes {name}")
    return comment(f"first import the real data, as {recipe['data']}") if COMMAND in recipe else None


def _algorithm(algorithm: AlgorithmRecord) -> Settings:
    target, arguments = algorithm_keys(algorithm)
    keys: Settings = {"algorithm" if target in registered("algorithm") else "algorithm._target_": target or PLACEHOLDER}
    arguments |= {} if algorithm.name == target else {"name": algorithm.name}
    keys |= {f"algorithm.{key}": value for key, value in arguments.items()}
    options = {"preprocess": steps_of(algorithm), "tune": budget_of(algorithm)}
    return keys | {key: value for key, value in options.items() if value}


def _can_sweep(key: str, value: Any) -> bool:
    """Of the verbatim keys only data can be swept, and a comma in its name would read as a list."""
    return key not in VERBATIM or (key == "data" and "," not in value)


def _line(sweep: Sweep) -> str:
    keys, seeds = {key: values for key, values in sweep.items() if key != COMMAND}, sweep["seed"]
    if len(seeds) > 1 and seeds[-1] - seeds[0] == len(seeds) - 1:
        del keys["seed"]
        keys |= {"seed": seeds[:1], "repeats": [len(seeds)]}
    multirun = ["-m"] if any(len(values) > 1 for values in keys.values()) else []
    return " ".join([PROGRAM, *sweep.get(COMMAND, []), *multirun, *_words(keys)])


def _words(sweep: Sweep) -> list[str]:
    typed = {key: ",".join(as_typed(key, value) for value in values) for key, values in sweep.items()}
    return [f"{shlex.quote(key)}={shlex.quote(text)}" for key, text in typed.items()]


def as_typed(key: str, value: Any) -> str:
    """A value in the command line's grammar."""
    if isinstance(value, list | tuple):
        return "[" + ",".join(as_typed("", item) for item in value) + "]"
    if isinstance(value, dict):
        return "{" + ",".join(f"{name}:{as_typed('', item)}" for name, item in value.items()) + "}"
    if isinstance(value, str) and (key in VERBATIM or re.fullmatch(r"[A-Za-z][\w./-]*", value, re.ASCII)):
        return value
    return json.dumps(value, ensure_ascii=False, default=str).removesuffix(".0")
