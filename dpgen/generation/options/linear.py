"""Turning and scaling the columns. The cluster table then holds each cluster's full covariance."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from dpgen.checks import flag, number, set_fields
from dpgen.errors import SpecError
from dpgen.generation.drawing import Drawing
from dpgen.generation.options import Option
from dpgen.generation.streams import Stream
from dpgen.model.components import MAX_FULL_DIM, random_rotations
from dpgen.model.mixture import Mixture
from dpgen.model.transforms import Rotation, Scaling

if TYPE_CHECKING:
    from dpgen.generation.spec import Spec


@dataclass(frozen=True)
class Rotate(Option):
    """All the columns are turned at random."""

    name: ClassVar[str] = "rotate"
    order: ClassVar[int] = 80
    rotate: bool = False

    def __post_init__(self) -> None:
        set_fields(self, rotate=flag("rotate", self.rotate))

    def check(self, spec: "Spec") -> None:
        super().check(spec)
        _check_columns(spec)

    def numbers_per_cluster(self, spec: "Spec") -> int:
        return spec.columns**2

    def apply(self, mixture: Mixture, drawing: Drawing) -> Mixture:
        return mixture.then(Rotation(random_rotations(drawing.rng(Stream.ROTATION), 1, mixture.continuous_dim)[0]))


@dataclass(frozen=True)
class Scales(Option):
    """The columns are multiplied by factors from 1 to this, evenly spaced in logs and shuffled."""

    name: ClassVar[str] = "scales"
    order: ClassVar[int] = 84
    scales: float = 1.0

    def __post_init__(self) -> None:
        set_fields(self, scales=number("scales", self.scales, 1, 1e12))

    def check(self, spec: "Spec") -> None:
        super().check(spec)
        _check_columns(spec)
        if spec.columns == 1:
            raise SpecError("scales is a ratio between columns, and there is only one")

    def numbers_per_cluster(self, spec: "Spec") -> int:
        return 0 if spec.value("rotate") else spec.columns**2

    def apply(self, mixture: Mixture, drawing: Drawing) -> Mixture:
        dim = mixture.continuous_dim
        return mixture.then(
            Scaling(np.geomspace(1, self.scales, dim)[drawing.rng(Stream.SCALES).random(dim).argsort()])
        )


def _check_columns(spec: "Spec") -> None:
    if spec.columns > MAX_FULL_DIM:
        raise SpecError(f"rotate and scales take at most {MAX_FULL_DIM:,} columns, got {spec.columns:,}")
