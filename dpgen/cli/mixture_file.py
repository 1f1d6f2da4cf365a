"""``mixture=``: a YAML file, or the same keys set in place."""

from pathlib import Path
from typing import Any

import yaml
from omegaconf import OmegaConf

from dpgen.checks import one_of
from dpgen.errors import SpecError
from dpgen.model.given import GivenMixture

KEYS = ("means", "covariances", "weights", "name")


def mixture_from(node: Any) -> GivenMixture:
    if isinstance(node, GivenMixture):
        return node
    if isinstance(node, str):
        path = Path(node).expanduser()
        try:
            content = OmegaConf.to_container(OmegaConf.load(path))  # unlike plain YAML, it reads 1e-2 as a number
        except (OSError, ValueError, yaml.YAMLError) as error:
            raise SpecError(f"mixture={node} cannot be read as YAML: {' '.join(str(error).split())}") from None
        node = {"name": path.stem} | content if isinstance(content, dict) else None
    if not isinstance(node, dict):
        raise SpecError("mixture must be a YAML file with the keys means, covariances and weights")
    settings: dict[str, Any] = {"means": None}
    settings |= {one_of("key", str(key).lower(), KEYS, prefix="mixture."): value for key, value in node.items()}
    return GivenMixture(**settings)
