"""``--cfg`` and ``--info``: what a command line would do, and which files say so."""

from collections.abc import Iterator
from typing import Any

from hydra.core.plugins import Plugins
from omegaconf import OmegaConf

from dpgen.cli.config import Invocation
from dpgen.cli.terminal import table
from dpgen.errors import SpecError


def config_text(invocation: Invocation, part: str, package: str | None, resolve: bool) -> str:
    node: Any = invocation.shown(resolve)
    node = {key: value for key, value in node.items() if part == "all" or (key == "hydra") == (part == "hydra")}
    if package in (None, "_global_"):
        return OmegaConf.to_yaml(node).rstrip()
    for key in package.split("."):
        if not isinstance(node, dict) or key not in node:
            raise SpecError(f"--package {package} is not in the config")
        node = node[key]
    return f"# @package {package}\n{OmegaConf.to_yaml(node).rstrip()}" if isinstance(node, dict | list) else str(node)


def info_text(invocation: Invocation, topic: str) -> str:
    composer = invocation.composer
    defaults = composer.defaults_list(invocation.group_words())
    files = [[entry.config_path, entry.package, entry.is_self, entry.parent or ""] for entry in defaults.defaults]
    sources = [[source.provider, source.full_path()] for source in composer.sources]
    sections = {
        "plugins": ("Installed Hydra Plugins", "\n".join(kind.__name__ for kind in Plugins.instance().discover())),
        "searchpath": ("Config search path", table(["Provider", "Search path"], sources)),
        "defaults-tree": ("Defaults Tree", "\n".join(_tree(defaults.defaults_tree, ""))),
        "defaults": ("Defaults List", table(["Config path", "Package", "_self_", "Parent"], files)),
        "config": ("Config", config_text(invocation, "job", None, resolve=False)),
    }
    topics = {"all": list(sections), "config": list(sections)[1:]}.get(topic, [topic])
    return "\n\n".join(f"{title}\n{'*' * len(title)}\n{text}" for title, text in (sections[name] for name in topics))


def _tree(tree: Any, indent: str) -> Iterator[str]:
    """Hydra's leaves are bare entries, and its branches hold theirs as ``node``."""
    entry, children = getattr(tree, "node", tree), getattr(tree, "children", None) or []
    is_group = getattr(entry, "group", None) is not None
    name = f"{entry.get_override_key()}: {entry.get_name() or 'null'}" if is_group else entry.get_config_path()
    yield f"{indent}{name}{':' if children else ''}"
    for child in children:
        yield from _tree(child, indent + "  ")
