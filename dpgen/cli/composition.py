"""Hydra's part: composing dpgen's YAML files with the user's, and telling which keys the user's have set."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hydra import compose, initialize_config_dir
from hydra.core.config_loader import ConfigLoader
from hydra.core.config_store import ConfigStore
from hydra.core.global_hydra import GlobalHydra
from hydra.core.object_type import ObjectType
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.core.plugins import Plugins
from hydra.errors import HydraException
from hydra.plugins.config_source import ConfigSource
from hydra.types import RunMode
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException
from yaml import YAMLError

from dpgen.checks import one_of
from dpgen.cli.catalogue import DEFAULT_COMMAND, commands
from dpgen.cli.interpolation import escaped
from dpgen.cli.overrides import parse_value
from dpgen.errors import SpecError
from dpgen.generation.spec import spec_defaults
from dpgen.resources import CONF

PRIMARY = "_primary"
"""The user's config file, completed with the config groups that it does not list."""
GROUPS = sorted(path.name for path in CONF.iterdir() if path.is_dir() and path.name != "suites")

ConfigStore.instance().store(name="_spec", node={k: v for k, v in spec_defaults().items() if k not in GROUPS})


@dataclass(frozen=True)
class Composed:
    """Nothing in it is interpolated yet."""

    config: dict[str, Any]
    hydra: dict[str, Any]
    set_keys: dict[str, Any]
    """What the user's files set, under the keys that one would type."""

    @property
    def choices(self) -> dict[str, Any]:
        return self.hydra["runtime"]["choices"]


@contextmanager
def hydra_in(folder: Path) -> Iterator[ConfigLoader]:
    """Hydra, with ``folder`` first on its search path, and with its errors as one line."""
    with initialize_config_dir(str(folder), job_name="dpgen", version_base="1.3"):
        try:
            yield GlobalHydra.instance().config_loader()
        except SpecError:
            raise
        except (HydraException, OmegaConfBaseException, YAMLError) as error:
            said = str(error).partition("Config search path")[0]
            cause = str(error.__cause__).partition("\n")[0] if not said or said.startswith("Error merging") else ""
            raise SpecError(" ".join(": ".join(filter(None, [said, cause])).split())) from None
        except Exception as error:  # Hydra lets through whatever a strange file or key brings about
            said = str(error).partition("\n")[0]
            raise SpecError(f"Hydra cannot compose these settings: {type(error).__name__}: {said}") from None


class Composer:
    """Hydra looks for a file in --config-path, in dpgen's conf/, in --config-dir and in hydra.searchpath, in turn."""

    def __init__(
        self, command: str | None, name: str | None, path: Path | None, extra: Path | None, searchpath: str | None
    ) -> None:
        self._folders = list(dict.fromkeys(folder.resolve() for folder in (path, CONF, extra) if folder))
        with hydra_in(self._folders[0]) as loader:
            content = self._config_file(name or command or DEFAULT_COMMAND)
            more = parse_value(searchpath) if searchpath else flattened(content).get("hydra.searchpath", [])
            if not isinstance(more, list):
                raise SpecError(f"hydra.searchpath must be a list, such as [file://conf], got {more!r}")
            self._searchpath = [*(f"file://{folder}" for folder in self._folders[1:]), *map(str, more)]
            listed = list(self._listed(content, depth=0))
            self.command = command or next((entry for entry in listed if entry in commands()), DEFAULT_COMMAND)
            self.sources = [*loader.get_sources(), *map(_source, self._searchpath)]
        self.user_folders = [folder for folder in self._folders if folder != CONF.resolve()]
        with hydra_in(CONF):
            self.defaults = _composed(self.command, [])
        self.groups = {*GROUPS, *listed}
        """Those in the defaults list, which are chosen without a +."""
        self._primary = self.command
        if self._searchpath or content != {"defaults": [self.command]}:
            self._primary, self._content = PRIMARY, content
            missing = [{group: self.defaults.choices.get(group)} for group in GROUPS if group not in listed]
            entries = [*([] if "_hydra" in listed else ["_hydra"]), *missing, *content.get("defaults", [])]
            entries += [] if "_self_" in entries else ["_self_"]
            ConfigStore.instance().store(name=PRIMARY, node=content | {"defaults": entries})

    def _config_file(self, name: str) -> dict[str, Any]:
        """The primary config. Where no folder on the search path has it, its name is taken for a path."""
        name = name.removesuffix(".yaml")
        file = self._file(name) or Path(f"{name}.yaml").expanduser().resolve()
        if file.parent == CONF.resolve() and name in commands():
            return {"defaults": [name]}
        if not file.is_file():
            raise SpecError(f"--config-name {name}: there is no {name}.yaml here, in --config-path or in --config-dir")
        if not self._file(name):
            self._folders.append(file.parent)
        return _read(file)

    def _file(self, name: str) -> Path | None:
        return next((file for folder in self._folders if (file := folder / f"{name}.yaml").is_file()), None)

    def _listed(self, content: dict[str, Any], depth: int) -> Iterator[str]:
        """The files and groups in a defaults list, and in those of the files that it lists."""
        for entry in content.get("defaults", []):
            if isinstance(entry, dict):
                yield from (_group(key) for key in entry if not key.startswith("override "))
                continue
            yield (name := str(entry).lstrip("/").removesuffix(".yaml"))
            if depth > 20:
                raise SpecError(f"{name}.yaml lists itself in its defaults; give your own file another name")
            if self._searchpath and (file := self._file(name)):  # dpgen's files alone are complete as they are
                yield from self._listed(_read(file), depth + 1)

    def options(self, group: str) -> list[str]:
        """The files of a config group; none if there is no such group."""
        having = [source for source in self.sources if source.is_group(group)] if "." not in group else []
        return sorted({name for source in having for name in source.list(group, ObjectType.CONFIG)})

    def compose(self, words: list[str]) -> Composed:
        """``words`` choose config groups and set Hydra's own keys."""
        if self._primary != PRIMARY and not words:
            return self.defaults
        with hydra_in(self._folders[0]) as loader:
            composed = _composed(self._primary, self._words(words))
            if self._primary == PRIMARY:
                for entry in loader.compute_defaults_list(PRIMARY, self._words(words), RunMode.RUN).defaults:
                    composed.set_keys.update(self._set_by(entry.config_path, entry.package, composed.choices))
        return composed

    def node(self, group: str, choice: str) -> Any:
        """One option of a group, with nothing laid over it."""
        with hydra_in(self._folders[0]):
            ConfigStore.instance().store(name="_groups", node={"defaults": [{each: None} for each in GROUPS]})
            return _composed("_groups", self._words([f"{group}={quoted(choice)}"])).config[group]

    def defaults_list(self, words: list[str]) -> Any:
        with hydra_in(self._folders[0]) as loader:
            return loader.compute_defaults_list(self._primary, self._words(words), RunMode.RUN)

    def _words(self, words: list[str]) -> list[str]:
        return [f"hydra.searchpath=[{','.join(map(quoted, self._searchpath))}]", *words] if self._searchpath else words

    def _set_by(self, path: str, package: str, choices: dict[str, Any]) -> dict[str, Any]:
        """The keys that one file of the defaults list sets, if it is the user's."""
        having = [source for source in self.sources if source.is_config(path)]
        if path == PRIMARY:
            content = dict(self._content)
        elif _is_users(having[0]):
            content = _container(having[0].load_config(path).config)
        elif "/" in path and any(map(_is_users, having)):
            raise SpecError(f"{'='.join(path.rsplit('/', 1))} is both built in and in your folder; rename your file")
        else:
            return {}
        listed = [_group(key) for entry in content.pop("defaults", []) if isinstance(entry, dict) for key in entry]
        chosen = {group: choices.get(group) for group in listed if group in GROUPS or group.startswith("hydra/")}
        if path.partition("/")[0] == package and package in GROUPS:
            return chosen  # the fields of an option come with it
        return chosen | flattened(content, f"{package}." if package else "")


def quoted(text: str) -> str:
    """Any text as a value in Hydra's grammar."""
    return QuotedString(escaped(text), Quote.single).with_quotes()


def flattened(node: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in node.items():
        flat |= flattened(value, f"{prefix}{key}.") if isinstance(value, dict) else {f"{prefix}{key}": value}
    return flat


def _composed(name: str, words: list[str]) -> Composed:
    config = _container(compose(name, words, return_hydra_config=True))
    hydra = config.pop("hydra")
    return Composed(config, hydra, {})


def _container(config: Any) -> Any:
    return OmegaConf.to_container(config, enum_to_str=True)


def _read(file: Path) -> dict[str, Any]:
    content = _container(OmegaConf.load(file))
    if not isinstance(content, dict) or not isinstance(content.get("defaults", []), list):
        raise SpecError(f"{file} must hold lines of key: value, and its defaults must be a list")
    return content


def _group(entry: str) -> str:
    """Of an entry in a defaults list, such as ``override /base@_global_.base``."""
    return entry.split()[-1].partition("@")[0].lstrip("/")


def _source(url: str) -> ConfigSource:
    kinds: dict[str, Any] = {kind.scheme(): kind for kind in Plugins.instance().discover(ConfigSource)}  # type: ignore[attr-defined]
    url = url if "://" in url else f"file://{url}"
    return kinds[one_of("scheme in hydra.searchpath", url.partition("://")[0], kinds)]("user", url)


def _is_users(source: ConfigSource) -> bool:
    return source.provider not in ("hydra", "schema") and source.path != str(CONF.resolve())
