from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from dpgen.arrays import Floats
from dpgen.checks import flag, set_fields
from dpgen.errors import SpecError
from dpgen.generation.drawing import Drawing
from dpgen.generation.options import Option
from dpgen.model.mixture import Mixture
from dpgen.model.transforms import Transform, reflect

if TYPE_CHECKING:
    from dpgen.generation.spec import Spec


@dataclass(frozen=True)
class ZeroSum(Option):
    """Every row's continuous columns sum to 0, as after a layer normalisation, so no covariance has full rank."""

    name: ClassVar[str] = "zero_sum"
    order: ClassVar[int] = 95
    zero_sum: bool = False

    def __post_init__(self) -> None:
        set_fields(self, zero_sum=flag("zero_sum", self.zero_sum))

    def check(self, spec: "Spec") -> None:
        super().check(spec)
        if sum(option.taken_columns(spec.dim) for option in spec.options) >= spec.dim:
            raise SpecError(f"zero_sum leaves no free column at dim={spec.dim}; raise dim, or set zero_sum=false")

    def taken_columns(self, dim: int) -> int:
        return 1

    def apply(self, mixture: Mixture, drawing: Drawing) -> Mixture:
        columns = mixture.continuous_dim + 1
        return mixture.then(Hyperplane(np.full(columns, columns**-0.5)))


@dataclass(frozen=True, eq=False)
class Hyperplane(Transform):
    """Lays the rows into a hyperplane through 0, and keeps their lengths and distances."""

    plane_normal: Floats  # (columns,), of unit length

    def forward(self, X: Floats) -> Floats:
        return reflect(np.concatenate([X, np.zeros((len(X), 1))], axis=1), self.plane_normal)

    def inverse(self, X: Floats) -> tuple[Floats, float]:
        return reflect(X.copy(), self.plane_normal)[:, :-1], 0.0
