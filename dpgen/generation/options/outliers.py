from dataclasses import dataclass, replace
from typing import ClassVar

from dpgen.checks import number, set_fields
from dpgen.generation.drawing import Drawing
from dpgen.generation.options import Option
from dpgen.model.mixture import Mixture


@dataclass(frozen=True)
class OutlierShare(Option):
    """This share of the rows belongs to no cluster. The shape gives their law."""

    name: ClassVar[str] = "outliers"
    order: ClassVar[int] = 50
    needs: ClassVar[str | None] = None
    outliers: float = 0.0

    def __post_init__(self) -> None:
        set_fields(self, outliers=number("outliers", self.outliers, 0, 0.99))

    def apply(self, mixture: Mixture, drawing: Drawing) -> Mixture:
        if mixture.outliers:  # a given mixture brought its own law
            return replace(mixture, outlier_share=self.outliers)
        spec = drawing.spec
        law = spec.shape.outliers(spec.base, mixture.clusters.means.shape[1], lambda: drawing.typical_rows(self))
        return replace(mixture, outlier_share=self.outliers, outliers=law)
