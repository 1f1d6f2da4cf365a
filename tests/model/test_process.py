from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import dpgen
from dpgen.model.scene import Scene
from dpgen.model.urn import chinese_restaurant

BASES = [dpgen.Normal(), dpgen.NormalInverseWishart(), dpgen.Anisotropic(), dpgen.Dirichlet()]
LINE = dpgen.DirichletProcess(alpha=2, base=dpgen.Normal(sigma0=1), dim=1)
SHARES = np.array([0.3, 0.5, 0.2])
EDGES = stats.norm.ppf([0.3, 0.8])


def masses(process, draws):
    """G of three intervals, to which the base gives SHARES."""
    rng = np.random.default_rng(0)
    measures = (process.draw(rng) for _ in range(draws))
    return np.array([[G.mass(lambda x, i=i: np.digitize(x, EDGES) == i, 1e-12) for i in range(3)] for G in measures])


def fits(values, a, b):
    return stats.kstest(values, stats.beta(a, b).cdf).pvalue


def ties(thetas):
    seen = {}
    return tuple(seen.setdefault(theta.tobytes(), len(seen)) for theta in thetas)


def test_g_over_a_partition_is_dirichlet():
    G = masses(LINE, 4000)
    assert G.sum(axis=1) == pytest.approx(1, abs=1e-11)
    assert G[:, 0].mean() == pytest.approx(0.3, abs=0.012)
    assert G[:, 0].var() == pytest.approx(0.07, abs=0.004)  # alpha for alpha + 1 would give 0.105
    for column, share in zip(G.T, SHARES, strict=True):
        assert fits(column, 2 * share, 2 * (1 - share)) > 0.01
        assert fits(column, 3 * share, 3 * (1 - share)) < 0.001
    # Marginals do not make a Dirichlet: what is left must also split by its own, independent, Beta.
    split = G[:, 1] / G[:, 1:].sum(axis=1)
    assert fits(split, 1, 0.4) > 0.01
    assert stats.spearmanr(G[:, 0], split).pvalue > 0.01


def test_posterior_has_dirichlet_marginals():
    posterior = LINE.posterior([-2, -2, -1, 0.1])
    assert posterior.alpha == 6
    for column, a, before in zip(masses(posterior, 1500).T, 2 * SHARES + [3, 1, 0], SHARES, strict=True):
        assert fits(column, a, 6 - a) > 0.01
        assert fits(column, 6 * before, 6 * (1 - before)) < 0.001


@pytest.mark.parametrize("way", ["urn", "sticks"])
def test_urn_and_sticks_give_the_law_of_partitions(way):
    rng, draws = np.random.default_rng(0), 6000
    seen = Counter(ties(LINE.urn(5, rng) if way == "urn" else LINE.draw(rng).sample(5)) for _ in range(draws))
    assert len(seen) == 52

    def p_value(alpha):
        expected = [draws * dpgen.partition_probability(alpha, np.bincount(labels)) for labels in seen]
        return stats.chisquare(list(seen.values()), expected).pvalue

    assert p_value(2) > 0.01
    assert p_value(2.3) < 0.001


@pytest.mark.parametrize("way", ["urn", "posterior urn", "posterior sticks"])
def test_draws_after_observed_values_are_beta_binomial(way):
    rng, seen = np.random.default_rng(1), [7, 7, 7, 9]
    posterior = LINE.posterior(seen)
    draw = {
        "urn": lambda: LINE.urn(6, rng, observed=seen),
        "posterior urn": lambda: posterior.urn(6, rng),
        "posterior sticks": lambda: posterior.draw(rng).sample(6),
    }[way]
    sevens = np.bincount([(draw() == 7).sum() for _ in range(1500)])
    assert stats.chisquare(sevens, 1500 * stats.betabinom(6, 3, 3).pmf(range(7))).pvalue > 0.01
    assert stats.chisquare(sevens, 1500 * stats.binom(6, 0.5).pmf(range(7))).pvalue < 0.001


@given(st.floats(0.01, 1000), st.integers(0, 300), st.lists(st.integers(1, 9), max_size=4), st.integers(0, 99))
def test_restaurant_is_the_customer_by_customer_loop(alpha, n, sizes, seed):
    tables = np.repeat(np.arange(len(sizes)), sizes).tolist()
    for uniform in np.random.default_rng(seed).random(n):
        place = uniform * (alpha + len(tables))
        tables.append(tables[int(place)] if place < len(tables) else max(tables, default=-1) + 1)
    assert chinese_restaurant(alpha, n, seed, sizes).tolist() == tables[sum(sizes) :]


@pytest.mark.parametrize("base", BASES, ids=lambda base: base.name)
def test_predictive_law_for_every_base(base):
    process, thetas = dpgen.DirichletProcess(2, base, 3), np.array([[9, 9, 9], [1, 2, 3], [9, 9, 9]])
    for law in (process.predictive(thetas), process.posterior(thetas[:2]).posterior(thetas[2]).base):
        assert law.values.tolist() == [[1, 2, 3], [9, 9, 9]]
        assert [*law.probabilities, law.new_probability] == pytest.approx([0.2, 0.4, 0.4])
    drawn = law.sample(20_000, 0)
    new = drawn[~np.isin(drawn[:, 1], [2, 9])]
    assert [np.mean(drawn[:, 0] == 9), len(new) / 20_000] == pytest.approx([0.4, 0.4], abs=0.012)
    assert stats.ks_2samp(new[:, 2], base.draw(np.random.default_rng(1), 5000, 3).means[:, 2]).pvalue > 0.01


@given(st.sampled_from(BASES), st.floats(0.01, 300), st.integers(1, 200), st.booleans(), st.integers(0, 99))
def test_a_measure_is_the_same_however_it_is_asked(base, alpha, n, updated, seed):
    process = dpgen.DirichletProcess(alpha, base)
    process = process.posterior([[0, 1], [2, 3]]) if updated else process
    whole, parts = process.draw(seed), process.draw(seed)
    first = parts.sample(n)
    parts.mass(lambda atoms: atoms[:, 0] < 0, 1e-4)
    assert parts.remainder < 1e-4
    assert np.array_equal(whole.sample(2 * n), np.concatenate([first, parts.sample(n)]))
    assert np.array_equal(whole.atoms, parts.atoms[: len(whole.atoms)])
    assert parts.weights.sum() + parts.remainder == pytest.approx(1)


@given(st.floats(-300, 4), st.integers(1, 50), st.integers(0, 99))
def test_sticks_are_broken_until_the_place_is_covered_and_no_further(log_alpha, n, seed):
    G = dpgen.DirichletProcess(10.0**log_alpha).draw(seed)
    assert (G.remainder, G.atoms.shape, G.sample(0).shape) == (1, (0, 2), (0, 2))
    places, sticks = G.pick(n)
    assert sticks.tolist() == np.searchsorted(np.cumsum(G.weights), places).tolist()
    assert len(G.weights) == len(G.atoms) == sticks.max() + 1


def test_mass_is_within_its_tolerance_and_is_what_samples_see():
    G = dpgen.DirichletProcess(30, dim=1).draw(0)
    rough, fine = (G.mass(lambda x: x < 0, tolerance) for tolerance in (0.05, 1e-12))
    assert 0 < fine - rough < 0.05
    assert np.mean(G.sample(1e6) < 0) == pytest.approx(fine, abs=0.002)


@pytest.mark.parametrize("base", BASES, ids=lambda base: base.name)
def test_a_longer_scene_begins_with_the_shorter(base):
    process = dpgen.DirichletProcess(20, base, 3)
    short, cut = Scene.of(process, 30, 0), Scene.of(process, 3000, 0).first(30)
    assert all(np.array_equal(value, vars(cut)[name]) for name, value in vars(short).items())
    assert short.title == f"N = 30, #means = {short.labels.max() + 1}, #clust = {len(set(short.labels))}"


def test_points_of_a_scene_spread_around_their_means():
    scene = Scene.of(dpgen.DirichletProcess(base=dpgen.Normal(sigma=0.2)), 5000, 0)
    assert stats.kstest((scene.X - scene.means[scene.labels]).ravel(), stats.norm(0, 0.2).cdf).pvalue > 0.01


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: dpgen.DirichletProcess(0), "alpha"),
        (lambda: dpgen.DirichletProcess(base="nromal"), "Did you mean"),
        (lambda: dpgen.DirichletProcess(base=dpgen.Normal(mu0=(1, 2, 3))), "mu0"),
        (lambda: dpgen.DirichletProcess(1e12).draw(0).sample(1), "lower alpha"),
        (lambda: dpgen.generate(base=LINE.posterior([1]).base), "base must"),
        (lambda: LINE.draw("seed"), "rng"),
        (lambda: LINE.draw(0).sample(1e15), "memory"),
        (lambda: LINE.urn(1e15), "memory"),
        (lambda: LINE.draw(0).mass(lambda x: x), "True or False"),
        (lambda: LINE.draw(0).mass(lambda x: x < 0, 0), "tolerance"),
        (lambda: LINE.posterior([[1, 2]]), "shape"),
        (lambda: LINE.posterior([np.nan]), "finite"),
    ],
)
def test_bad_input_is_named(call, cause):
    with pytest.raises(dpgen.SpecError, match=cause):
        call()
