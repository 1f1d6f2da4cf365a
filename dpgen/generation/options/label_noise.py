from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from dpgen.checks import number, set_fields
from dpgen.generation.drawing import Drawing
from dpgen.generation.options import Option
from dpgen.model.components import squared_lengths
from dpgen.model.mixture import Mixture, Sources

NEIGHBOURS = 3
CANDIDATES = 200
"""Neighbours are sought among so many of the first clusters, which as a rule hold most of the rows."""


@dataclass(frozen=True)
class LabelNoise(Option):
    """This share of a cluster's rows look like those of its nearest neighbours, as where people disagree on a label.

    Its neighbours are among the clusters that opened before it, so the first cluster has none.
    """

    name: ClassVar[str] = "label_noise"
    order: ClassVar[int] = 32
    needs: ClassVar[str | None] = None
    label_noise: float = 0.0

    def __post_init__(self) -> None:
        set_fields(self, label_noise=number("label_noise", self.label_noise, 0, 0.5))

    def apply(self, mixture: Mixture, drawing: Drawing) -> Mixture:
        means = mixture.clusters_alone().means
        distances = np.full((len(means), min(len(means), CANDIDATES)), np.inf)
        for j, column in enumerate(distances.T):
            column[j + 1 :] = squared_lengths(means[j + 1 :] - means[j])
        own = np.arange(len(means))[:, None]
        ranks = np.arange(NEIGHBOURS) % np.maximum(own, 1)  # with few earlier clusters, some stand twice
        neighbours = np.take_along_axis(distances.argsort(axis=1, kind="stable"), ranks, axis=1)
        shares = np.tile([1 - self.label_noise, *[self.label_noise / NEIGHBOURS] * NEIGHBOURS], (len(means), 1))
        return replace(mixture, sources=Sources(np.hstack([own, neighbours]), shares))
