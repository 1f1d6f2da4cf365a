from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from dpgen.checks import set_fields, whole
from dpgen.generation.drawing import Drawing
from dpgen.generation.options import Option
from dpgen.model.bases import MAX_DIM
from dpgen.model.mixture import Mixture
from dpgen.model.transforms import NoiseColumns

if TYPE_CHECKING:
    from dpgen.generation.spec import Spec


@dataclass(frozen=True)
class NoiseDims(Option):
    """So many more columns, which carry no signal."""

    name: ClassVar[str] = "noise_dims"
    order: ClassVar[int] = 70
    noise_dims: int = 0

    def __post_init__(self) -> None:
        set_fields(self, noise_dims=whole("noise_dims", self.noise_dims, 0, MAX_DIM))

    def check(self, spec: "Spec") -> None:
        super().check(spec)
        whole("noise_dims", self.noise_dims, 0, MAX_DIM - spec.dim)

    def added_columns(self) -> int:
        return self.noise_dims

    def numbers_per_cluster(self, spec: "Spec") -> int:
        return self.noise_dims

    def apply(self, mixture: Mixture, drawing: Drawing) -> Mixture:
        # As wide as the signal, so that variance does not give them away.
        low, high = np.quantile(drawing.typical_rows(self), [0.1587, 0.8413], axis=0)
        return mixture.then(NoiseColumns(np.full(self.noise_dims, np.mean(high - low) / 2)))

    def facts(self, drawing: Drawing) -> dict[str, Any]:
        spec = drawing.spec
        return {"signal_columns": [f"x{j}" for j in range(spec.columns if spec.value("rotate") else spec.dim)]}
