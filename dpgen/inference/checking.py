"""Whether the components are distinct Gaussian clusters, or pieces of clusters of other shapes.

True Gaussian clusters also overlap, and joining them would be wrong. So components are joined only if the data
contradict the model: in the rows of a component, or in the components taken together.
"""

import math

import numpy as np
from numpy.random import Generator
from scipy.sparse import coo_array
from scipy.special import ndtri

from dpgen.inference import settings
from dpgen.inference.indexing import nearest
from dpgen.inference.subsampling import Sample

MIN_COMPONENTS = 5
"""Fewer say too little about how components differ, or how they lie."""
MIN_ROWS = 5
SIMULATED_ROWS = 700


def are_distinct_gaussians(sample: Sample, rng: Generator) -> bool:
    prior, dim = sample.components.prior, sample.Y.shape[1]
    if abs(log_dispersion(sample)) > settings.MAX_LOG_DISPERSION:
        return False
    if np.count_nonzero(sample.components.counts >= MIN_ROWS) < MIN_COMPONENTS:
        return True
    if prior.nu < dim + settings.MIN_EXCESS_NU:
        return False
    if prior.kappa < settings.MAX_KAPPA and touching(sample) > settings.MAX_TOUCHING:
        return False
    return dim <= settings.MAX_DENSITY_COLUMNS or clumping(sample, rng) <= settings.MAX_CLUMPING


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
    """By how many standard errors rows lie nearer to their nearest neighbours than rows drawn from the fit do."""
    Z = sample.partition.Z
    Z = Z[rng.permutation(len(Z))[:SIMULATED_ROWS]]
    drawn = sample.components.draw(sample.components.assign(Z, 0.0).labels, rng)
    gaps = np.log(nearest(drawn, 1)[0] + 1e-12) - np.log(nearest(Z, 1)[0] + 1e-12)
    return float(gaps.mean() / gaps.std() * math.sqrt(len(Z) / 2))  # neighbours come in pairs
