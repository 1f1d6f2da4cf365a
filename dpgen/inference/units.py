"""From the user's columns to columns of no unit, and back."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from dpgen.arrays import Floats, Ints
from dpgen.checks import LARGEST
from dpgen.errors import SpecError

FARTHEST = 1e14
"""In spreads from the centre. Beyond it, rounding errors outgrow the spread."""


@dataclass(frozen=True, eq=False)
class Units:
    """The columns that vary freely, centred and scaled. The others are constant, or follow from these."""

    centre: Floats  # (dim,)
    columns: Ints  # (free,)
    scales: Floats  # (free,)
    steps: Floats  # (free,) the spacing of values that were rounded or counted, else 0; in scales
    loadings: Floats  # (free, dim) what a unit of each free column adds to the user's columns

    @classmethod
    def of(cls, X: Floats, rows: Ints) -> "Units":
        """Measured on some ``rows``, and on all for a column that is constant in those."""
        sample = X[rows].astype(float)
        if abs(sample).max() > LARGEST:
            raise SpecError(f"X must lie within ±{LARGEST:g}")
        centre, scales, steps = _measure(sample)
        for column in np.flatnonzero(scales == 0) if len(rows) < len(X) else ():
            values = X[:, column].astype(float)
            if len(others := values[values != centre[column]]):
                scales[column] = np.median(abs(others - centre[column]))
        columns = np.flatnonzero(scales)
        if not len(columns):  # one point, repeated: any column will do, on any scale
            return cls(centre, np.arange(1), np.full(1, 1e-6), np.ones(1), np.zeros((1, len(centre))))
        free, loadings, offsets = _independent((sample[:, columns] - centre[columns]) / scales[columns])
        spread = np.zeros((len(free), len(centre)))
        spread[:, columns] = loadings * scales[columns]
        centre[columns] += offsets * scales[columns]
        columns = columns[free]
        return cls(centre, columns, scales[columns], steps[columns] / scales[columns], spread)

    def standard(self, X: Floats, rng: Generator | None = None) -> Floats:
        """With ``rng``, rounded values are spread over their step, or a cluster could collapse onto one value."""
        Y = (X.take(self.columns, axis=1) - self.centre[self.columns]) / self.scales
        if not (abs(Y) < FARTHEST).all():
            raise SpecError(f"X holds a value more than {FARTHEST:g} times its column's spread from the rest")
        if rng is not None and self.steps.any():
            Y += self.steps * (rng.random(Y.shape) - 0.5)
        return Y

    def means(self, means: Floats) -> Floats:
        return self.centre + means @ self.loadings

    def covariances(self, covariances: Floats) -> Floats:
        """Singular wherever a column is not free."""
        return self.loadings.T @ covariances @ self.loadings

    def definite(self, covariances: Floats) -> Floats:
        """The same, with a trace of variance of its own in each such column."""
        covariances = self.covariances(covariances)
        tied = np.flatnonzero(~np.isin(np.arange(len(self.centre)), self.columns) | ~self.loadings.any(axis=0))
        variances = covariances[:, tied, tied]
        covariances[:, tied, tied] = np.where(variances > 0, variances * (1 + 1e-8), 1e-12)
        return (covariances + covariances.mT) / 2


def _measure(sample: Floats) -> tuple[Floats, Floats, Floats]:
    """Each column's median, a spread that a few wild values do not move, and its step."""
    n, ordered = len(sample), np.sort(sample.T, axis=1)
    low, centre, high = (
        ordered[:, n // 20],
        ordered[:, (n - 1) // 2] / 2 + ordered[:, n // 2] / 2,
        ordered[:, ~(n // 20)],
    )
    gaps = np.diff(ordered, axis=1)
    steps = np.zeros(len(ordered))
    for column in np.flatnonzero((gaps == 0).any(axis=1) & gaps.any(axis=1)):
        steps[column] = np.quantile(gaps[column, gaps[column] > 0], 0.25, method="lower")
    if steps.any() and len(np.unique(sample, axis=0)) <= min(len(ordered) + 1, n / 4):
        steps /= 1000  # a few points, repeated, are no lattice
    scales = np.where(high > low, high - low, ordered[:, -1] - ordered[:, 0]) / 3
    return centre, scales, steps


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
