"""Repeated rows as weights.

A copy of a row is no new evidence about where clusters lie. So the search sees each distinct row once, and
the weights enter the estimates. Rounding also repeats rows, by chance; those do count one by one.
"""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from dpgen.arrays import Floats, Ints
from dpgen.inference import settings
from dpgen.inference.indexing import nearest

MAX_POINTS = 10
"""Up to so many distinct rows, each repeated, are clusters of their own."""
LATTICE_SHARE = 0.3
"""Repeats are put down to rounding if this share of the rows has another just one step away."""
FEW_ROWS = 100
WEIGHT_RANGE = 10
"""A row this many times lighter than the heavy ones is seldom searched. One this many times heavier shapes its
component no more than that, or the component would collapse onto it."""


class Rows(NamedTuple):
    X: Floats
    weights: Floats
    """About 1 on average."""
    are_clusters: bool = False
    are_trimmed: bool = False
    """Whether extreme weights were moved towards the others."""


def distinct_rows(X: Floats, weights: Floats | None, rng: Generator) -> Rows:
    """The rows to fit. Whole weights give the same rows, in the same order, as that many copies do."""
    if weights is None and np.diff(np.sort(X[:, 0])).all():
        return Rows(X[_canonical(X)], np.broadcast_to(1.0, len(X)))
    _, first, inverse = np.unique(_hashes(X), return_index=True, return_inverse=True)
    totals = np.bincount(inverse, weights).astype(float)
    order = np.argsort(first)
    order = order[totals[order] > 0]
    X, weights = X if len(order) == len(X) else X[first[order]], totals[order]
    X, weights = X[_canonical(X)], weights[_canonical(X)]
    if len(X) > 2 and np.ptp(weights) and _on_lattice(X, weights):
        copies = np.ceil(weights / max(weights.min(), weights.sum() / max(len(inverse), 10**5))).astype(np.int64)
        return Rows(X.repeat(copies, axis=0), np.ones(copies.sum()))
    if len(X) <= MAX_POINTS and weights.mean() >= 4:
        return Rows(X, weights, are_clusters=True)
    heavy = np.quantile(weights, 0.9)
    if len(X) > FEW_ROWS and weights.min() < heavy / WEIGHT_RANGE:
        kept = weights >= heavy / WEIGHT_RANGE * rng.random(len(X))
        X, weights = X[kept], weights[kept]
    trimmed = np.clip(weights, heavy / WEIGHT_RANGE, heavy * WEIGHT_RANGE)
    return Rows(X, trimmed / trimmed.mean(), are_trimmed=bool((trimmed != weights).any()))


def _canonical(X: Floats) -> Ints | slice:
    """Rows that are all searched at once are sorted, so that their order changes nothing."""
    return np.lexsort(X.T[::-1]) if len(X) <= 1.5 * settings.FIRST_ROWS else slice(None)


def _hashes(X: Floats) -> Ints:
    """64 bits for each row."""
    multipliers = np.random.default_rng(0).integers(2**64, size=X.shape[1], dtype=np.uint64) | 1
    hashes = []
    for block in np.array_split(X, 1 + X.size // 2**16):
        bits = np.add(block, 0.0, dtype=float).view(np.uint64)  # adding 0 makes -0 equal to 0
        hashes.append((bits ^ (bits >> 32)) @ multipliers)
    return np.concatenate(hashes)


def _on_lattice(X: Floats, weights: Floats) -> bool:
    heaviest = np.argsort(-weights, kind="stable")[:1000]
    X = X[heaviest].astype(float)
    gaps = np.diff(np.sort(X, axis=0), axis=0)
    steps = np.where(gaps > 0, gaps, np.inf).min(axis=0)
    positions = np.minimum((X - X.min(axis=0)) / steps, 1e6)
    if not np.allclose(positions, positions.round(), rtol=0, atol=0.05):
        return False
    return bool(np.average(abs(nearest(positions, 1)[0][:, 0] - 1) < 0.1, weights=weights[heaviest]) >= LATTICE_SHARE)
