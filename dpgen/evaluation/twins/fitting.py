"""From labelled rows to a mixture with subclusters in each class."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from dpgen.arrays import Floats, Ints
from dpgen.errors import SpecError
from dpgen.evaluation.twins.columns import discrete_columns, discrete_variables, level_counts
from dpgen.evaluation.twins.coordinates import NARROWEST, Coordinates
from dpgen.evaluation.twins.covariances import PRIOR_ROWS, low_rank_covariance
from dpgen.evaluation.twins.subclusters import responsibilities
from dpgen.model.components import Factored, squared_lengths
from dpgen.model.given import GivenParts
from dpgen.model.outliers import BoxOutliers

MOST_CLASSES = 5000
CLASS_ROWS = 3000
"""Of a larger class, a sample is fitted."""
NUMBERS = 300_000
"""That the covariances may take in all, or half as many as the data if that is more. The levels may take more."""
RANKS = range(3, 33)
"""Subclusters are no more than leave room for the lowest, and the rank is then as high as there is room for."""


def fit_classes(X: Floats, labels: Ints, progress: Callable[[float], None]) -> tuple[GivenParts, float]:
    """The mixture, and the share of outliers, whose label is -1. ``progress`` is told the share that is done."""
    labels, sizes = _classes(labels)
    variables = discrete_variables(X)
    codes = np.array([variable.codes for variable in variables], dtype=int).reshape(-1, len(X)).T
    levels = max((len(variable.values) for variable in variables), default=1)
    space = Coordinates.of(np.delete(X, [j for variable in variables for j in variable.positions], axis=1), labels)
    dim, room = space.Z.shape[1], max(NUMBERS, X.size // 2) / len(sizes)
    most = int(room / (dim * (2 + min(dim, RANKS[0])) + len(variables) * levels / 4))

    rng = np.random.default_rng(0)
    members = [rng.permutation(np.flatnonzero(labels == label))[:CLASS_ROWS] for label in range(len(sizes))]
    shares, done = [], np.cumsum([len(rows) for rows in members])
    for rows, so_far in zip(members, done, strict=True):
        shares.append(responsibilities(space.Z[rows], codes[rows], most, rng))
        progress(so_far / done[-1])

    width = max(each.shape[1] for each in shares)
    rank = min(dim, int(np.clip(room / (width * max(dim, 1)) - 2, 1, RANKS[-1])))
    parts = [_subclusters(space, rows, each, rank) for rows, each in zip(members, shares, strict=True)]
    # Every class is stored with equally many subclusters, so some have copies without weight.
    parts = [part.take(np.arange(width) % len(part.means)) for part in parts]
    shares = [np.pad(each, [(0, 0), (0, width - each.shape[1])]) for each in shares]
    counts = np.array([level_counts(codes[rows], each, levels) for rows, each in zip(members, shares, strict=True)])
    mixture = GivenParts(
        name="twin",
        weights=sizes / sizes.sum(),
        parts=Factored(
            *(np.concatenate([vars(p)[name] for p in parts]) for name in ("means", "loadings", "residual_sds"))
        ),
        subcluster_weights=np.array([each.sum(axis=0) / each.sum() for each in shares]) if width > 1 else None,
        transforms=space.transforms,
        discrete=discrete_columns(variables, counts) if variables else None,
    )
    strays = space.Z[labels < 0]
    return replace(mixture, outliers=_box(strays, space.sds) if len(strays) else None), min(len(strays) / len(X), 0.99)


def _classes(labels: Ints) -> tuple[Ints, Ints]:
    """The labels without gaps, and the size of each class."""
    used, sizes = np.unique(labels[labels >= 0], return_counts=True)
    if not 0 < len(used) <= min(MOST_CLASSES, sizes.sum() / 2):
        raise SpecError(
            f"a twin needs from 1 to {MOST_CLASSES:,} classes, with two rows each on average; "
            f"there are {len(used):,} classes in {sizes.sum():,} rows"
        )
    return np.where(labels < 0, -1, np.searchsorted(used, labels)), sizes


def _subclusters(space: Coordinates, rows: Ints, shares: Floats, rank: int) -> Factored:
    """Of one class. A covariance that few rows decide leans towards a multiple of the one within all classes."""
    Z, sizes = space.Z[rows], shares.sum(axis=0)
    means, dim = shares.T @ Z / sizes[:, None], Z.shape[1]
    if not dim:
        return Factored(means, np.empty((len(means), 0, 0)), means)
    offsets = [((Z[own > 1e-4] - mean) / space.sds, own[own > 1e-4]) for mean, own in zip(means, shares.T, strict=True)]
    scatter = sum(squared_lengths(each) @ own for each, own in offsets) / dim
    typical = (scatter + PRIOR_ROWS) / (len(Z) - len(means) + PRIOR_ROWS)
    loadings, residuals = map(
        np.array, zip(*(low_rank_covariance(*each, typical, rank) for each in offsets), strict=True)
    )
    parts = Factored(means, loadings * space.sds, np.sqrt(np.maximum(residuals, NARROWEST)) * space.sds)
    variances, centre = squared_lengths(parts.sds), Z.mean(axis=0)
    within = _less_noise(means - centre, variances * (1 / sizes - 1 / len(Z)))
    return replace(parts, means=within + _less_noise(centre[None], variances @ sizes / len(Z) ** 2))


def _less_noise(offsets: Floats, noise: Floats) -> Floats:
    """Less the squared length that sampling adds to a mean, or small classes in many columns would move apart."""
    return offsets * np.sqrt(np.clip(1 - noise / np.maximum(squared_lengths(offsets), 1e-300), 0, 1))[:, None]


def _box(strays: Floats, sds: Floats) -> BoxOutliers:
    """With the outliers' means and variances. The box that holds them all would be far too large in many columns."""
    half = np.sqrt(3 * (strays.var(axis=0) + sds**2 / len(strays)))
    return BoxOutliers(strays.mean(axis=0) - half, strays.mean(axis=0) + half)
