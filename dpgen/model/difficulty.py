"""How hard a mixture is, by Monte Carlo, and widening or narrowing its clusters until it is as hard as asked.

Both measures are about the clusters alone: outliers are scored apart, and a transform loses nothing.
"""

import functools
import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.random import SFC64, Generator, SeedSequence

from dpgen.arrays import Floats, Ints
from dpgen.errors import SpecError
from dpgen.model.mixture import Mixture

SMALLEST_TARGET = 1e-4
RELATIVE_ERROR = 0.01
"""Standard error of a calibration. With the solver's TOLERANCE, 5% of the target lies over four of them away."""
TOLERANCE = 0.006
SEARCH_RADIUS = 25.0
"""How far the search goes, in the logarithm of the spread."""
MOST_WORK = 3e11


@dataclass(frozen=True)
class Probe:
    """``size`` new rows from a mixture. Their random numbers are the same however wide its clusters are."""

    seed: SeedSequence
    size: int
    n: int = 1
    """Rows in the dataset, over which drifting clusters are averaged."""

    def values(self, mixture: Mixture, shares: Floats, value: Callable[[Floats, Ints], Floats]) -> Floats:
        """``value(log_joint, labels)`` for every row, where each cluster has its share of them."""
        mixture = mixture.clusters_alone()
        # A fresh copy, since a seed sequence counts the streams that it has spawned.
        rng = Generator(SFC64(SeedSequence(self.seed.entropy, spawn_key=self.seed.spawn_key)))
        ends, dim = np.cumsum(shares), mixture.dim
        labels = np.searchsorted(ends[:-1], (np.arange(self.size) + rng.random()) * (ends[-1] / self.size))
        parts, step = [], max(1, 2**18 // dim)
        for start in range(0, self.size, step):
            own = labels[start : start + step]
            X, rows = np.empty((len(own), dim)), rng.integers(self.n, size=len(own))
            mixture.sample(lambda part: rng, own, rows, X)
            for joint in mixture.log_joints(X, rows):
                parts.append(value(joint, own[: joint.shape[1]]))
                own = own[joint.shape[1] :]
        return np.concatenate(parts)


def bayes_errors(mixture: Mixture, probe: Probe) -> Floats:
    """Each row's chance that the best guess is wrong. Its mean is the Bayes error, steadier than a count."""

    def chance_of_error(joint: Floats, labels: Ints) -> Floats:
        joint -= joint.max(axis=0)
        return 1 - 1 / np.exp(np.maximum(joint, -50, out=joint), out=joint).sum(axis=0)  # exp is slow far below

    return probe.values(mixture, mixture.weights, chance_of_error)


def overlaps(mixture: Mixture, probe: Probe) -> Floats:
    """Values whose mean is MixSim's mean pairwise overlap (Maitra and Melnykov, 2010)."""
    k = len(mixture.weights)
    return probe.values(mixture, np.ones(k), lambda joint, labels: _wins(joint, labels).sum(axis=0) * 2 / (k - 1))


def _wins(joint: Floats, labels: Ints) -> Floats:
    """(K, n): 1 where a cluster beats the row's own, and a half for a tie, as flat shapes often give."""
    own = labels, np.arange(len(labels))
    wins = (joint > joint[own]) + 0.5 * (joint == joint[own])
    wins[own] = 0
    return wins


def pairwise_overlap(mixture: Mixture, rows_each: int = 100_000, seed: int = 0) -> Floats:
    """(K, K) chances that a row of cluster i is more probably from cluster j, with a zero diagonal.

    MixSim's overlap of a pair is entry (i, j) plus entry (j, i). ``mixture`` is a dataset's ``mixture``.
    """
    k, probe = len(mixture.weights), Probe(SeedSequence(seed), rows_each)
    totals = np.zeros((k, k))

    def count(joint: Floats, labels: Ints) -> Floats:
        totals[labels[0]] += _wins(joint, labels).sum(axis=1)
        return np.empty(0)

    for cluster in range(k):
        probe.values(mixture, (np.arange(k) == cluster) * 1.0, count)
    return totals / rows_each


def calibrate(mixture: Mixture, key: str, target: float, seed: SeedSequence, n: int) -> float:
    """The factor on every cluster's spread at which ``key`` (bayes_error or overlap) meets ``target``.

    The root is found on a small frozen sample, and then mended on one large enough for RELATIVE_ERROR.
    """
    clusters, measure = mixture.clusters, bayes_errors if key == "bayes_error" else overlaps
    if len(mixture.weights) < 2:
        raise SpecError(f"{key}={target:g} is out of reach: this draw has fewer than two clusters, so only 0 is")

    def measured(log_scale: float, size: int) -> Floats:
        if size * mixture.work > MOST_WORK:
            raise SpecError(f"{key}={target:g} would take too long to calibrate; raise it, or use fewer clusters")
        return measure(mixture.scaled(math.exp(log_scale)), Probe(seed, size, n))

    events_each = target if key == "bayes_error" else target * (len(mixture.weights) - 1) / 2
    small = max(3000, int(60 / events_each))
    rough = functools.cache(functools.partial(measured, size=small))
    root = _solve(lambda x: rough(x).mean(), key, target, clusters.log_scale_guess(), 0.5)
    large = max(small, int(rough(root).var() / (RELATIVE_ERROR * target) ** 2))
    exact = functools.cache(lambda x: measured(x, large).mean())
    # A little more than Newton's step, by the small sample's slope, brackets the root at once as a rule.
    slope = abs(rough(root + 0.05).mean() - rough(root - 0.05).mean()) / 0.1
    step = min(0.5, 1.02 * abs(exact(root) - target) / max(slope, target / 10))
    return float(f"{math.exp(_solve(exact, key, target, root, step)):.4g}")  # rounded, so that CPUs agree on it


def _solve(measure: Callable[[float], float], key: str, target: float, start: float, step: float) -> float:
    """The log scale at which ``measure`` meets the target, found by ever longer steps from ``start``."""
    from scipy.optimize import brentq

    def excess(log_scale: float) -> float:
        miss = math.log(max(measure(log_scale) / target, 1e-3))
        return 0.0 if abs(miss) < TOLERANCE else miss

    if not excess(start):
        return start
    # Wider clusters are mostly harder, but nested rings need not be, so the other way is tried as well.
    toward, tried = -math.copysign(1, excess(start)), [start]
    for direction in (toward, -toward):
        near, distance = start, step
        while distance < SEARCH_RADIUS:
            tried.append(far := start + direction * distance)
            if excess(near) * excess(far) <= 0:
                return brentq(excess, near, far, xtol=1e-4)
            near, distance = far, min(3 * distance, 1.4 * distance + 0.3)
    least, most = min(map(measure, tried)), max(map(measure, tried))
    raise SpecError(f"{key}={target:g} is out of reach: this draw reaches from about {least:.2g} to {most:.3g}")
