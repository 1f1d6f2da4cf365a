"""Whether the components are distinct Gaussian clusters, or pieces of clusters of other shapes.

True Gaussian clusters also overlap, and joining them would be wrong. So components are joined only if the data
contradict the model: in the rows of a component, or in the components taken together.
"""

import math
from dataclasses import replace

import numpy as np
from numpy.random import Generator
from scipy.sparse import coo_array
from scipy.special import ndtri
from scipy.stats import rankdata

from dpgen.arrays import Floats
from dpgen.inference import settings
from dpgen.inference.indexing import nearest
from dpgen.inference.subsampling import Sample

MIN_COMPONENTS = 5
"""Fewer say too little about how components differ, or how they lie."""
MIN_ROWS = 5
SIMULATED_ROWS = 1500


def are_distinct_gaussians(sample: Sample, rng: Generator) -> bool:
    prior, dim = sample.components.prior, sample.Y.shape[1]
    few_columns, dispersion = dim <= settings.MAX_DENSITY_COLUMNS, log_dispersion(sample)
    # In many columns, light tails come from fitting to the same rows rather than from sharp edges.
    if (abs(dispersion) if few_columns else dispersion) > settings.MAX_LOG_DISPERSION:
        return False
    if np.count_nonzero(sample.components.counts >= MIN_ROWS) < MIN_COMPONENTS:
        return True
    # Gaussians with a small kappa lie far apart, so they seldom touch. Pieces touch, or differ widely in shape.
    excess = prior.nu - dim
    if excess < settings.MIN_EXCESS_NU and prior.kappa < settings.MAX_KAPPA / 3:
        return False
    kind = "shared" if prior.shared else "few columns" if few_columns else "many columns"
    if (excess < dim or prior.kappa < settings.MAX_KAPPA) and touching(sample) > settings.MAX_TOUCHING[kind]:
        return False
    # In very many columns, the errors in the covariances alone make rows look clumped.
    can_tell = not few_columns and not prior.shared and dim <= settings.MAX_FULL_COLUMNS
    return not can_tell or clumping(sample, rng) <= settings.MAX_CLUMPING


def log_dispersion(sample: Sample) -> float:
    """Of the normal scores of the rows' distances from their components, moved two standard errors towards 0.

    Heavy tails raise it, and sharp edges lower it.
    """
    members = [rows for rows in sample.partition.members() if len(rows) >= MIN_ROWS]
    if not members:
        return 0.0
    quantiles = np.concatenate([sample.partition.distance_quantiles(rows) for rows in members])
    squares = ndtri(np.clip(quantiles, 1e-4, 1 - 1e-4)) ** 2
    value = math.log(np.average(squares, weights=sample.weights[np.concatenate(members)]))
    return math.copysign(max(abs(value) - 2 * math.sqrt(2 / len(squares)), 0), value)


def touching(sample: Sample) -> float:
    """The share of the rows whose component overlaps another of like size. Where pieces tile a body, all do."""
    rows, components, shares = sample.components.assign(sample.partition.Z).responsibilities
    matrix = coo_array((shares * np.sqrt(sample.weights[rows]), (rows, components))).tocsc()
    sizes, shared = np.bincount(components, shares * sample.weights[rows]), (matrix.T @ matrix).tocoo()
    first, second = shared.coords
    touches = (first != second) & (shared.data > settings.MIN_OVERLAP * np.maximum(sizes[first], sizes[second]))
    return float(sizes[np.unique(first[touches])].sum() / sizes.sum())


def clumping(sample: Sample, rng: Generator) -> float:
    """By how many standard errors rows lie nearer to each other than rows drawn from their components do."""
    Z = rng.permutation(sample.partition.Z)[:SIMULATED_ROWS]
    # Doubt about a mean moves all its rows alike, so it must not widen the drawn ones.
    certain = replace(sample.components, counts=np.full(len(sample.components), np.inf))
    return _nearer(Z, certain.draw(sample.components.assign(Z, 0.0).labels, rng))


def are_independent(Y: Floats, rng: Generator) -> bool:
    """Whether rows lie no nearer to each other than they do once each column is shuffled."""
    ranks = rankdata(rng.permutation(Y)[:SIMULATED_ROWS], axis=0)
    return _nearer(ranks, rng.permuted(ranks, axis=0)) <= 0.7 * settings.MAX_CLUMPING


def _nearer(rows: Floats, others: Floats) -> float:
    gaps = np.log(nearest(others, 3)[0] + 1e-12).mean(axis=1) - np.log(nearest(rows, 3)[0] + 1e-12).mean(axis=1)
    return float(gaps.mean() / (gaps.std() + 1e-12) * math.sqrt(len(rows) / 2))  # neighbours come in pairs
