"""The conjugate algebra and the chain, against closed forms and enumeration."""

import itertools
import math
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, special, stats

import dpgen
from dpgen import DirichletProcessMixture, SpecError
from dpgen.inference.conjugate import Partition
from dpgen.inference.sampler import prior_of, split_or_merge

NEAL = np.array([-1.48, -1.40, -1.16, -1.08, -1.02, 0.14, 0.51, 0.53, 0.78])[:, None]
FIVE = np.array([[0, 0], [1, 0.5], [-0.5, 1], [2, 2], [2.5, 1]])
NIW = dpgen.NormalInverseWishart(mu0=0.5, kappa=0.5, nu=3.5, psi=((1, 0.3), (0.3, 0.8)))


def partition_of(X, labels, base, alpha=1.0):
    prior = replace(prior_of(base, X.shape[1]), alpha=alpha)
    return Partition(prior.whiten(X), np.asarray(labels), prior)


def log_evidence(X, base):
    """The textbook forms, which share nothing with the rank-one updates."""
    n, dim = X.shape
    if isinstance(base, dpgen.Normal):
        law = stats.multivariate_normal(np.full(n, base.mu0), base.sigma**2 * np.eye(n) + base.sigma0**2)
        return np.sum(law.logpdf(X.T))
    psi = np.array(base.psi) if np.ndim(base.psi) else base.psi * np.eye(dim)
    offsets, gap = X - X.mean(axis=0), X.mean(axis=0) - base.mu0
    scatter = psi + offsets.T @ offsets + base.kappa * n / (base.kappa + n) * np.outer(gap, gap)
    gammas = special.multigammaln((base.nu + n) / 2, dim) - special.multigammaln(base.nu / 2, dim)
    volumes = base.nu * np.linalg.slogdet(psi)[1] - (base.nu + n) * np.linalg.slogdet(scatter)[1]
    return gammas + (volumes + dim * math.log(base.kappa / (base.kappa + n)) - n * dim * math.log(math.pi)) / 2


def canonical(labels):
    seen = {}
    return tuple(seen.setdefault(label, len(seen)) for label in labels)


def exact_posterior(X, base, weight_of_k):
    chances = {}
    for labels in {canonical(labels) for labels in itertools.product(range(len(X)), repeat=len(X))}:
        parts = [X[np.array(labels) == k] for k in set(labels)]
        log_chance = sum(math.lgamma(len(part)) + log_evidence(part, base) for part in parts)
        chances[labels] = weight_of_k(len(parts)) * math.exp(log_chance)
    return {labels: chance / sum(chances.values()) for labels, chance in chances.items()}


def total_variation(draws, exact):
    seen = Counter(map(canonical, draws))
    return sum(abs(seen[labels] / len(draws) - chance) for labels, chance in exact.items()) / 2


def test_evidence_of_three_points():
    partition = partition_of(FIVE[:3], [0, 0, 0], dpgen.NormalInverseWishart(nu=4))
    log_evidence = partition.slots.log_evidences[0] - 3 * partition.prior.log_volume
    assert log_evidence == pytest.approx(-7.343114110119, abs=1e-10)


@given(st.integers(0, 2**32), st.integers(1, 30), st.integers(1, 7), st.booleans())
def test_evidence_stays_exact_as_rows_come_and_go(seed, n, dim, shared):
    rng = np.random.default_rng(seed)
    X = 2 * rng.standard_normal((n, dim))
    base = dpgen.Normal(0.3, 2, 1.5) if shared else dpgen.NormalInverseWishart(0.3, 0.4, dim + 0.5, 2.0)
    partition = partition_of(X, rng.integers(3, size=n), base, alpha=3)
    partition.sweep(np.tile(np.arange(n), 10), rng)
    for k in partition.used:
        rows = X[partition.labels == k]
        assert partition.slots.counts[k] == len(rows)
        ours = partition.slots.log_evidences[k] - len(rows) * partition.prior.log_volume
        assert ours == pytest.approx(log_evidence(rows, base), abs=1e-7)


@pytest.mark.parametrize("base", [dpgen.Normal(0, 3, 1), dpgen.NormalInverseWishart(0, 0.1, 9, 6.0)])
def test_slack_passes_over_no_cluster_that_matters(base):
    data = dpgen.generate(n=200, dim=6, alpha=8, base=base)
    exact, pruned = (partition_of(data.X, data.labels, base) for _ in range(2))
    exact.sweep(np.arange(200), np.random.default_rng(0))
    pruned.sweep(np.arange(200), np.random.default_rng(0), slack=12.0)
    np.testing.assert_allclose(pruned.choices.log_densities, exact.choices.log_densities, atol=1e-4)


def test_neals_nine_points():
    base = dpgen.Normal(mu0=0, sigma0=1, sigma=0.1)
    posterior = DirichletProcessMixture(random_state=0).sample_posterior(NEAL, 10_000, base=base, alpha=1)
    np.testing.assert_allclose(posterior.k_probabilities[3:7], [0.063920, 0.492313, 0.358214, 0.077619], atol=0.015)
    assert posterior.n_clusters.mean() == pytest.approx(4.471450847, abs=0.025)
    assert (posterior.alphas == 1).all()


def test_chain_with_alpha_drawn_matches_enumeration():
    def weight_of_k(k):
        return integrate.quad(lambda a: a**k / special.poch(a, 5) / (1 + a) ** 2, 0, np.inf)[0]

    exact = exact_posterior(FIVE, NIW, weight_of_k)
    posterior = DirichletProcessMixture(random_state=0).sample_posterior(FIVE, 10_000, base=NIW)
    assert total_variation(posterior.labels, exact) < 0.04
    together = sum(chance * np.equal.outer(labels, labels) for labels, chance in exact.items())
    np.testing.assert_allclose(posterior.coclustering, together, atol=0.03)


def test_split_merge_alone_matches_enumeration():
    """With no Gibbs sweeps to hide a wrong acceptance ratio."""
    rng, draws = np.random.default_rng(0), [(0,) * 5]
    for _ in range(10_000):
        draws.append(canonical(split_or_merge(partition_of(FIVE, draws[-1], NIW, alpha=1.5), rng)))
    assert total_variation(draws, exact_posterior(FIVE, NIW, lambda k: 1.5**k)) < 0.07


def test_learnt_prior_puts_plain_clusters_beyond_doubt():
    truth = np.arange(90) % 3
    X = 20 * np.eye(4)[truth] + np.random.default_rng(0).standard_normal((90, 4))
    posterior = DirichletProcessMixture(random_state=0).sample_posterior(X, 200)
    assert posterior.k_probabilities.argmax() == 3
    np.testing.assert_allclose(posterior.coclustering, np.equal.outer(truth, truth), atol=0.2)


def test_one_row():
    assert DirichletProcessMixture().sample_posterior([[1.0]], 5).k_probabilities.tolist() == [0, 1]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"draws": 0}, "draws"),
        ({"draws": 10**15}, "memory"),
        ({"alpha": -1}, "alpha"),
        ({"base": dpgen.Anisotropic()}, "base must be"),
        ({"base": dpgen.Normal(sigma0=0)}, "base must be"),
        ({"X": np.zeros((20_001, 1))}, "at most 20,000 rows"),
    ],
)
def test_bad_input(options, message):
    with pytest.raises(SpecError, match=message):
        DirichletProcessMixture().sample_posterior(**{"X": NEAL} | options)
