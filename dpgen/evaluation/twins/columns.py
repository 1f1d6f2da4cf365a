"""Which columns are discrete, and the chances of their levels."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from dpgen.arrays import Floats, Ints
from dpgen.model.categorical import DiscreteColumns

MOST_LEVELS = 100
ROWS_A_LEVEL = 8
"""A column with fewer rows for each of its values is taken for a rounded measurement."""
SPIKE = 0.25
"""A column in which one value, such as 0, has this share of the rows is discrete too."""
NEGLIGIBLE = 1e-6
"""Smaller values add nothing to a length of 1. Some embedding models have a few such columns."""
FEWEST_SMOOTHED = 25
"""Levels. Fewer hold enough rows each, and smoothing would only blur how the variables go together."""
BANDWIDTHS = (0.01, 0.5, 1, 2, 4, 8, 16)
"""Of the kernel that spreads a count to the neighbouring levels. The first spreads nothing."""


def is_whole(X: Floats) -> Any:
    return np.rint(X) == X


def has_unit_length(X: Floats) -> Any:
    """For each row, with room for half precision and for numbers that were printed short."""
    return abs(np.linalg.norm(X, axis=1) - 1) < 2e-3


@dataclass(frozen=True)
class Variable:
    """A discrete column, or the one-hot columns of a category."""

    positions: list[int]
    values: Floats  # (levels, columns)
    codes: Ints  # (n,) each row's level


def discrete_variables(X: Floats) -> list[Variable]:
    """All but the continuous columns. On the sphere, only those that cannot change a row's length."""
    most = int(np.clip(2**14 // X.shape[1], 16, MOST_LEVELS))  # every variable is stored with room for the most
    on_sphere = has_unit_length(X).all() and not is_whole(X).all()
    variables: list[Variable] = []
    for position, column in enumerate(X.T):
        if on_sphere and abs(column).max() > NEGLIGIBLE:
            continue
        values, codes, counts = np.unique(column, return_inverse=True, return_counts=True)
        few = len(values) <= max(2, min(most, len(X) // ROWS_A_LEVEL))
        if few or (is_whole(values).all() and np.ptp(values) <= most):
            variable = Variable([position], values[:, None], codes)
            if variables and (joined := _one_hot(variables[-1], variable)):
                variables[-1] = joined
            else:
                variables.append(variable)
        elif on_sphere or counts.max() >= max(SPIKE * len(X), ROWS_A_LEVEL):
            variables.append(Variable([position], *_fewer_levels(values, codes, counts, most)))
    return variables


def _one_hot(left: Variable, right: Variable) -> Variable | None:
    """Both as one, if they are neighbours, two-valued, and never at their higher value in the same row."""
    raised = left.values > left.values.min(axis=0)
    if left.positions[-1] + 1 != right.positions[0] or len(right.values) != 2 or (raised.sum(axis=0) != 1).any():
        return None
    if raised[left.codes[right.codes == 1]].any():
        return None
    pairs, codes = np.unique(2 * left.codes + right.codes, return_inverse=True)
    values = np.hstack([left.values[pairs // 2], right.values[pairs % 2]])
    return Variable(left.positions + right.positions, values, codes)


def _fewer_levels(values: Floats, codes: Ints, counts: Ints, most: int) -> tuple[Floats, Ints]:
    """Each value moved to the nearest of ``most``: the commonest, and evenly many apart among the others."""
    kept = values[np.unique([counts.argmax(), *np.linspace(0, len(values) - 1, most - 1).round().astype(int)])]
    nearest = np.searchsorted((kept[1:] + kept[:-1]) / 2, values)
    return kept[:, None], nearest[codes]


def level_counts(codes: Ints, weights: Floats, levels: int) -> Floats:
    """(subclusters, variables, levels), from each row's codes (n, variables) and weights (n, subclusters)."""
    count = codes.shape[1]
    slots = (codes + levels * np.arange(count)).ravel()
    counts = [np.bincount(slots, column.repeat(count), count * levels) for column in weights.T]
    return np.reshape(counts, (weights.shape[1], count, levels))


def discrete_columns(variables: list[Variable], counts: Floats) -> DiscreteColumns:
    """From the level counts (classes, subclusters, variables, levels). A subcluster borrows a row from its class."""
    smoothed = counts.reshape(-1, *counts.shape[2:]).copy()
    for index, variable in enumerate(variables):
        if len(variable.positions) == 1 and (levels := len(variable.values)) >= FEWEST_SMOOTHED:
            smoothed[:, index, :levels] = _smoothed(smoothed[:, index, :levels])
    chances = smoothed.reshape(counts.shape)
    chances += _shares(chances.sum(axis=1, keepdims=True))
    padding = [(0, counts.shape[-1] - len(variable.values)) for variable in variables]
    values = [
        np.pad(v.values.T, [(0, 0), pad], constant_values=np.nan) for v, pad in zip(variables, padding, strict=True)
    ]
    return DiscreteColumns(
        _shares(chances).reshape(smoothed.shape),
        np.concatenate([variable.positions for variable in variables]),
        np.repeat(np.arange(len(variables)), [len(variable.positions) for variable in variables]),
        np.concatenate(values),
    )


def _shares(counts: Floats) -> Floats:
    return counts / counts.sum(axis=-1, keepdims=True)


def _smoothed(counts: Floats) -> Floats:
    """Counts (subclusters, levels) spread by the kernel that best predicts each row from the other rows."""
    steps = np.arange(counts.shape[1])
    spikes = _shares(counts.sum(axis=0)) >= SPIKE  # they neither give nor take
    distances = np.where((spikes[:, None] | spikes) & (steps[:, None] != steps), np.inf, steps[:, None] - steps)
    kernels = [_shares(np.exp(-0.5 * (distances / width) ** 2)) for width in BANDWIDTHS]

    def log_likelihood(kernel: Floats) -> float:
        others = np.maximum(counts @ kernel - np.diag(kernel), 0)
        return float((counts * np.log(others + 0.1 / len(steps))).sum())

    # Spreading would wear down the peaks, so each level and each subcluster is scaled back to its own total.
    smoothed = counts @ max(kernels, key=log_likelihood)
    for axis in (0, 1) * 10:
        smoothed *= counts.sum(axis=axis, keepdims=True) / np.maximum(smoothed.sum(axis=axis, keepdims=True), 1e-100)
    return smoothed
