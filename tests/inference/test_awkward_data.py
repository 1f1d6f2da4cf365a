"""Repeats, discrete columns, outliers, and very many clusters or columns."""

import numpy as np
import pytest
from sklearn import datasets

import dpgen
from dpgen import DirichletProcessMixture

BLOBS = datasets.make_blobs(600, centers=3, random_state=1)


def fit(X, **options):
    return DirichletProcessMixture(random_state=0).fit(X, **options)


def ari(truth, X):
    return dpgen.score(truth, fit(X).labels_).ari


@pytest.mark.parametrize("X", [BLOBS[0][:150], datasets.load_wine().data], ids=["blobs", "wine"])
def test_each_row_twice_changes_nothing(X):
    once, twice = fit(X), fit(np.tile(X, (2, 1)))
    np.testing.assert_array_equal(twice.labels_, np.tile(once.labels_, 2))
    np.testing.assert_allclose(twice.covariances_, once.covariances_)


@pytest.mark.parametrize(
    ("table", "least"),
    [(BLOBS, 0.97), (datasets.load_iris(return_X_y=True), 0.5), (datasets.load_wine(return_X_y=True), 0.6)],
    ids=["blobs", "iris", "wine"],
)
def test_a_bootstrap_has_the_clusters_of_its_source(table, least):
    X, truth = table
    rows = np.random.default_rng(0).integers(len(X), size=len(X))
    model = fit(X[rows])
    assert model.n_clusters_ <= 8 and dpgen.score(truth[rows], model.labels_).ari > least


def test_weights_set_the_weights_and_means():
    X, truth = BLOBS
    weights = np.array([1.0, 3.0, 0.0])[truth] * np.random.default_rng(0).uniform(0.5, 1.5, len(X))
    model = fit(X, sample_weight=weights)
    np.testing.assert_allclose(model.weights_, [0.75, 0.25], atol=0.02)
    np.testing.assert_allclose(model.means_[0], np.average(X, axis=0, weights=weights * (truth == 1)), atol=0.005)


def test_one_row_repeated_very_often_has_its_weight_and_spoils_nothing():
    X, truth = BLOBS
    model = fit(np.vstack([X, X[[0] * 5400]]))
    assert dpgen.score(truth, model.labels_[:600]).ari > 0.97
    np.testing.assert_allclose(model.weights_, np.array([5600, 200, 200]) / 6000, atol=0.003)


def test_repeats_from_rounding_keep_the_density():
    truth = np.arange(5000) % 2
    X = np.round(1.5 * np.random.default_rng(0).standard_normal((5000, 2)) + 7 * truth[:, None] * [1, 0])
    assert ari(truth, X) > 0.93


def test_the_midpoint_of_two_repeated_points_is_either():
    model = fit(np.repeat([[0.0, 0.0], [1.0, 3.0]], 50, axis=0))
    np.testing.assert_allclose(model.predict_proba([[0.5, 1.5]]), [[0.5, 0.5]], atol=1e-6)


@pytest.mark.parametrize("kind", ["one-hot", "related one-hot", "zeros"])
def test_discrete_columns_found_no_clusters(kind):
    (X, truth), rng = BLOBS, np.random.default_rng(0)
    extra = {
        "one-hot": np.eye(4)[rng.integers(4, size=600)],
        "related one-hot": np.eye(3)[np.where(rng.random(600) < 0.5, truth, rng.integers(3, size=600))],
        "zeros": (rng.random((600, 3)) > 0.6) * rng.exponential(size=(600, 3)),
    }
    assert ari(truth, np.column_stack([X, extra[kind]])) > 0.97


@pytest.mark.parametrize("dim", [2, 4, 8])
def test_independent_lognormal_columns_are_one_cluster(dim):
    assert fit(np.random.default_rng(0).lognormal(size=(1000, dim))).n_clusters_ == 1


@pytest.mark.parametrize("distance", [1, 3])
def test_means_hidden_among_strong_factors(distance):
    rng, truth = np.random.default_rng(0), np.arange(400) % 4
    noise = rng.standard_normal((400, 20)) @ rng.standard_normal((20, 128)) + rng.standard_normal((400, 128))
    assert ari(truth, distance * rng.standard_normal((4, 128))[truth] + noise) == 1


def test_wide_clusters_that_differ_in_covariance_keep_all_columns():
    data = dpgen.generate(n=600, dim=100, base=dpgen.Anisotropic(), seed=1)
    assert ari(data.labels, data.X) > 0.97


def test_more_clusters_than_the_first_sample_has_rows():
    data = dpgen.generate(n=30_000, dim=5, prior=dpgen.Fixed(k=3000), base=dpgen.Normal(sigma0=30, sigma=1))
    assert ari(data.labels, data.X) > 0.99


def test_outliers_share_one_component_and_hide_no_rare_cluster():
    """A fit's time is rows times components, so this keeps it linear in the rows."""
    data = dpgen.generate(n=100_000, dim=10, prior=dpgen.Fixed(k=5), outliers=0.1)
    rare = data.X[data.labels == -1].mean(axis=0) + 0.3 * np.random.default_rng(0).standard_normal((100, 10))
    model = fit(np.vstack([data.X, rare]))
    assert model.n_components_ <= 10 and dpgen.score(data.labels, model.labels_[:-100]).ari > 0.999
    assert np.count_nonzero(model.labels_ == model.labels_[-1]) == pytest.approx(100, abs=5)
