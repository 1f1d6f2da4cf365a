"""The commands and their help. Each has a YAML file in conf/, whose opening comment is its help."""

from itertools import takewhile

from dpgen.resources import CONF

DEFAULT_COMMAND = "run"


def commands() -> list[str]:
    return sorted(path.stem for path in CONF.glob("[!_]*.yaml"))


def _comment(name: str) -> str:
    lines = (CONF / f"{name}.yaml").read_text(encoding="utf-8").splitlines()
    return "\n".join(line[2:] for line in takewhile(lambda line: line.startswith("#"), lines))


def help_text(command: str) -> str:
    others = [name for name in commands() if name != DEFAULT_COMMAND]
    parts = {
        "commands": "\n".join(f"  {name:<10}{_comment(name).splitlines()[0]}" for name in others),
        "dataset keys": _comment("_dataset"),
        "common keys": _comment("_common"),
    }
    text = _comment(command)
    for name, part in parts.items():
        text = text.replace(f"<{name}>", part)
    for group in CONF.glob("*/"):
        text = text.replace(f"<{group.name}>", ", ".join(sorted(path.stem for path in group.glob("*.yaml"))))
    return text
