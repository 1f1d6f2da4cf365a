"""Exact draws from the posterior over partitions: collapsed Gibbs sweeps and split-merge moves."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Protocol, Self

import numpy as np
from numpy.random import Generator

from dpgen.arrays import Floats, Ints
from dpgen.errors import SpecError
from dpgen.inference.conjugate import ConjugatePrior
from dpgen.inference.hyperparameters import log_concentration_posterior
from dpgen.inference.indexing import compact
from dpgen.machine import memory_shortfall
from dpgen.model.bases import Base, per_dimension, spread_of_means
from dpgen.model.bases.niw import NormalInverseWishart
from dpgen.model.bases.normal import Normal

LAUNCH_SWEEPS = 3
REBUILD_EVERY = 50
"""Draws between fresh starts of the rank-one updates, whose rounding errors would add up."""


class CollapsedPartition(Protocol):
    """Rows in components whose parameters are integrated out. The chain needs no more of their algebra than this."""

    labels: Ints
    prior: ConjugatePrior

    def regrouped(self, labels: Ints, rows: Ints | slice = ...) -> Self: ...
    def log_scores(self) -> Floats: ...
    def log_score_with(self, slot: int, rows: Ints) -> float: ...
    def sweep(self, rows: Ints, rng: Generator) -> None: ...
    def restricted_sweep(self, rows: Ints, rng: Generator, targets: Ints = ...) -> float: ...


@dataclass(frozen=True, eq=False)
class Posterior:
    """Successive states of a Markov chain."""

    labels: Ints
    """(draws, n), each draw numbered from 0 without gaps."""
    alphas: Floats
    """(draws,)"""

    @cached_property
    def n_clusters(self) -> Ints:
        """(draws,)"""
        return self.labels.max(axis=1) + 1

    @cached_property
    def k_probabilities(self) -> Floats:
        """Entry k is the probability of exactly k clusters."""
        return np.bincount(self.n_clusters) / len(self.labels)

    @cached_property
    def coclustering(self) -> Floats:
        """(n, n) the probability that two rows share a cluster."""
        draws, n = self.labels.shape
        if shortfall := memory_shortfall(9 * n**2):
            raise SpecError(f"coclustering of {n:,} rows {shortfall}")
        together = np.zeros((n, n))
        for labels in self.labels:
            together += labels[:, None] == labels
        together /= draws
        return together


def prior_of(base: Base, dim: int) -> ConjugatePrior:
    """A conjugate base measure as a prior, with an alpha of 1."""
    if isinstance(base, Normal) and (sigma0 := spread_of_means(base.sigma0, base.sigma, dim)) > 0:
        mean = per_dimension("base.mu0", base.mu0, dim)
        return ConjugatePrior(mean, base.sigma**2 * np.eye(dim), (base.sigma / sigma0) ** 2, math.inf, 1.0)
    if isinstance(base, NormalInverseWishart) and (nu := dim if base.nu is None else base.nu) > dim - 1:
        factor = base.psi_factor(dim)
        return ConjugatePrior(per_dimension("base.mu0", base.mu0, dim), factor @ factor.T / nu, base.kappa, nu, 1.0)
    kinds = "a Normal with sigma0 above 0, or a NormalInverseWishart with nu above dim - 1"
    raise SpecError(f"base must be {kinds}, got {base!r}")


def run_chain(partition: CollapsedPartition, draws: int, burn_in: int, draw_alpha: bool, rng: Generator) -> Posterior:
    """Each step is a sweep over all rows, a split-merge move and, if asked for, a move of alpha."""
    rows = np.arange(len(partition.labels))
    labels, alphas = np.empty((draws, len(rows)), dtype=np.int32), np.empty(draws)
    for step in range(-burn_in, draws):
        partition.sweep(rows, rng)
        moved = split_or_merge(partition, rng)
        if moved is not partition.labels or step % REBUILD_EVERY == 0:
            partition = partition.regrouped(compact(moved))
        if draw_alpha:
            partition.prior = replace(partition.prior, alpha=_next_alpha(partition, rng))
        if step >= 0:
            labels[step], alphas[step] = compact(partition.labels), partition.prior.alpha
    return Posterior(labels, alphas)


def split_or_merge(partition: CollapsedPartition, rng: Generator) -> Ints:
    """The labels after one Metropolis-Hastings move of Jain and Neal (2004).

    Two rows are picked. If they share a cluster, Gibbs sweeps within it propose a split that parts them.
    Otherwise the proposal is to merge, and the same sweeps give the chance of the way back.
    """
    labels = partition.labels
    if len(labels) < 2:
        return labels
    anchors = rng.choice(len(labels), 2, replace=False)
    first, second = labels[anchors]
    inside = (labels == first) | (labels == second)
    inside[anchors] = False
    rows = np.concatenate([anchors, np.flatnonzero(inside)])
    others = np.arange(2, len(rows))
    halves = partition.regrouped(np.append([0, 1], rng.integers(2, size=len(others))), rows)
    halves.restricted_sweep(np.tile(others, LAUNCH_SWEEPS), rng)
    scores, proposal = partition.log_scores(), labels.copy()
    if first == second:
        log_proposal = halves.restricted_sweep(others, rng)
        log_ratio = halves.log_scores().sum() - scores[first] - log_proposal
        proposal[rows[halves.labels == 1]] = labels.max() + 1
    else:
        log_proposal = halves.restricted_sweep(others, rng, (labels[rows[2:]] == second).astype(np.int64))
        whole = partition.log_score_with(first, rows[labels[rows] == second])
        log_ratio = whole - scores[first] - scores[second] + log_proposal
        proposal[rows] = first
    return proposal if -rng.standard_exponential() < log_ratio else labels


def _next_alpha(partition: CollapsedPartition, rng: Generator) -> float:
    """A random-walk step in log alpha."""
    alpha, clusters, n = partition.prior.alpha, len(np.unique(partition.labels)), len(partition.labels)
    proposal = alpha * math.exp(2.4 * rng.standard_normal() / math.sqrt(clusters))
    log_ratio = log_concentration_posterior(proposal, clusters, n) - log_concentration_posterior(alpha, clusters, n)
    return proposal if -rng.standard_exponential() < log_ratio else alpha
