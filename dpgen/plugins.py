"""How a plug-in (a prior, base or algorithm) is written down in specs, hashes and manifests."""

import dataclasses
import inspect
import json
from pathlib import Path
from typing import Any

import numpy as np
import xxhash

from dpgen.errors import SpecError


def digest(value: Any) -> str:
    """A hash of anything that JSON can hold, whatever the order of its keys."""
    return xxhash.xxh3_128_hexdigest(json.dumps(value, sort_keys=True).encode())


def is_ours(plugin: object) -> bool:
    return type(plugin).__module__.startswith("dpgen.")


def name_of(plugin: object) -> str:
    # Not inherited: a subclass of a built-in is another plug-in.
    name = vars(type(plugin)).get("name")
    return name if isinstance(name, str) else type(plugin).__name__


def fields_of(plugin: Any) -> dict[str, Any]:
    """A plug-in's settings as JSON values. A user's class adds a hash of its code, under ``code``."""
    if not dataclasses.is_dataclass(plugin) or isinstance(plugin, type):
        raise SpecError(f"a plug-in must be an instance of a dataclass, got {plugin!r}")
    values = {field.name: _plain(getattr(plugin, field.name)) for field in dataclasses.fields(plugin)}
    return values if is_ours(plugin) else values | {"code": code_hash(type(plugin))}


def describe(key: str, plugin: object) -> dict[str, Any]:
    """The plug-in under its command-line keys: ``{"base": "normal", "base.sigma": 0.3, ...}``."""
    return {key: name_of(plugin)} | {f"{key}.{name}": value for name, value in fields_of(plugin).items()}


def code_hash(cls: type) -> str:
    """Changes when the file that defines ``cls`` does, so that an edit is never served from the cache."""
    try:
        code = Path(inspect.getfile(cls)).read_bytes()
    except (OSError, TypeError):  # typed into a prompt or a notebook
        bodies = [member.__code__ for member in vars(cls).values() if inspect.isfunction(member)]
        code = repr([(body.co_code, body.co_consts, body.co_names) for body in bodies]).encode()
    return xxhash.xxh3_64_hexdigest(f"{cls.__module__}.{cls.__qualname__}".encode() + code)


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, tuple | list):
        return [_plain(item) for item in value]
    if isinstance(value, dict):
        return {str(key): _plain(item) for key, item in value.items()}
    if value is None or isinstance(value, str | int | float):
        return value
    return {"name": name_of(value)} | fields_of(value)
