"""The coordinates in which the continuous columns are fitted, and the transforms that lead back from them."""

from dataclasses import dataclass

import numpy as np

from dpgen.arrays import Floats, Ints
from dpgen.evaluation.twins.columns import has_unit_length, is_whole
from dpgen.evaluation.twins.covariances import shrinkage
from dpgen.model.nonlinear import Bounds, Marginals, Stereographic
from dpgen.model.transforms import Rotation, Transform

MOST_ROTATED = 1024
"""Columns. A rotation takes their square in numbers."""
MARGIN = 0.05
"""The band inside a bound that takes in the tail beyond it, in standard deviations of the column within classes."""
WIDEST_RATIO = 3
"""Columns keep their spreads relative to the median column's up to this factor. Beyond it, they have other units."""
NARROWEST = 1e-12
"""The least variance along an axis, where all the columns have about 1."""


@dataclass(frozen=True)
class Coordinates:
    Z: Floats  # (n, dim)
    sds: Floats  # (dim,) within the classes
    transforms: tuple[Transform, ...]

    @classmethod
    def of(cls, X: Floats, labels: Ints) -> "Coordinates":
        """Centred, of like spread, and along the principal axes within the classes, which all of them share."""
        if not X.shape[1]:
            return cls(X, np.empty(0), ())
        last: Transform
        if X.shape[1] > 1 and has_unit_length(X).all():
            last = _projection(X)
            X = last.inverse(X / np.linalg.norm(X, axis=1, keepdims=True))[0]
        else:
            last = _bounds(X, labels)
            # No direction may be narrower than the rounding, or the density would miss the rounded rows.
            X = X + last.bound_whole * np.random.default_rng(0).uniform(-0.5, 0.5, X.shape)
        centre, sds = X.mean(axis=0), np.maximum(X.std(axis=0), 1e-100)
        units = sds / np.clip(sds / np.median(sds), 1 / WIDEST_RATIO, WIDEST_RATIO)
        unbounded = np.full(len(units), np.inf)
        affine = Marginals(-centre / units, np.ones(len(units)), -unbounded, unbounded, units)
        Z = (X - centre) / units
        residuals, freedom = _within_classes(Z, labels)
        dim = Z.shape[1]
        # The outliers' box follows the axes, and in a picture it must follow the columns.
        if dim > min(freedom, MOST_ROTATED) or (dim <= 3 and (labels < 0).any()):
            return cls(Z, np.sqrt(np.maximum((residuals**2).sum(axis=0) / freedom, NARROWEST)), (affine, last))
        variances, axes = np.linalg.eigh(residuals.T @ residuals / freedom)
        return cls(Z @ axes, np.sqrt(_shrunk(variances, freedom)), (Rotation(axes), affine, last))


def _within_classes(X: Floats, labels: Ints) -> tuple[Floats, int]:
    """The rows less their classes' means, and the degrees of freedom that are left."""
    X, labels = X[labels >= 0], labels[labels >= 0]
    sizes = np.bincount(labels)
    means = np.transpose([np.bincount(labels, column) for column in X.T]) / sizes[:, None]
    return X - means[labels], max(1, len(X) - len(sizes))


def _shrunk(variances: Floats, freedom: int) -> Floats:
    """An axis without variance stays so: there, a column follows from others."""
    varied = variances > NARROWEST
    if not varied.any():
        return np.full(len(variances), NARROWEST)
    kept = variances[varied]
    share = shrinkage(kept.sum(), kept @ kept, freedom, len(kept))
    return np.where(varied, (1 - share) * variances + share * kept.mean(), NARROWEST)


def _bounds(X: Floats, labels: Ints) -> Bounds:
    residuals, freedom = _within_classes(X, labels)
    low, high = X.min(axis=0), X.max(axis=0)
    margins = np.maximum(MARGIN * np.sqrt((residuals**2).sum(axis=0) / freedom), 1e-6 * (high - low))
    return Bounds(low, high, np.minimum(margins, (high - low) / 2), is_whole(X).all(axis=0).astype(np.int8))


def _projection(X: Floats) -> Stereographic:
    """The point opposite the pole goes to infinity, so that must be far from every row."""
    dim = X.shape[1]
    poles = np.vstack([X.mean(axis=0) + 1e-12, np.random.default_rng(0).standard_normal((100, dim))])
    poles /= np.linalg.norm(poles, axis=1, keepdims=True)
    cosines = X @ poles.T
    best = 0 if cosines[:, 0].min() > -0.7 else cosines.min(axis=0).argmax()
    return Stereographic(poles[best], np.zeros(dim - 1), np.ones(1))
