"""OmegaConf's ``${...}``, resolved once the typed values are in place."""

import re
from collections.abc import Container
from typing import Any

from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from dpgen.errors import SpecError


def escaped(value: Any, keys: Container[str] | None = None) -> Any:
    """A value whose text OmegaConf leaves as it is; except, given ``keys``, where it names one or a resolver."""
    if isinstance(value, dict):
        return {key: escaped(item, keys) for key, item in value.items()}
    if isinstance(value, list):
        return [escaped(item, keys) for item in value]

    def escape(found: re.Match[str]) -> str:
        backslashes, name, end = found.groups()
        is_live = keys is not None and (OmegaConf.has_resolver(name) if end == ":" else name.partition(".")[0] in keys)
        return 2 * backslashes + ("${" if is_live else r"\${") + name + end

    return re.sub(r"(\\*)\$\{([\w.]*)(:?)", escape, value) if isinstance(value, str) else value


def referenced(config: dict[str, Any]) -> set[str]:
    """The top-level keys that interpolations name."""
    return set(re.findall(r"\$\{(?:oc\.(?:select|dict\.\w+):)?\.*(\w+)", repr(config)))


class Resolver:
    """One for a command line, so that ``${now:...}`` is the same in all its jobs."""

    def __init__(self) -> None:
        self._cache: Any = OmegaConf.get_cache(OmegaConf.create())

    def __call__(self, node: dict[str, Any], context: dict[str, Any]) -> dict[str, Any]:
        """``node``, whose interpolations may also name the keys of ``context``."""
        pending = {key: value for key, value in node.items() if "${" in repr(value) or "???" in repr(value)}
        if not pending:
            return node
        # OmegaConf takes some 50 microseconds for each value that it is given.
        every, needed = context | node, dict(pending)
        while more := (every.keys() if "${${" in repr(needed) else referenced(needed) & every.keys()) - needed.keys():
            needed |= {key: every[key] for key in more}
        if "hydra" in needed:  # each composition puts Hydra's own back
            OmegaConf.register_new_resolver("hydra", _hydra_key, replace=True)
        try:
            root = OmegaConf.create(needed)
            OmegaConf.set_cache(root, self._cache)
            for key in pending:
                pending[key] = root[key]
                if OmegaConf.is_config(pending[key]):
                    pending[key] = OmegaConf.to_container(pending[key], resolve=True, throw_on_missing=True)
        except OmegaConfBaseException as error:
            raise SpecError(f"{error.full_key}: {str(error).splitlines()[0]}") from None
        self._cache = OmegaConf.get_cache(root)
        return node | pending


def _hydra_key(path: str, *, _root_: Any) -> Any:
    """Hydra's own resolver reads a global that only its launchers set."""
    return OmegaConf.select(_root_, f"hydra.{path}", throw_on_missing=True)
