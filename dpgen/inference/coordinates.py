"""From the user's columns to the coordinates in which components are fitted, and back.

Columns are centred and scaled, and those that are constant or follow from others are set aside. The components
then live in a subspace of the rest. Outside it lies noise, of one variance in every direction and component.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator
from scipy.linalg import eigh
from scipy.special import ndtri
from scipy.stats import rankdata

from dpgen.arrays import Flags, Floats, Ints
from dpgen.checks import LARGEST
from dpgen.errors import SpecError
from dpgen.inference import settings
from dpgen.inference.conjugate import ConjugatePrior

FARTHEST = 1e14
"""In spreads from the centre. Beyond it, rounding errors outgrow the spread."""
DISCRETE_SHARE = 0.2
"""A column is discrete if one value fills this share of the rows."""
SPARE_RANK = 16
"""Directions kept beyond those that stand out of the noise, in which rare clusters can still be told apart."""


@dataclass(frozen=True, eq=False)
class Coordinates:
    centre: Floats  # (dim,)
    free: Ints  # (free,) the columns that vary, and are no linear function of earlier ones
    scales: Floats  # (free,)
    loadings: Floats  # (free, dim) what a unit of each free column adds to the user's columns
    steps: Floats  # (free,) the spacing of values that were rounded or counted, else 0; in scales
    jumps: Floats  # (free,) in a discrete column, the usual distance of other values from the commonest; else 0
    basis: Floats  # (free, rank) orthonormal
    noise: float = 1.0  # the variance outside the subspace

    @classmethod
    def of(cls, X: Floats, rows: Ints) -> "Coordinates":
        """Measured on some ``rows``, and on all for a column that is constant in those. The subspace is whole."""
        sample = X[rows].astype(float)
        if abs(sample).max() > LARGEST:
            raise SpecError(f"X must lie within ±{LARGEST:g}")
        centre, scales, steps, jumps = _measure(sample)
        for column in np.flatnonzero(scales == 0) if len(rows) < len(X) else ():
            values = X[:, column].astype(float)
            if len(others := values[values != centre[column]]):
                scales[column] = np.median(abs(others - centre[column]))
        varying = np.flatnonzero(scales)
        if not len(varying):  # one point: any column will do, on any scale
            return cls(
                centre, np.arange(1), np.full(1, 1e-6), np.zeros((1, len(centre))), np.ones(1), np.zeros(1), np.eye(1)
            )
        kept, slopes, intercepts = _independent((sample[:, varying] - centre[varying]) / scales[varying])
        loadings, free = np.zeros((len(kept), len(centre))), varying[kept]
        loadings[:, varying] = slopes * scales[varying]
        centre[varying] += intercepts * scales[varying]
        scales = scales[free]
        return cls(centre, free, scales, loadings, steps[free] / scales, jumps[free] / scales, np.eye(len(free)))

    @property
    def is_wide(self) -> bool:
        return len(self.free) > settings.MAX_FULL_COLUMNS

    def low_rank(self, X: Floats) -> "Coordinates":
        """Probabilistic PCA, with the directions whose variance passes the Marchenko-Pastur edge of the noise."""
        Y = self.standard(X)
        (n, dim), mean = Y.shape, Y.mean(axis=0)
        Y -= mean
        most = max(min(settings.MAX_RANK, n // 2), 1)
        variances, axes = eigh(Y.T @ Y / n, subset_by_index=(dim - most, dim - 1))
        variances, axes = variances[::-1], axes[:, ::-1]
        noises = np.maximum(((Y**2).sum() / n - variances.cumsum()) / (dim - 1 - np.arange(most)), 1e-12)
        rank = min(int(np.sum(variances > noises * (1 + math.sqrt(dim / n)) ** 2)) + SPARE_RANK, most)
        centre = self.centre + mean @ self.loadings
        return replace(self, centre=centre, basis=axes[:, :rank].copy(), noise=float(noises[rank - 1]))

    def without_unrelated(self, X: Floats) -> "Coordinates":
        """A discrete column that is related to no other would found clusters by itself: it is taken for noise."""
        if not self.jumps.any():
            return self
        Y = self.standard(X)
        off_centre = (Y != 0).astype(float)
        exclusive = off_centre.T @ off_centre == 0  # as the columns of a one-hot code are
        unrelated = (self.jumps > 0) & ~(_related(Y) & ~exclusive).any(axis=1)
        if unrelated.all():
            return self
        shifts, spreads = Y.mean(axis=0) * unrelated, np.where(unrelated & Y.any(axis=0), Y.std(axis=0), 1)
        centre, loadings = self.centre + shifts @ self.loadings, self.loadings * spreads[:, None]
        return replace(
            self, centre=centre, scales=self.scales * spreads, loadings=loadings, basis=self.basis[:, ~unrelated]
        )

    def project(self, X: Floats, rng: Generator) -> Floats:
        """Rows to fit. Ties are spread at random, or a component could collapse onto one value."""
        Y = self.standard(X)
        if self.steps.any():
            Y += self.steps * rng.triangular(-1, 0, 1, Y.shape)
        if self.jumps.any():
            Y += settings.BLUR * self.jumps * rng.standard_normal(Y.shape)
        return Y @ self.basis

    def whitening(self, prior: ConjugatePrior, rows: int) -> Callable[[Floats], Floats]:
        """From a block of up to so many of the user's rows to the prior's whitened coordinates."""
        centres = np.tile(self.means(prior.mean), (rows, 1))  # NumPy broadcasts slowly over short rows
        matrix = np.zeros((len(self.centre), len(prior.mean)))
        matrix[self.free] = self.basis @ prior.whitener / self.scales[:, None]
        return lambda X: (X - centres[: len(X)]) @ matrix

    def log_densities_outside(self, X: Floats) -> Floats:
        """What the noise and the scales add to each row's log density in the subspace."""
        (dim, rank), log_densities = self.basis.shape, np.full(len(X), -np.log(self.scales).sum())
        if rank < dim:
            Y = (X[:, self.free] - self.centre[self.free]) / self.scales
            squares = ((Y - Y @ self.basis @ self.basis.T) ** 2).sum(axis=1)
            log_densities -= (squares / self.noise + (dim - rank) * math.log(2 * math.pi * self.noise)) / 2
        return log_densities

    def means(self, means: Floats) -> Floats:
        return self.centre + means @ self.basis.T @ self.loadings

    def covariances(self, covariances: Floats) -> Floats:
        """Singular wherever a column is not free."""
        inside, outside = self.basis.T @ self.loadings, self.noise_loadings()
        return inside.T @ covariances @ inside + outside.T @ outside

    def definite(self, covariances: Floats) -> Floats:
        """The same, with a trace of variance of its own in each such column."""
        covariances = self.covariances(covariances)
        tied = np.flatnonzero(~np.isin(np.arange(len(self.centre)), self.free) | ~self.loadings.any(axis=0))
        variances = covariances[:, tied, tied]
        covariances[:, tied, tied] = np.where(variances > 0, variances * (1 + 1e-8), 1e-12)
        covariances *= 1 + 1e-13 * np.eye(len(self.centre))  # for columns that are all but tied
        return (covariances + covariances.mT) / 2

    def noise_loadings(self) -> Floats:
        """(free, dim) standard normal rows times this are the noise, in the user's columns."""
        return math.sqrt(self.noise) * (self.loadings - self.basis @ (self.basis.T @ self.loadings))

    def standard(self, X: Floats) -> Floats:
        Y = (X.take(self.free, axis=1) - self.centre[self.free]) / self.scales
        if not (abs(Y) < FARTHEST).all():
            raise SpecError(f"X holds a value more than {FARTHEST:g} times its column's spread from the rest")
        return Y


def _related(Y: Floats) -> Flags:
    """(dim, dim) whether two columns' ranks are correlated, at a level of 0.1% over all pairs."""
    n, dim = Y.shape
    ranks = rankdata(Y, axis=0) - (n + 1) / 2
    ranks /= np.maximum(np.linalg.norm(ranks, axis=0), 1e-300)
    return (abs(ranks.T @ ranks) * math.sqrt(n) > -ndtri(0.001 / dim**2)) & ~np.eye(dim, dtype=bool)


def _measure(sample: Floats) -> tuple[Floats, Floats, Floats, Floats]:
    """Each column's median, a spread that a few wild values do not move, its step and its jump."""
    n, ordered = len(sample), np.sort(sample.T, axis=1)
    centre, low, high = ordered[:, (n - 1) // 2].copy(), ordered[:, n // 20], ordered[:, ~(n // 20)]
    gaps = np.diff(ordered, axis=1)
    steps, jumps = np.zeros((2, len(ordered)))
    for column in np.flatnonzero((gaps == 0).any(axis=1) & gaps.any(axis=1)):
        values, counts = np.unique(ordered[column], return_counts=True)
        steps[column] = np.quantile(np.diff(values), 0.25, method="lower")
        if counts.max() >= DISCRETE_SHARE * n:
            offsets = abs(ordered[column] - values[counts.argmax()])
            jumps[column] = np.median(offsets[offsets > 0])
    scales = np.where(high > low, high - low, ordered[:, -1] - ordered[:, 0]) / 3
    return centre, scales, steps, jumps


def _independent(Y: Floats) -> tuple[Ints, Floats, Floats]:
    """The columns that are no linear function of earlier ones; and the slopes and intercepts of all on those."""
    n, dim = Y.shape
    Y = np.column_stack([np.ones(n), Y])
    Y /= abs(Y).max(axis=1, keepdims=True)  # or one wild row would make all columns look alike
    follows = np.zeros(dim, dtype=bool)
    if n > 2 * dim:
        follows = abs(np.diag(np.linalg.qr(Y, mode="r")))[1:] < 1e-9 * np.linalg.norm(Y[:, 1:], axis=0)
    free = np.flatnonzero(~follows)
    loadings, offsets = np.eye(dim)[free], np.zeros(dim)
    if follows.any():
        solved = np.linalg.lstsq(Y[:, [0, *free + 1]], Y[:, 1:][:, follows])[0]
        offsets[follows], loadings[:, follows] = solved[0], solved[1:]
    return free, loadings, offsets
