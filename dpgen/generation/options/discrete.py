from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from dpgen.arrays import Floats
from dpgen.checks import number, set_fields, whole
from dpgen.errors import SpecError
from dpgen.generation.drawing import Drawing
from dpgen.generation.options import Option
from dpgen.model.categorical import DiscreteColumns
from dpgen.model.mixture import Mixture

if TYPE_CHECKING:
    from dpgen.generation.spec import Spec


@dataclass(frozen=True)
class Discrete(Option):
    """These shares of the columns, the last ones, hold whole numbers from 0 to ``levels - 1``.

    Each follows its own random direction among the subclusters' means, with independent noise. A rounded column is
    that score, rounded and clipped; a categorical one has a direction for each category, and no order.
    """

    name: ClassVar[str] = "rounded"
    order: ClassVar[int] = 30
    switches: ClassVar[int] = 2
    rounded: float = 0.0
    categorical: float = 0.0
    levels: int = 5

    def __post_init__(self) -> None:
        set_fields(
            self,
            rounded=number("rounded", self.rounded, 0, 1),
            categorical=number("categorical", self.categorical, 0, 1),
            levels=whole("levels", self.levels, 2, 100),
        )
        if self.rounded + self.categorical > 1 + 1e-9:
            raise SpecError("rounded and categorical are shares of the columns, so their sum must be at most 1")

    def check(self, spec: "Spec") -> None:
        super().check(spec)
        if spec.value("sphere"):
            raise SpecError("rounded and categorical cannot go with sphere, whose rows must keep their length")

    def taken_columns(self, dim: int) -> int:
        return min(round((self.rounded + self.categorical) * dim), max(dim - 2, 0))

    def numbers_per_cluster(self, spec: "Spec") -> int:
        return self.taken_columns(spec.dim) * self.levels

    def apply(self, mixture: Mixture, drawing: Drawing) -> Mixture:
        from scipy.special import ndtr, softmax

        dim, rng = drawing.spec.dim, drawing.rng(self.stream)
        if not (count := self.taken_columns(dim)):
            return mixture
        rounded = round(count * self.rounded / (self.rounded + self.categorical))
        directions = rng.standard_normal((mixture.clusters.means.shape[1], rounded + (count - rounded) * self.levels))
        scores, noise = self._scores(mixture, drawing, directions)
        # Scores are spread over a fifth of the levels. A centre near 0 gives a column of many zeros.
        unit, centres = max(1, self.levels / 5), rng.random(rounded) * (self.levels - 1) / 2
        edges = np.array([-np.inf, *np.arange(self.levels - 1) + 0.5, np.inf])
        cuts = (edges - centres[:, None]) / unit
        ordered = np.diff(ndtr((cuts - scores[:, :rounded, None]) / noise[:rounded, None]))
        unordered = softmax((scores / noise)[:, rounded:].reshape(len(scores), -1, self.levels), axis=2)
        chances = np.concatenate([ordered, unordered], axis=1)
        values = np.tile(np.arange(self.levels, dtype=float), (count, 1))
        return replace(
            mixture, discrete=DiscreteColumns(chances, np.arange(dim - count, dim), np.arange(count), values)
        )

    def _scores(self, mixture: Mixture, drawing: Drawing, directions: Floats) -> tuple[Floats, Floats]:
        """The subclusters' means along each direction, and the sd within one, in sds of all the rows."""
        rows, own_means = drawing.pilot(self)
        along = rows @ directions
        scores = (mixture.clusters.means[:, None] @ directions)[:, 0]
        sds = along.std(axis=0)
        return (scores - along.mean(axis=0)) / sds, ((rows - own_means) @ directions).std(axis=0) / sds
