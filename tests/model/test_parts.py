"""The general parts from which the families are made, each against its own density."""

import itertools

import numpy as np
import pytest
from scipy import stats

import dpgen
from dpgen.model.categorical import DiscreteColumns
from dpgen.model.components import Factored, Spherical
from dpgen.model.given import GivenParts
from dpgen.model.nonlinear import Marginals

THREE = {"prior": "fixed", "prior.k": 3, "base": "low_rank"}


@pytest.mark.parametrize(
    "keys",
    [
        {"base.rank": 1, "base.variation": 0.3, "base.topics": 2},
        {"subclusters": 2, "subcluster_variation": 0.3, "shape": "student_t"},
        {"subclusters": 1, "shape": "mixed", "base": "anisotropic", "shape.shapes": ["uniform", "skewed"]},
        {"shape": dpgen.Tubes(length=8, width=3, gap=2), "outliers": 0.1},
        {"shape": dpgen.Sheet(dims=1, noise=0.1)},
        {"warp": 1},
        {"label_noise": 0.3, "subclusters": 1, "base.sigma0": 2},
        {"skewed": 0.5, "bounded": 0.5, "skew": 0.5, "difficulty": 2},
    ],
    ids=lambda keys: " ".join(keys),
)
def test_sample_and_density_agree(keys, agreement):
    data = dpgen.generate(n=20_000, **THREE | keys)
    assert agreement(data.X, data.mixture.log_density) > 1e-3
    assert agreement(data.X * 1.1, data.mixture.log_density) < 1e-3


def test_the_density_on_the_sphere_is_one_of_area(agreement):
    data = dpgen.generate(n=20_000, dim=3, sphere=True, subclusters=1, **THREE)
    np.testing.assert_allclose(np.linalg.norm(data.X, axis=1), 1)

    def log_density(points):  # Archimedes: height and longitude keep areas
        height, angle = points.T
        ring = np.sqrt(1 - height**2)
        return data.mixture.log_density(np.column_stack([ring * np.cos(angle), ring * np.sin(angle), height]))

    assert agreement(np.column_stack([data.X[:, 2], np.arctan2(data.X[:, 1], data.X[:, 0])]), log_density) > 1e-3


def test_zero_sum_keeps_distances_and_densities(tmp_path):
    flat = dpgen.generate(dim=4, sphere=True, **THREE)
    data = dpgen.load(dpgen.write(tmp_path, dim=5, sphere=True, zero_sum=True, **THREE))
    np.testing.assert_allclose(data.X.sum(axis=1), 0, atol=1e-12)
    np.testing.assert_allclose(data.X @ data.X.T, flat.X @ flat.X.T, atol=1e-12)
    np.testing.assert_allclose(data.mixture.log_density(data.X), flat.mixture.log_density(flat.X))


def test_discrete_columns_follow_their_probabilities(agreement):
    keys = {"dim": 4, "rounded": 0.25, "categorical": 0.25, "levels": 2, "subclusters": 1, "outliers": 0.1}
    data = dpgen.generate(n=40_000, **THREE | keys)
    assert set(data.X[:, 2:].ravel()) == {0, 1}
    for levels in itertools.product([0, 1], repeat=2):
        chosen = (data.X[:, 2:] == levels).all(axis=1)
        share = chosen.mean()

        def log_density(points, levels=levels, share=share):
            return data.mixture.log_density(np.column_stack([points, np.tile(levels, (len(points), 1))])) - np.log(
                share
            )

        assert agreement(data.X[chosen, :2], log_density) > 1e-3
    assert data.mixture.log_density(np.array([[0, 0, 0.5, 1]]))[0] == -np.inf


def test_the_means_of_low_rank_have_the_stated_spectrum():
    means = dpgen.LowRank(sigma0=2, decay0=1).draw(np.random.default_rng(0), 20_000, 5).means
    expected = np.arange(1.0, 6) ** -2
    np.testing.assert_allclose(np.linalg.eigvalsh(np.cov(means.T))[::-1], 20 * expected / expected.sum(), rtol=0.05)


def test_counts_follow_a_mixture_of_negative_binomials():
    shape = dpgen.NegativeBinomial(depth=2, abundance=0.3)
    data = dpgen.generate(n=60_000, shape=shape, subclusters=1, outliers=0.1, **THREE)
    rows = np.array(list(itertools.product(range(12), repeat=2)), dtype=float)
    expected, seen = (
        data.n * np.exp(data.mixture.log_density(rows)),
        [(row == data.X).all(axis=1).sum() for row in rows],
    )
    assert stats.chisquare([*seen, data.n - sum(seen)], [*expected, data.n - sum(expected)]).pvalue > 1e-3

    even = dpgen.generate(dim=6, shape=dpgen.NegativeBinomial(depth_variation=0, dispersion=0.5), **THREE)
    means = even.table["mean"][:, None]
    own = stats.nbinom(2, 2 / (2 + means)).logpmf(even.X).sum(axis=2)
    np.testing.assert_allclose(even.mixture.log_joint(even.X), own + np.log(1 / 3))


def test_subclusters_are_a_dirichlet_process_and_are_stored(tmp_path):
    data = dpgen.load(dpgen.write(tmp_path, n=40_000, prior=dpgen.Fixed(k=2000), subclusters=3, shards=2))
    weights = data.table["subcluster_weight"]
    assert stats.kstest(weights[:, 0], stats.beta(1, 3).cdf).pvalue > 0.01
    assert np.array_equal(data.subclusters // weights.shape[1], data.labels)
    assert (data.subclusters % weights.shape[1] == 0).mean() == pytest.approx(1 / 4, abs=0.015)
    offsets = data.X - data.table["subcluster_mean"].reshape(-1, 2)[data.subclusters]
    assert offsets.var() == pytest.approx(0.3**2 / 2, rel=0.02)


@pytest.mark.parametrize("dim", [2, 3])
def test_tubes_keep_their_gap(dim):
    nodes = dpgen.generate(dim=dim, shape=dpgen.Tubes(gap=5), prior="fixed", **{"base.sigma0": 0}).table["nodes"]
    gaps = [np.linalg.norm(one[:, None] - other, axis=2).min() for one, other in itertools.combinations(nodes, 2)]
    assert 5 * 0.3 <= min(gaps) < 7 * 0.3


def test_duplicates_repeat_rows_within_their_cluster():
    data, plain = dpgen.generate(n=20_000, duplicates=0.3, outliers=0.1), dpgen.generate(n=20_000, outliers=0.1)
    assert len(np.unique(data.X, axis=0)) == pytest.approx(14_000, rel=0.02)
    assert np.array_equal(data.labels, plain.labels)
    assert set(zip(data.X[:, 0], data.labels, strict=True)) <= set(zip(plain.X[:, 0], plain.labels, strict=True))


def test_marginals_invert_with_their_slopes_and_keep_their_bounds():
    low, high = np.array([-np.inf, 1, -np.inf, -2]), np.array([np.inf, np.inf, 3, 5])
    marginals, X = (
        Marginals(np.ones(4), np.full(4, 2.0), low, high, np.full(4, 3.0)),
        np.linspace(-9, 9, 80).reshape(-1, 4),
    )
    Y = marginals.forward(X.copy())
    back, log_jacobian = marginals.inverse(Y)
    np.testing.assert_allclose(back, X)
    np.testing.assert_allclose(log_jacobian, -np.log((marginals.forward(X + 1e-6) - Y) / 1e-6).sum(axis=1), atol=1e-4)
    far = marginals.forward(X * 1e30)
    assert ((low <= far) & (far <= high) & np.isfinite(far)).all()


@pytest.mark.parametrize("continuous", [0, 2])
def test_given_parts_are_stored_whole(tmp_path, continuous):
    rng = np.random.default_rng(0)
    means = rng.standard_normal((4, continuous))
    parts = Factored(means, rng.standard_normal((4, 1, 2)), np.ones((4, 2))) if continuous else Spherical(means, 1.0)
    chances = np.array([[[1, 0, 0], [0.5, 0.5, 0]], [[0, 1, 0], [1, 0, 0]], *[[[0, 0, 1], [0.2, 0.8, 0]]] * 2])
    values = np.array([*np.eye(3), [10, 20, np.nan]])  # one variable is one-hot
    given = GivenParts(
        name="fit",
        weights=[0.25, 0.75],
        parts=parts,
        subcluster_weights=np.array([[0.5, 0.5], [1, 0]]),
        transforms=(Marginals(*np.array([0, 1, 0, 1, 1.0])[:, None].repeat(2, 1)),) if continuous else (),
        discrete=DiscreteColumns(chances, np.arange(4), np.array([0, 0, 0, 1]), values),
    )
    data, fresh = dpgen.load(dpgen.write(tmp_path, mixture=given, n=4000)), dpgen.generate(mixture=given, n=4000)
    assert np.array_equal(data.X[:, 2], data.table["component"][data.labels])
    np.testing.assert_allclose(data.X[:, :4].mean(axis=0), [0.125, 0.125, 0.75, 16.625], rtol=0.1)
    np.testing.assert_allclose(data.mixture.log_density(data.X), fresh.mixture.log_density(data.X))
    assert np.array_equal(data.mixture.classify(data.X), data.labels)
