from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.random import Generator

from dpgen.arrays import Floats
from dpgen.checks import flag, number, set_fields, whole
from dpgen.model.components import Factored

MOST_AXES = 200


@dataclass(frozen=True)
class LowRank:
    """Covariances of low rank plus noise, as in a mixture of factor analysers (Ghahramani and Hinton, 1996).

    All clusters share one set of axes. Along axis j, their means spread as j**-decay0, and their own ``rank``
    directions as j**-decay. ``sigma0`` and ``sigma`` are the root mean squares, over the columns, of the standard
    deviations of the means and within a cluster.
    """

    name: ClassVar[str] = "low_rank"
    sigma0: float = 1.0
    sigma: float = 1.0
    decay0: float = 0.5
    decay: float = 0.5
    rank: int = 5
    noise: float = 0.3
    """The share of a cluster's variance that is the same in every direction."""
    variation: float = 0.0
    """The standard deviation of the logs of the clusters' widths."""
    topics: int = 0
    """Each cluster lies near one of so many points, so that some clusters are much closer than others."""
    sparsity: float = 0.0
    """About the share of the columns that a leading axis leaves out."""
    aligned: bool = False
    """The axes are the columns themselves, as they are in principal components."""

    def __post_init__(self) -> None:
        set_fields(
            self,
            sigma0=number("base.sigma0", self.sigma0, 0),
            sigma=number("base.sigma", self.sigma),
            decay0=number("base.decay0", self.decay0, 0, 10),
            decay=number("base.decay", self.decay, 0, 10),
            rank=whole("base.rank", self.rank, high=MOST_AXES),
            noise=number("base.noise", self.noise, 1e-6, 1),
            variation=number("base.variation", self.variation, 0, 3),
            topics=whole("base.topics", self.topics, 0, 10_000),
            sparsity=number("base.sparsity", self.sparsity, 0, 1),
            aligned=flag("base.aligned", self.aligned),
        )

    def draw(self, rng: Generator, count: int, dim: int) -> Factored:
        axes_rng, mean_rng, topic_rng, loading_rng, width_rng = rng.spawn(5)
        axes, rank = self._axes(axes_rng, dim), min(self.rank, dim)
        centres = mean_rng.standard_normal((count, 1, len(axes)))
        if self.topics:
            topics = topic_rng.standard_normal((self.topics, 1, len(axes)))
            picks, shares = topic_rng.random((count, 2)).T
            shares = shares[:, None, None]
            centres = np.sqrt(shares) * topics[(picks * self.topics).astype(int)] + np.sqrt(1 - shares) * centres
        # One product a cluster, so that its bits do not depend on how many there are.
        means = (centres * _spectrum(len(axes), self.decay0)) @ axes * (self.sigma0 * dim**0.5)
        directions = loading_rng.standard_normal((count, rank, len(axes))) * _spectrum(len(axes), self.decay)
        loadings = (directions * _spectrum(rank, 0.5)[:, None]) @ axes * ((1 - self.noise) * dim) ** 0.5
        widths = self.sigma * np.exp(self.variation * width_rng.standard_normal((count, 1)))
        return Factored(means[:, 0], loadings * widths[:, None], widths * np.full(dim, self.noise**0.5))

    def _axes(self, rng: Generator, dim: int) -> Floats:
        """(axes, dim), orthonormal."""
        count = min(dim, MOST_AXES, 2**22 // dim)
        if self.aligned:
            return np.eye(count, dim)
        # What is left out stays a little above 0, so that the axes are independent at any sparsity.
        sizes = np.where(rng.random((dim, count)) < self.sparsity, 0.01, 1)
        q, r = np.linalg.qr(rng.standard_normal((dim, count)) * sizes)
        return np.ascontiguousarray((q * np.sign(np.diagonal(r))).T)


def _spectrum(count: int, decay: float) -> Floats:
    """Standard deviations that fall as a power, and whose squares sum to 1."""
    sds = np.arange(1.0, count + 1) ** -decay
    return sds / np.sqrt(sds @ sds)
