"""``mixture=``: a YAML file, its keys as a dict, or an object."""

from os import PathLike
from pathlib import Path
from typing import Any

from dpgen.checks import one_of
from dpgen.errors import SpecError
from dpgen.model.given import GivenClusters, GivenMixture
from dpgen.plugins import instantiate

KEYS = ("means", "covariances", "weights", "name")
MAX_DEPTH = 8
MAX_REPEATED_VALUES = 10**5
"""That a file's aliases may stand for, all together."""


def mixture_from(given: Any) -> GivenClusters:
    if isinstance(given, str | PathLike):
        path = Path(given).expanduser()
        if not isinstance(content := read_yaml("mixture", path), dict):
            raise SpecError("mixture must be a YAML file with the keys means, covariances and weights")
        return _listed({"name": path.stem} | content)
    given = instantiate("mixture", given)
    if isinstance(given, dict):
        return _listed(given)
    return given if isinstance(given, GivenClusters) else GivenMixture.from_fitted(given)


def _listed(keys: dict[Any, Any]) -> GivenMixture:
    settings: dict[str, Any] = {"means": None}
    settings |= {one_of("key", str(key).lower(), KEYS, prefix="mixture."): value for key, value in keys.items()}
    return GivenMixture(**settings)


def read_yaml(key: str, path: Path) -> Any:
    import yaml
    from omegaconf import OmegaConf  # unlike plain YAML, it reads 1e-2 as a number
    from omegaconf.errors import OmegaConfBaseException

    try:
        _check_size(path.read_text(encoding="utf-8"))
        return OmegaConf.to_container(OmegaConf.load(path))
    except (OSError, ValueError, yaml.YAMLError, OmegaConfBaseException) as error:
        raise SpecError(f"{key}={path} cannot be read as YAML: {' '.join(str(error).split())}") from None


def _check_size(text: str) -> None:
    """Count what the text expands to, without expanding it."""
    import yaml

    anchors: dict[str | None, tuple[int, int]] = {}  # the values in each, and its depth
    open_nodes: list[tuple[str | None, int, int]] = [(None, 0, 0)]
    repeated = 0
    for event in yaml.parse(text, yaml.CSafeLoader if yaml.__with_libyaml__ else yaml.SafeLoader):
        anchor, values, depth = None, 0, 0
        if isinstance(event, yaml.CollectionStartEvent):
            open_nodes.append((event.anchor, 1, 0))
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, values, depth = open_nodes.pop()
            depth += 1
        elif isinstance(event, yaml.ScalarEvent):
            anchor, values = event.anchor, 1
        elif isinstance(event, yaml.AliasEvent):
            if event.anchor not in anchors:
                raise ValueError(f"the alias *{event.anchor} is not defined, or refers to itself")
            values, depth = anchors[event.anchor]
            repeated += values
        anchors[anchor] = values, depth
        parent, so_far, deepest = open_nodes[-1]
        open_nodes[-1] = parent, so_far + values, max(deepest, depth)
        if len(open_nodes) + depth > MAX_DEPTH:
            raise ValueError(f"it is nested more than {MAX_DEPTH - 1} deep")
        if repeated > MAX_REPEATED_VALUES:
            raise ValueError(f"its aliases stand for more than {MAX_REPEATED_VALUES:,} values")
