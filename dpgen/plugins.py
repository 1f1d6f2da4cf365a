"""How a plug-in (a prior, base or algorithm) is written down in specs, hashes and manifests."""

import dataclasses
import functools
import inspect
import json
import math
from typing import Any

import numpy as np
import xxhash

from dpgen.fingerprint import code_hash, value_hash


def digest(value: Any) -> str:
    """A hash of anything that JSON can hold, whatever the order of its keys."""
    return xxhash.xxh3_128_hexdigest(json.dumps(value, sort_keys=True).encode())


def is_ours(plugin: object) -> bool:
    return type(plugin).__module__.startswith("dpgen.")


def name_of(plugin: object) -> str:
    # Never inherited: a subclass of a built-in is another plug-in.
    name = getattr(plugin, "__dict__", {}).get("name") or vars(type(plugin)).get("name")
    return name if isinstance(name, str) else type(plugin).__name__


def fields_of(plugin: Any) -> dict[str, Any]:
    """A plug-in's settings as JSON values. A user's class adds a hash of its code, under ``code``."""
    if hasattr(plugin, "settings"):
        return plugin.settings()
    if dataclasses.is_dataclass(plugin):
        values = {field.name: getattr(plugin, field.name) for field in dataclasses.fields(plugin)}
    elif hasattr(plugin, "get_params"):
        values = plugin.get_params(deep=False)
    else:
        values = dict(getattr(plugin, "__dict__", {}))
        if not hasattr(plugin, "__dict__") or hasattr(plugin, "__slots__"):
            values["state"] = value_hash(plugin)
    return plain(values) if is_ours(plugin) else plain(values) | {"code": code_hash(type(plugin))}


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
    if isinstance(value, functools.partial):
        return plain({"function": value.func, "arguments": value.args, "keywords": value.keywords})
    if dataclasses.is_dataclass(value) or hasattr(value, "get_params"):
        return {"name": name_of(value)} | fields_of(value)
    return {"name": type(value).__name__, "value": value_hash(value)}
