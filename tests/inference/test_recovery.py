"""Whether the fit finds what is there, judged by the truth or the Bayes-optimal labels."""

import tracemalloc

import numpy as np
import pytest
from sklearn import datasets

import dpgen
from dpgen import Anisotropic, DirichletProcessMixture, Normal, NormalInverseWishart
from dpgen.generation.generating import generate_spec
from dpgen.studies.suite import suite_named

AUTO = Normal(sigma0="auto")


def fit(X):
    return DirichletProcessMixture(random_state=0).fit(X)


def ari(truth, labels):
    return dpgen.score(truth, labels).ari


def shortfall(data):
    """How far the ARI falls below the Bayes-optimal one."""
    return ari(data.labels, data.mixture.classify(data.X)) - ari(data.labels, fit(data.X).labels_)


@pytest.mark.parametrize(
    ("options", "allowed"),
    [
        ({"dim": 2, "base": AUTO}, 0.06),
        ({"dim": 10, "base": AUTO}, 0.06),
        ({"dim": 50, "base": AUTO}, 0.08),
        ({"dim": 50, "base": AUTO, "alpha": 10}, 0.2),
        ({"dim": 10, "base": Anisotropic()}, 0.04),
        ({"dim": 50, "base": Anisotropic(), "alpha": 10}, 0.2),
        ({"dim": 5, "base": NormalInverseWishart()}, 0.06),
        ({"dim": 300, "n": 40}, 0.01),
        ({"dim": 2, "n": 30_000}, 0.02),
        ({"dim": 16, "n": 10_000, "base": AUTO}, 0.02),
        ({"dim": 8, "shape": dpgen.StudentT(), "n": 2000}, 0.1),
        ({"dim": 8, "shape": dpgen.Skewed(), "n": 2000}, 0.1),
        ({"dim": 8, "shape": dpgen.Curved(), "n": 2000}, 0.1),
        ({"dim": 30, "shape": dpgen.Counts(), "base": dpgen.Dirichlet()}, 0.1),
    ],
    ids=str,
)
def test_close_to_bayes_optimal(options, allowed):
    assert np.mean([shortfall(dpgen.generate(seed=seed, **options)) for seed in range(3)]) < allowed


@pytest.mark.parametrize(("n", "dim"), [(500, 1), (500, 2), (500, 50), (1400, 10), (50_000, 2), (20_000, 30)])
def test_one_gaussian_is_one_cluster(n, dim):
    assert fit(np.random.default_rng(0).standard_normal((n, dim))).n_clusters_ == 1


def test_hundreds_of_clusters_in_sorted_rows_and_their_alpha():
    data = dpgen.generate(n=10_000, dim=12, alpha=60)
    order = np.argsort(data.labels)
    model = fit(data.X[order])
    assert ari(data.labels[order], model.labels_) > 0.999
    assert model.n_clusters_ == pytest.approx(data.k_true, rel=0.03)
    assert model.alpha_ == pytest.approx(60, rel=0.15)


@pytest.mark.parametrize("dim", [2, 16])
def test_thirty_rows_among_a_million(dim):
    rng = np.random.default_rng(0)
    truth = rng.permutation(np.repeat(range(7), [600_000, 300_000, 99_880, 30, 30, 30, 30]))
    angles = 2 * np.pi * np.arange(7) / 7
    X = rng.standard_normal((len(truth), dim))
    X[:, :2] += 17 * np.column_stack([np.cos(angles), np.sin(angles)])[truth]
    model = fit(X)
    assert model.n_clusters_ == 7 and ari(truth, model.labels_) == 1
    np.testing.assert_allclose(model.weights_, np.bincount(model.labels_) / len(X), rtol=0.1)


def test_memory_stays_under_the_size_of_x():
    X = dpgen.generate(n=500_000, dim=16).X
    fit(X[:10])
    tracemalloc.start()
    fit(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < X.nbytes


def test_long_parallel_clusters_teach_a_shared_covariance():
    rng, truth = np.random.default_rng(0), np.arange(600) % 6
    covariance = np.array([[25, 24], [24, 25]])
    X = rng.multivariate_normal([0, 0], covariance, 600) + 7 * truth[:, None] * [1, -1]
    model = fit(X)
    assert ari(truth, model.labels_) == 1
    np.testing.assert_allclose(model.covariances_, [covariance] * 6, rtol=0.2)


def test_a_joined_cluster_has_the_moments_of_its_rows():
    data = dpgen.generate(n=4000, dim=4, shape=dpgen.Skewed(), base=Normal(sigma0=5))
    model = fit(data.X)
    rows = data.X[model.labels_ == 0]
    assert ari(data.labels, model.labels_) > 0.99
    np.testing.assert_allclose(model.means_[0], rows.mean(axis=0), atol=0.02)
    np.testing.assert_allclose(model.covariances_[0], np.cov(rows.T), atol=0.02)
    np.testing.assert_array_equal(model.predict_proba(data.X).argmax(axis=1), model.labels_)


@pytest.mark.parametrize(("name", "least"), [("iris", 0.55), ("wine", 0.65), ("digits", 0.6)])
def test_real_data(name, least):
    X, truth = getattr(datasets, f"load_{name}")(return_X_y=True)
    assert ari(truth, fit(X).labels_) > least


def test_s1(public):
    truth = np.loadtxt(public / "sipu/s1-label.pa", skiprows=5, dtype=int)
    assert ari(truth, fit(np.loadtxt(public / "sipu/s1.txt")).labels_) > 0.97


def test_another_random_state_seldom_moves_a_score():
    suite, moved = suite_named("v1"), 0
    for name, seed in suite.datasets():
        if seed < 5:
            data = generate_spec(suite.spec(name, seed))
            labels = (DirichletProcessMixture(random_state=state).fit_predict(data.X) for state in (0, 1))
            moved += np.ptp([ari(data.labels, each) for each in labels]) > 0.1
    assert moved <= 3
