"""Changing one dotted key of a composed config."""

import copy
from typing import Any

from dpgen.cli.composition import GROUPS
from dpgen.errors import SpecError


def assign(config: dict[str, Any], key: str, value: Any) -> None:
    *parents, last = [key] if key == "like.hash" else key.split(".")  # that is a check on like=, and no part of it
    for parent in parents:
        if parent not in config or (config[parent] is None and parent in (*GROUPS, "mixture", "truth")):
            config[parent] = {}
        elif parent == "truth" and isinstance(config[parent], str):  # an algorithm's name
            config[parent] = {"name": config[parent]}
        config = config[parent]
        if parent == "mixture" and not isinstance(config, dict):
            raise SpecError("give mixture=FILE or fields such as mixture.means=, not both")
        if not isinstance(config, dict):
            raise SpecError(f"unknown key '{key}': {parent} has no fields")
    config[last] = value


def remove(config: dict[str, Any], key: str, expected: Any, defaults: dict[str, Any]) -> None:
    """``~key``, after which the key has its default. ``~key=value`` first checks the value."""
    *parents, last = key.split(".")
    node: Any = config
    for parent in parents:
        node = node.get(parent) if isinstance(node, dict) else None
    if not isinstance(node, dict) or last not in node:
        raise SpecError(f"~{key} removes nothing, since no file sets {key}")
    if expected is not None and key not in GROUPS and node[last] != expected:
        raise SpecError(f"~{key}={expected} removes nothing, since {key} is {node[last]}")
    del node[last]
    if key in defaults:
        config[key] = copy.deepcopy(defaults[key])


def set_step_field(config: dict[str, Any], key: str, value: Any) -> bool:
    """``preprocess.STEP.FIELD``, where STEP is a name or a position. Returns whether there is such a step."""
    wanted, _, field = key.removeprefix("preprocess.").partition(".")
    listed = config.get("preprocess")
    steps, found = list(listed) if isinstance(listed, list) else [listed], False
    for position, step in enumerate(steps):
        node = {"name": step} if isinstance(step, str) else step
        if field and isinstance(node, dict) and wanted in (node.get("name"), str(position)):
            steps[position], found = node | {field: value}, True
            config["preprocess"] = steps
    return found
