from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from dpgen.checks import number, set_fields
from dpgen.generation.drawing import Drawing
from dpgen.generation.options import Option
from dpgen.generation.streams import Stream
from dpgen.model.components import squared_lengths
from dpgen.model.mixture import Mixture


@dataclass(frozen=True)
class Drift(Option):
    """Each cluster moves so far with every row, in its own random direction."""

    name: ClassVar[str] = "drift"
    order: ClassVar[int] = 10
    drift: float = 0.0

    def __post_init__(self) -> None:
        set_fields(self, drift=number("drift", self.drift, 0))

    def apply(self, mixture: Mixture, drawing: Drawing) -> Mixture:
        count, dim = mixture.clusters.means.shape
        directions = drawing.rng(Stream.DRIFT).standard_normal((len(mixture.weights), dim))
        velocities = directions * (self.drift / np.sqrt(squared_lengths(directions)))[:, None]
        return replace(mixture, clusters=mixture.clusters.moving(velocities.repeat(count // len(velocities), axis=0)))
