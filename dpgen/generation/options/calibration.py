"""Widening or narrowing all clusters by one factor, until they are as hard to tell apart as asked."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

from dpgen.checks import number, set_fields
from dpgen.errors import SpecError
from dpgen.generation.drawing import Drawing
from dpgen.generation.options import Option
from dpgen.generation.streams import Stream, seed_sequence
from dpgen.model.difficulty import SMALLEST_TARGET, calibrate
from dpgen.model.mixture import Mixture

if TYPE_CHECKING:
    from dpgen.generation.spec import Spec


class Calibration(Option):
    order: ClassVar[int] = 40
    needs: ClassVar[str | None] = "spread"

    def __post_init__(self) -> None:
        if (target := vars(self)[self.name]) is not None:
            set_fields(self, **{self.name: number(self.name, target, SMALLEST_TARGET, 1)})

    def check(self, spec: "Spec") -> None:
        super().check(spec)
        if spec.value("bayes_error") and spec.value("overlap"):
            raise SpecError("give bayes_error or overlap, not both: each chooses the clusters' spread")

    def apply(self, mixture: Mixture, drawing: Drawing) -> Mixture:
        target, seed = vars(self)[self.name], seed_sequence(drawing.spec.seed, Stream.CALIBRATION)
        return drawing.widen(self, mixture, lambda: calibrate(mixture, self.name, target, seed, drawing.spec.n))

    def facts(self, drawing: Drawing) -> dict[str, Any]:
        return {"spread_scale": drawing.spread_scale}


@dataclass(frozen=True)
class BayesError(Calibration):
    """How often the best classifier errs."""

    name: ClassVar[str] = "bayes_error"
    bayes_error: float | None = None


@dataclass(frozen=True)
class Overlap(Calibration):
    """The clusters' mean pairwise overlap."""

    name: ClassVar[str] = "overlap"
    overlap: float | None = None
