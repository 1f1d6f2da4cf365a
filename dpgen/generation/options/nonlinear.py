"""Options that bend all the rows alike. None changes which cluster a row most probably came from."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from dpgen.checks import flag, number, set_fields
from dpgen.errors import SpecError
from dpgen.generation.drawing import Drawing
from dpgen.generation.options import Option
from dpgen.model.components import squared_lengths
from dpgen.model.mixture import Mixture
from dpgen.model.nonlinear import Coupling, Marginals, Stereographic

if TYPE_CHECKING:
    from dpgen.generation.spec import Spec

LATITUDE = 0.75
"""A typical row's distance from the centre, where the equator's is 1. Two rows then have a cosine of about 0.08."""


@dataclass(frozen=True)
class Warp(Option):
    """Space is bent: each column moves by about so many of its standard deviations, as a function of another."""

    name: ClassVar[str] = "warp"
    order: ClassVar[int] = 60
    warp: float = 0.0

    def __post_init__(self) -> None:
        set_fields(self, warp=number("warp", self.warp, 0, 10))

    def apply(self, mixture: Mixture, drawing: Drawing) -> Mixture:
        rows, _ = drawing.pilot(self)
        if not (half := rows.shape[1] // 2):
            raise SpecError("warp needs two continuous columns or more; raise dim, or set warp=0")
        paired, rng = rows[:, : 2 * half].reshape(-1, 2, half), drawing.rng(self.stream)
        sds = paired.std(axis=0)
        centres = paired.mean(axis=0) + sds * (rng.random(sds.shape) - 0.5)
        return mixture.then(Coupling(centres, sds, self.warp * sds * np.sign(rng.standard_normal(sds.shape))))


@dataclass(frozen=True)
class SkewedColumns(Option):
    """These shares of the continuous columns are positive with a long right tail, or lie between two bounds.

    A skewed column is nearly log-normal, with a log-sd of up to ``skew``. Every column then has an sd of about 1.
    """

    name: ClassVar[str] = "skewed"
    order: ClassVar[int] = 82
    switches: ClassVar[int] = 2
    skewed: float = 0.0
    bounded: float = 0.0
    skew: float = 1.0

    def __post_init__(self) -> None:
        set_fields(
            self,
            skewed=number("skewed", self.skewed, 0, 1),
            bounded=number("bounded", self.bounded, 0, 1),
            skew=number("skew", self.skew, 0.01, 3),
        )
        if self.skewed + self.bounded > 1 + 1e-9:
            raise SpecError("skewed and bounded are shares of the columns, so their sum must be at most 1")

    def apply(self, mixture: Mixture, drawing: Drawing) -> Mixture:
        rows, _ = drawing.pilot(self)
        dim, rng = rows.shape[1], drawing.rng(self.stream)
        ranks = (np.argsort(rng.random(dim)) + 0.5) / dim
        skewed, bounded = ranks < self.skewed, ranks >= max(self.skewed, 1 - self.bounded)
        strengths = np.where(skewed, self.skew * (0.25 + 0.75 * rng.random(dim)), np.where(bounded, 1.5, 1))
        sds = rows.std(axis=0)
        centres = rows.mean(axis=0) + bounded * sds * (2 * rng.random(dim) - 1)
        low, high = np.where(skewed | bounded, 0, -np.inf), np.where(bounded, 1, np.inf)
        unscaled = Marginals(centres, sds / strengths, low, high, np.ones(dim))
        units = 1 / unscaled.forward(rows.copy()).std(axis=0)
        return mixture.then(replace(unscaled, column_high=high * units, column_unit=units))


@dataclass(frozen=True)
class Sphere(Option):
    """Every row has length 1."""

    name: ClassVar[str] = "sphere"
    order: ClassVar[int] = 90
    sphere: bool = False

    def __post_init__(self) -> None:
        set_fields(self, sphere=flag("sphere", self.sphere))

    def check(self, spec: "Spec") -> None:
        super().check(spec)
        if spec.dim < 2:
            raise SpecError("sphere needs dim of 2 or more")

    def taken_columns(self, dim: int) -> int:
        return 1

    def apply(self, mixture: Mixture, drawing: Drawing) -> Mixture:
        rows, _ = drawing.pilot(self)
        centre, pole = rows.mean(axis=0), drawing.rng(self.stream).standard_normal(rows.shape[1] + 1)
        radius = np.sqrt(np.median(squared_lengths(rows - centre), keepdims=True)) / LATITUDE
        return mixture.then(Stereographic(pole / np.sqrt(pole @ pole), centre, radius))
