"""The registry of plug-ins: finding one by name, making it from settings, and writing it down again.

A plug-in is a frozen dataclass with a ``name``, in any module of its group's package. It satisfies the Protocol
that the package declares. Its fields, with their defaults, are its keys.
"""

import dataclasses
import functools
import importlib
import inspect
import math
import pkgutil
import sys
from collections.abc import Mapping
from typing import Any, Protocol, runtime_checkable

import numpy as np

from dpgen.checks import one_of
from dpgen.errors import SpecError
from dpgen.fingerprint import Snapshot, code_hash

GROUPS = {
    "prior": ("dpgen.model.priors", "Prior"),
    "base": ("dpgen.model.bases", "Base"),
    "shape": ("dpgen.model.shapes", "Shape"),
    "option": ("dpgen.generation.options", "Option"),
    "algorithm": ("dpgen.evaluation.algorithms", "Algorithm"),
    "step": ("dpgen.evaluation.steps", "Step"),
    "score": ("dpgen.evaluation.scores", "Score"),
}
"""Each group's package, and the Protocol in it."""


@runtime_checkable
class SelfDescribing(Protocol):
    """A plug-in whose fields are not its settings, or too large to write down."""

    def settings(self) -> dict[str, Any]: ...


@functools.cache
def registered(group: str) -> dict[str, Any]:
    """The built-in classes of a group, by name."""
    package = importlib.import_module(GROUPS[group][0])
    found = pkgutil.iter_modules(package.__path__, package.__name__ + ".")
    return {
        vars(kind)["name"]: kind
        for module in (importlib.import_module(entry.name) for entry in found)
        for kind in vars(module).values()
        if inspect.isclass(kind) and kind.__module__ == module.__name__ and isinstance(vars(kind).get("name"), str)
    }


def protocol(group: str) -> Any:
    package, name = GROUPS[group]
    return vars(importlib.import_module(package))[name]


def create(group: str, value: Any, key: str | None = None) -> Any:
    """A plug-in from its name, from ``{"name": ..., field: ...}``, from a ``_target_`` node, or as it is.

    ``key`` is what messages call it, where that is not the group.
    """
    key = key or group
    if isinstance(value, str):
        value = {"name": value}
    if isinstance(value, Mapping) and "_target_" not in value:
        fields = dict(value)
        kind = registered(group)[one_of(key, fields.pop("name", None), registered(group))]
        value = construct(key, kind, arguments_for(key, kind, fields))
    plugin = instantiate(key, value)
    if inspect.isclass(plugin) or not isinstance(plugin, protocol(group)):
        names = ", ".join(registered(group))
        raise SpecError(f"{key} must be one of {names}, or an object of a dpgen.{GROUPS[group][1]}; got {plugin!r}")
    return plugin


def instantiate(key: str, node: Any) -> Any:
    """The object that a node with ``_target_`` describes; any other value as it is."""
    if isinstance(node, list):
        return [instantiate(key, item) for item in node]
    if not isinstance(node, Mapping) or "_target_" not in node:
        return node
    fields = dict(node)
    target = locate(key, fields.pop("_target_"))
    return construct(key, target, arguments_for(key, target, fields))


def construct(key: str, target: Any, arguments: dict[str, Any]) -> Any:
    try:
        return target(**arguments)
    except SpecError:
        raise
    except (TypeError, ValueError) as error:
        raise SpecError(f"{key}: {import_path(target)} refused its settings: {error}") from None


def arguments_for(key: str, target: Any, fields: Mapping[str, Any]) -> dict[str, Any]:
    """The fields as arguments of a class or function, which must take each of them."""
    parameters = parameters_of(target)
    if parameters and not any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values()):
        for name in fields:
            one_of("key", name, parameters, prefix=f"{key}.")
    elif parameters == {} and fields:
        one_of("key", next(iter(fields)), [], prefix=f"{key}.")
    return {name: instantiate(f"{key}.{name}", value) for name, value in fields.items()}


def parameters_of(target: Any) -> Mapping[str, inspect.Parameter] | None:
    """None for compiled code that has no signature."""
    try:
        return inspect.signature(target).parameters
    except ValueError:
        return None


def locate(key: str, target: Any) -> Any:
    """The class or function at an import path."""
    if callable(target):
        return target
    try:
        found = pkgutil.resolve_name(str(target))
    except Exception as error:  # importing runs the user's code, which can raise anything
        raise SpecError(f"{key}._target_={target} cannot be imported: {type(error).__name__}: {error}") from None
    if not callable(found):
        raise SpecError(f"{key}._target_={target} must be a class or a function")
    return found


def import_path(target: Any) -> str:
    """The shortest path to a class or function: sklearn.cluster.Birch, without its private module."""
    parts, name = str(target.__module__).split("."), target.__qualname__
    for length in range(1, len(parts)):
        if getattr(sys.modules.get(".".join(parts[:length])), name, None) is target:
            return ".".join([*parts[:length], name])
    return ".".join([*parts, name])


def is_builtin(plugin: object) -> bool:
    return type(plugin).__module__.startswith("dpgen.")


def name_of(plugin: object) -> str:
    # Never inherited: a subclass of a built-in is another plug-in.
    name = getattr(plugin, "__dict__", {}).get("name") or vars(type(plugin)).get("name")
    return name if isinstance(name, str) else type(plugin).__name__


def defaults_of(group: str, name: str) -> dict[str, Any]:
    """The default of each field of a built-in plug-in, as JSON values."""
    fields = dataclasses.fields(registered(group)[name])
    return {field.name: plain(field.default) for field in fields if field.default is not dataclasses.MISSING}


def without_defaults(target: Any, settings: Mapping[str, Any]) -> dict[str, Any]:
    """The settings that a class or function must be given: those that it takes, and that differ from its defaults."""
    parameters = parameters_of(target) or {}
    takes_any = not parameters or any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values())
    defaults = {name: plain(p.default) for name, p in parameters.items() if p.default is not p.empty}
    return {
        name: value
        for name, value in settings.items()
        if (takes_any or name in parameters) and (name not in defaults or defaults[name] != value)
    }


def settings_of(plugin: Any) -> dict[str, Any]:
    """An object's settings as JSON values."""
    if isinstance(plugin, SelfDescribing) and is_builtin(plugin):
        return plugin.settings()
    if hasattr(plugin, "get_params"):
        return plain(plugin.get_params(deep=False))
    if dataclasses.is_dataclass(plugin):
        return plain({field.name: getattr(plugin, field.name) for field in dataclasses.fields(plugin)})
    if hasattr(plugin, "__dict__") and not hasattr(plugin, "__slots__"):
        return plain(vars(plugin))
    return {"state": Snapshot(plugin).digest}


def fields_of(plugin: Any) -> dict[str, Any]:
    """A plug-in's settings. A user's class adds a hash of its code, under ``code``."""
    return settings_of(plugin) | ({} if is_builtin(plugin) else {"code": code_hash(type(plugin))})


def describe(key: str, plugin: object) -> dict[str, Any]:
    """The plug-in under its command-line keys: ``{"base": "normal", "base.sigma": 0.3, ...}``."""
    return {key: name_of(plugin)} | {f"{key}.{name}": value for name, value in fields_of(plugin).items()}


def plain(value: Any) -> Any:
    """A setting as a JSON value that changes whenever the setting does."""
    if isinstance(value, np.generic) or (isinstance(value, np.ndarray) and value.size <= 100):
        value = value.tolist()
    if isinstance(value, tuple | list):
        return [plain(item) for item in value]
    if isinstance(value, dict):
        return {str(key): plain(item) for key, item in value.items()}
    if value is None or isinstance(value, str | int | float):
        return repr(value) if isinstance(value, float) and not math.isfinite(value) else value
    if inspect.isfunction(value) or inspect.isclass(value):
        return {"name": value.__name__, "code": code_hash(value)}
    if dataclasses.is_dataclass(value) or hasattr(value, "get_params"):
        return {"name": name_of(value)} | fields_of(value)
    return {"name": type(value).__name__, "value": Snapshot(value).digest}
