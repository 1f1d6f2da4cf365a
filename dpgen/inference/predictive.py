"""One draw of a whole mixture from the posterior."""

import math

import numpy as np
from numpy.random import Generator

from dpgen.arrays import Floats
from dpgen.inference.components import Components
from dpgen.model.bases.wishart import inverse_wishart_factors

EXPECTED_ROWS_LEFT = 0.01
"""New clusters are opened until the rest of the stick would hold this much of a row."""


def draw_mixture(components: Components, alpha: float, rng: Generator, n: int) -> tuple[Floats, Floats, Floats]:
    """Weights, means and covariances: the fitted components in order, then the new ones that n rows could open."""
    prior, dim = components.prior, components.means.shape[1]
    masses = rng.standard_gamma(np.append(components.sizes, alpha))
    masses /= masses.sum()
    new = _broken(float(masses[-1]), alpha, rng, n)
    weights = np.concatenate([masses[:-1], new])
    counts = np.pad(components.counts, (0, len(new)))
    factors = np.eye(dim)[None].repeat(len(weights), axis=0)
    if not prior.shared:
        scatters = components.scatters * (prior.nu + components.counts - dim + 1)[:, None, None]
        scatters = np.concatenate([scatters, prior.nu * factors[: len(new)]])
        factors = np.concatenate([inverse_wishart_factors(rng, 1, dim, prior.nu + count) for count in counts])
        factors = np.linalg.cholesky(scatters) @ factors
    factors[: len(components.scales)] *= np.sqrt(components.scales)[:, None, None]
    means = (factors @ rng.standard_normal((len(weights), dim, 1)))[..., 0] / np.sqrt(prior.kappa + counts)[:, None]
    means[: len(components.means)] += components.means
    factors = prior.factor @ factors
    return weights / weights.sum(), prior.mean + means @ prior.factor.T, factors @ factors.mT


def _broken(mass: float, alpha: float, rng: Generator, n: int) -> Floats:
    """``mass`` in pieces, by stick-breaking. n rows open at most n clusters."""
    if mass * n <= EXPECTED_ROWS_LEFT:
        return np.empty(0)
    # Minus the log of the stick that is left is a Poisson process of rate alpha.
    span = math.log(mass * n / EXPECTED_ROWS_LEFT)
    cuts = np.sort(rng.uniform(0, span, rng.poisson(alpha * span)))[: n - 1]
    return -np.diff(mass * np.exp(-cuts), prepend=mass, append=0)
