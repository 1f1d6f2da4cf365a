"""From the command line to jobs.

Hydra composes the YAML files once for each choice of config groups. The typed values are laid over that
for each job, which costs microseconds where composing again would cost tens of milliseconds.
"""

import copy
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from hydra import compose
from hydra.core.config_store import ConfigStore
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.errors import HydraException
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException
from yaml import YAMLError

from dpgen.checks import one_of
from dpgen.cli.job import Job
from dpgen.cli.overrides import TEXT_KEYS, TEXT_LIST_KEYS, Override, read_filter, read_override
from dpgen.errors import SpecError
from dpgen.generation.spec import spec_defaults
from dpgen.resources import CONF
from dpgen.studies.sweep import combinations

ConfigStore.instance().store(
    name="_spec", node={k: v for k, v in spec_defaults().items() if k not in ("prior", "base", "shape")}
)


@dataclass
class Invocation:
    """One command line. Use it inside Hydra's ``initialize_config_dir``."""

    command: str
    arguments: list[str]
    multirun: bool
    config_dir: Path | None

    def __post_init__(self) -> None:
        self._composed: dict[tuple[tuple[str, str], ...], dict[str, Any]] = {}
        self._folders = [CONF, *([self.config_dir.resolve()] if self.config_dir else [])]
        self.hydra_arguments = [text for text in self.arguments if text.lstrip("+~").startswith(("hydra.", "hydra/"))]

    @cached_property
    def _own_keys(self) -> set[str]:
        return set(self._compose_groups(()))

    def compose(self, overrides: list[str], with_hydra: bool = False) -> DictConfig:
        if self.config_dir:
            path = quoted(f"file://{self.config_dir.resolve()}")
            overrides = [f"hydra.searchpath=[{path}]", *overrides]
        try:
            return compose(self.command, [*self.hydra_arguments, *overrides], return_hydra_config=with_hydra)
        except (HydraException, OmegaConfBaseException, YAMLError) as error:
            raise SpecError(" ".join(str(error).partition("Config search path")[0].split())) from None

    def jobs(self) -> list[Job]:
        """One job for each combination of the swept values."""
        if any("sweeper" in text.partition("=")[0] for text in self.hydra_arguments):
            raise SpecError("Hydra's sweepers are not used; list the values as key=1,2,3 and add -m")
        arguments = [text for text in self.arguments if text not in self.hydra_arguments]
        typed = [read_override(text, self.command, self.multirun) for text in arguments if not self._is_filter(text)]
        filters = [read_filter(text, self.command) for text in arguments if self._is_filter(text)]
        overrides = list({override.key: override for override in typed}.values())  # the last one wins
        every = combinations({override.key: override.values for override in overrides})
        groups = {override.key for override in overrides if self._check_group(override)}
        swept = [override.key for override in overrides if len(override.values) > 1]
        jobs: list[Job] = []
        for chosen in every:
            config = self._job_config(chosen, groups)
            if filters:
                config["where"] = {override.key: override.values for override in filters}
            jobs.append(Job(len(jobs), config, chosen, {key: chosen[key] for key in swept}))
        return jobs

    def _is_filter(self, argument: str) -> bool:
        """A command whose YAML has ``where`` gets there every key that is not its own, and checks them itself."""
        return "where" in self._own_keys and argument.partition("=")[0].lstrip("+") not in self._own_keys - {"where"}

    def _check_group(self, override: Override) -> bool:
        """Whether the key is a config group, once its values are known to be in it."""
        options = {path.stem for folder in self._folders for path in (folder / override.key).glob("*.yaml")}
        if not options or override.key in TEXT_KEYS:
            return False
        if (CONF / override.key).is_dir():
            one_of("key", override.key, self._own_keys)
        for value in override.values:
            one_of(override.key, value, options)
            if sum((folder / override.key / f"{value}.yaml").exists() for folder in set(self._folders)) > 1:
                raise SpecError(f"{override.key}={value} is both built in and in --config-dir; rename your file")
        return True

    def _compose_groups(self, choices: tuple[tuple[str, str], ...]) -> dict[str, Any]:
        if choices not in self._composed:
            overrides = [f"{'' if (CONF / key).is_dir() else '+'}{key}={value}" for key, value in choices]
            self._composed[choices] = _container(self.compose(overrides), resolve=False)
        return self._composed[choices]

    def _job_config(self, chosen: dict[str, Any], groups: set[str]) -> dict[str, Any]:
        config = copy.deepcopy(self._compose_groups(tuple((k, v) for k, v in chosen.items() if k in groups)))
        for key in [*config, *(key.partition(".")[0] for key in chosen if key not in groups)]:
            one_of("key", key, self._own_keys)
        if "mixture" in chosen and any(key.startswith("mixture.") for key in chosen):
            raise SpecError("give mixture=FILE or fields such as mixture.means=, not both")
        verbatim = {key: value for key, value in chosen.items() if key in TEXT_KEYS | TEXT_LIST_KEYS}
        for key in chosen.keys() - groups - verbatim.keys():
            _assign(config, key, chosen[key])
        if "${" in repr(config):
            config = _container(config, resolve=True)
        for key, value in verbatim.items():
            _assign(config, key, value)
        return config


def quoted(text: str) -> str:
    """Any text as a value in Hydra's grammar."""
    return QuotedString(text.replace("${", r"\${"), Quote.single).with_quotes()


def _assign(config: dict[str, Any], key: str, value: Any) -> None:
    *parents, last = key.split(".")
    for parent in parents:
        if config.get(parent) is None and parent == "mixture":
            config[parent] = {}
        config = config.setdefault(parent, {})
        if not isinstance(config, dict):
            raise SpecError(f"unknown key '{key}': {parent} has no fields")
    config[last] = value


def _container(config: Any, resolve: bool) -> Any:
    try:
        return OmegaConf.to_container(OmegaConf.create(config), resolve=resolve)
    except OmegaConfBaseException as error:
        raise SpecError(f"{error.full_key}: {str(error).splitlines()[0]}") from None
