import math
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, ClassVar

import numpy as np
from numpy.random import Generator

from dpgen.checks import number, set_fields
from dpgen.errors import SpecError
from dpgen.generation.drawing import Drawing
from dpgen.generation.options import Option
from dpgen.model.components import Components, Shifted
from dpgen.model.mixture import Mixture

if TYPE_CHECKING:
    from dpgen.generation.spec import Spec

LAST_STICK = 0.05
"""About the weight of a cluster's last subcluster, which takes all that the sticks before it leave."""


@dataclass(frozen=True)
class Subclusters(Option):
    """A truncated Dirichlet process of this concentration inside each cluster (Ishwaran and James, 2001).

    The subclusters' means take the share ``subcluster_share`` of the cluster's covariance, and each has the rest,
    times a factor whose log has sd ``subcluster_variation``.
    """

    name: ClassVar[str] = "subclusters"
    order: ClassVar[int] = 20
    needs: ClassVar[str | None] = "spread"
    subclusters: float = 0.0
    subcluster_share: float = 0.5
    subcluster_variation: float = 0.0

    def __post_init__(self) -> None:
        limits = {"subclusters": 100, "subcluster_share": 0.9999, "subcluster_variation": 3}
        set_fields(self, **{key: number(key, vars(self)[key], 0, most) for key, most in limits.items()})

    @property
    def size(self) -> int:
        return 1 + math.ceil(-math.log(LAST_STICK) * self.subclusters)

    def numbers_per_cluster(self, spec: "Spec") -> int:
        return self.size * spec.dim * (1 if spec.shape.continuous else 16)

    def apply(self, mixture: Mixture, drawing: Drawing) -> Mixture:
        if mixture.subcluster_weights is not None:
            raise SpecError("subclusters cannot go with a mixture that has subclusters already")
        stick_rng, part_rng = drawing.rng(self.stream).spawn(2)
        log_kept = stick_rng.standard_exponential((len(mixture.weights), self.size - 1)) / -self.subclusters
        weights = -np.diff(np.exp(np.cumsum(log_kept, axis=1)), prepend=1, append=0)
        clusters = mixture.clusters.split(self.size, partial(self._parts, part_rng))
        discrete = mixture.discrete and replace(mixture.discrete, chances=mixture.discrete.chances.repeat(self.size, 0))
        return replace(mixture, clusters=clusters, subcluster_weights=weights, discrete=discrete)

    def _parts(self, rng: Generator, whole: Components) -> Shifted:
        count, dim = whole.means.shape
        offset_rng, scale_rng = rng.spawn(2)
        means = offset_rng.standard_normal((count * self.size, dim)) * self.subcluster_share**0.5
        whole.place(means, np.arange(count).repeat(self.size))
        scales = np.exp(self.subcluster_variation * scale_rng.standard_normal(len(means)))
        return Shifted(means, scales * (1 - self.subcluster_share) ** 0.5, whole)
