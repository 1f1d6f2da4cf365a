"""Dataset options: what may be done to a mixture once its clusters are drawn.

An option is one frozen dataclass in this package, and needs no line anywhere else. Each of its fields is a key of
``generate`` and of the command line. It is on when a switch, as a rule its first field, is not at its default,
and only then do its keys reach a dataset's hash.
"""

import dataclasses
import functools
import zlib
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, ClassVar, Protocol, runtime_checkable

from numpy.random import Generator

from dpgen.arrays import Columns, Floats
from dpgen.errors import SpecError
from dpgen.model.mixture import Mixture
from dpgen.plugins import name_of, registered

if TYPE_CHECKING:
    from dpgen.generation.drawing import Drawing
    from dpgen.generation.spec import Spec


@runtime_checkable
class Option(Protocol):
    name: ClassVar[str]
    order: ClassVar[int]
    """Options take effect from the lowest order up: 10 to 49 change the clusters, and later ones all the rows."""
    switches: ClassVar[int] = 1
    """How many of its first fields turn it on."""
    needs: ClassVar[str | None] = "continuous"
    """Of the shape: that it is ``"continuous"``, that its clusters have a ``"spread"``, or nothing."""

    @property
    def stream(self) -> int:
        """The purpose of its random numbers, for ``Drawing.rng``."""
        return zlib.crc32(self.name.encode())

    def check(self, spec: "Spec") -> None:
        """Refuse a spec that this option cannot go with."""
        if spec.mixture and self.taken_columns(spec.dim):
            raise SpecError(f"{self.name} cannot go with mixture=, which gives all the columns itself")
        if not {"continuous": spec.shape.continuous, "spread": spec.shape.has_spread, None: True}[self.needs]:
            raise SpecError(f"{self.name} cannot go with shape={name_of(spec.shape)}, whose rows must stay counts")

    def added_columns(self) -> int:
        """Stored columns beyond ``dim``."""
        return 0

    def taken_columns(self, dim: int) -> int:
        """How many of the ``dim`` columns it makes itself, so that the base has fewer coordinates to draw."""
        return 0

    def numbers_per_cluster(self, spec: "Spec") -> int:
        """What it adds to each row of the cluster table."""
        return 0

    def apply(self, mixture: Mixture, drawing: "Drawing") -> Mixture:
        """The mixture with this option's effect. A smaller n must give the same law to the clusters that it opens."""
        return mixture

    def edit_block(self, rng: Callable[[], Generator], X: Floats, truth: Columns) -> None:
        """Change a finished block of rows and their labels, in place. No row may depend on later ones."""

    def facts(self, drawing: "Drawing") -> dict[str, Any]:
        """What the manifest tells of it, beside its keys."""
        return {}


@functools.cache
def option_keys() -> dict[Any, dict[str, Any]]:
    """Each option's class, in order, with its keys and their defaults."""
    kinds = sorted(registered("option").values(), key=lambda kind: (kind.order, kind.name))
    return {kind: {field.name: field.default for field in dataclasses.fields(kind)} for kind in kinds}


def option_defaults() -> dict[str, Any]:
    return {key: default for keys in option_keys().values() for key, default in keys.items()}


def options_from(values: dict[str, Any]) -> tuple[Option, ...]:
    """The options that these values turn on, in order."""
    chosen = []
    for kind, defaults in option_keys().items():
        if given := {key: values[key] for key in defaults if key in values}:
            option = kind(**given)
            if any(vars(option)[key] != defaults[key] for key in list(defaults)[: kind.switches]):
                chosen.append(option)
    return tuple(chosen)


def refuse_idle_keys(keys: dict[str, Any], options: tuple[Option, ...]) -> None:
    """A key of an option that is off would change nothing."""
    for kind, defaults in option_keys().items():
        idle = [key for key, default in list(defaults.items())[kind.switches :] if keys.get(key, default) != default]
        if idle and kind not in map(type, options):
            raise SpecError(f"{idle[0]} has no effect without {' or '.join(list(defaults)[: kind.switches])}")
