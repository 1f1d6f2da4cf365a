import math
from collections import Counter
from itertools import product

import numpy as np
import pytest
from omegaconf import OmegaConf
from scipy import stats

import dpgen
from dpgen.cli.catalogue import CONF
from dpgen.model.priors.concentration import expecting
from dpgen.model.seating import seat
from dpgen.plugins import create

PRIORS = [create("prior", OmegaConf.to_object(OmegaConf.load(path))) for path in sorted(CONF.glob("prior/*.yaml"))]
PRIORS += [dpgen.Fixed(k=40, weights="dirichlet", alpha=0.2), dpgen.PitmanYor(-0.3, 0.6)]


def draws(prior, n, count, outliers=0.0):
    rng = np.random.default_rng(0)
    return np.array([seat(prior, n, rng, n, outliers).labels(0, rng.random(n)) for _ in range(count)])


def urn_chance(labels, alpha, s, outliers=0.0):
    """The row-by-row Chinese restaurant process."""
    chance, sizes = 1.0, Counter()
    for label in labels:
        if label < 0:
            chance *= outliers
            continue
        weight = sizes[label] - s if label in sizes else alpha + s * len(sizes)
        chance *= (1 - outliers) * (weight / (alpha + sizes.total()) if sizes else 1)
        sizes[label] += 1
    return chance


def by_first_appearance(labels):
    seen = {-1: -1}
    return tuple(seen.setdefault(label, len(seen) - 1) for label in labels)


def p_value(labels, chances):
    seen = Counter(map(tuple, labels.tolist()))
    possible = [key for key, chance in chances.items() if chance > 1e-12]
    assert set(seen) <= set(possible)
    return stats.chisquare([seen[key] for key in possible], [len(labels) * chances[key] for key in possible]).pvalue


@pytest.mark.parametrize(
    ("prior", "alpha", "s", "outliers"),
    [
        (dpgen.PitmanYor(1, 0.5), 1, 0.5, 0),
        (dpgen.Fixed(k=3, weights="dirichlet", alpha=0.5), 1.5, -0.5, 0),
        (dpgen.DP(2), 2, 0, 0.3),
    ],
)
def test_partitions_follow_the_urn_and_tell_a_wrong_one(prior, alpha, s, outliers):
    labels = draws(prior, 4, 5000, outliers)
    every = {by_first_appearance(p) for p in product(range(-1, 4), repeat=4)}
    assert p_value(labels, {p: urn_chance(p, alpha, s, outliers) for p in every}) > 0.01
    assert p_value(labels, {p: urn_chance(p, 1.4 * alpha, 1.4 * s, outliers) for p in every}) < 1e-3


@pytest.mark.parametrize("weights", [(0.6, 0.3, 0.1), "equal"])
def test_fixed_weights_give_independent_picks(weights):
    shares, chances = (1 / 3,) * 3 if weights == "equal" else weights, Counter()
    for picks in product(range(3), repeat=4):
        chances[by_first_appearance(picks)] += math.prod(shares[pick] for pick in picks)
    prior = dpgen.Fixed(k=3, weights=weights)
    assert p_value(draws(prior, 4, 4000), chances) > 0.01
    assert sorted(dpgen.generate(prior=prior).table["weight"]) == pytest.approx(sorted(shares))


def test_weights_are_normalised_openly():
    with pytest.warns(UserWarning, match="sum to 4"):
        assert dpgen.Fixed(weights=[3, 1]).weights == (0.75, 0.25)


def test_pitman_yor_values_from_the_recursion_and_imifa():
    assert dpgen.PitmanYor(1, 0.5).expected_clusters(500) == pytest.approx(48.500486393, abs=1e-8)
    expected = 1.0
    for i in range(1, 100_000):
        expected += (3 + 0.7 * expected) / (3 + i)
    assert dpgen.PitmanYor(3, 0.7).expected_clusters(100_000) == pytest.approx(expected, rel=1e-8)
    assert expecting(dpgen.PitmanYor(discount=0.25), 25, 50).alpha == pytest.approx(12.21619, abs=1e-4)
    assert expecting(dpgen.PitmanYor(discount=0.7300045), 25, 50).alpha == pytest.approx(1, abs=1e-3)


def test_mfm_draws_one_more_than_a_poisson_count():
    counts = draws(dpgen.MixtureOfFiniteMixtures(3, gamma=100), 400, 1500).max(axis=1)
    chances = np.append(stats.poisson.pmf(range(7), 3), stats.poisson.sf(6, 3))
    assert stats.chisquare(np.bincount(np.minimum(counts, 7)), 1500 * chances).pvalue > 0.01


def test_hdp_ties_within_and_across_groups():
    labels = draws(dpgen.HDP(alpha=2, gamma=3, groups=2), 12, 2000)
    assert np.mean(labels[:, 0::2] == labels[:, 1::2]) == pytest.approx(1 / 4, abs=0.02)
    assert np.mean(labels[:, 2:] == labels[:, :-2]) == pytest.approx((1 + 2 / 4) / 3, abs=0.02)


@pytest.mark.parametrize("prior", [prior for prior in PRIORS if prior.alpha], ids=repr)
def test_clusters_is_the_mean_count(prior):
    counts = draws(expecting(prior, 7, 100), 100, 800).max(axis=1) + 1
    assert abs(counts.mean() - 7) < 3.5 * counts.std() / np.sqrt(800)


@pytest.mark.parametrize("prior", PRIORS, ids=repr)
@pytest.mark.parametrize("outliers", [0, 0.2])
def test_every_prior_keeps_the_contract(prior, outliers):
    data = dpgen.generate(prior=prior, n=200_000, dim=1, outliers=outliers, seed=1)
    labels, first = np.unique(data.labels[data.labels >= 0], return_index=True)
    assert labels.tolist() == list(range(data.k_true))
    assert (np.diff(first) > 0).all()
    assert np.mean(data.labels < 0) == pytest.approx(outliers, abs=0.003)
    np.testing.assert_allclose(data.table["size"] / data.n, (1 - outliers) * data.table["weight"], atol=0.004)
    for n in (1, 2, 1500):
        assert np.array_equal(dpgen.generate(prior=prior, n=n, dim=1, outliers=outliers, seed=1).X, data.X[:n])
