"""The estimator's contract: scikit-learn's conventions, units, odd input and the fitted mixture."""

import os
import pickle
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from scipy import special, stats
from sklearn.utils.estimator_checks import parametrize_with_checks

import dpgen
from dpgen import DirichletProcessMixture, SpecError
from dpgen.inference import graph, kernels, seeding

BASES = [dpgen.Normal(), dpgen.Anisotropic()]


def fit(X, **options):
    return DirichletProcessMixture(random_state=0, **options).fit(X)


def assert_sound(model, X):
    assert model.weights_.sum() == pytest.approx(1) and (model.weights_ > 0).all()
    assert model.means_.shape == (model.n_clusters_, X.shape[1]) and np.isfinite(model.means_).all()
    assert np.isfinite(np.linalg.cholesky(model.covariances_)).all()
    sizes = np.bincount(model.labels_)
    assert len(sizes) == model.n_clusters_ and sizes.all() and (np.diff(sizes) <= 0).all()
    np.testing.assert_array_equal(model.predict(X), model.labels_)
    assert np.isfinite(model.score_samples(X)).all() and 0 < model.alpha_ < np.inf
    assert np.isfinite(model.sample(5)[0]).all()
    weights, means, covariances = model.posterior_mixture(np.random.default_rng(0), 100)
    assert weights.sum() == pytest.approx(1) and np.isfinite(means).all() and np.isfinite(covariances).all()


@parametrize_with_checks([DirichletProcessMixture(), DirichletProcessMixture(n_clusters=2)])
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


@pytest.mark.parametrize("base", BASES)
@pytest.mark.parametrize("n", [400, 9000])
def test_densities_are_those_of_the_attributes(base, n):
    X = dpgen.generate(n=n, dim=3, base=base, seed=1).X
    model = fit(X)
    assert_sound(model, X)
    X = np.concatenate([X[:400], 5 * X[:100]])
    parts = zip(model.weights_, model.means_, model.covariances_, strict=True)
    joint = np.column_stack([np.log(weight) + stats.multivariate_normal(*law).logpdf(X) for weight, *law in parts])
    np.testing.assert_allclose(model.score_samples(X), special.logsumexp(joint, axis=1), atol=1e-8)
    np.testing.assert_allclose(model.predict_proba(X), special.softmax(joint, axis=1), atol=1e-8)
    np.testing.assert_array_equal(model.predict(X), joint.argmax(axis=1))


@pytest.mark.parametrize("base", BASES)
@pytest.mark.parametrize("n", [400, 9000])
def test_units_change_nothing(base, n):
    X = dpgen.generate(n=n, dim=3, base=base, seed=2).X
    scales, shifts = np.array([1e-9, 1, 1e12]), np.array([1e-6, -1e4, 3])
    model, moved = fit(X), fit(X * scales + shifts)
    np.testing.assert_array_equal(moved.labels_, model.labels_)
    np.testing.assert_allclose((moved.means_ - shifts) / scales, model.means_, atol=1e-6)
    np.testing.assert_allclose(moved.covariances_ / np.outer(scales, scales), model.covariances_, atol=1e-6)


def test_threads_and_pickling_change_nothing():
    X = dpgen.generate(n=60_000, dim=4, base=dpgen.Anisotropic()).X
    one, three = fit(X, n_jobs=1), pickle.loads(pickle.dumps(fit(X, n_jobs=3)))
    np.testing.assert_array_equal(one.covariances_, three.covariances_)
    np.testing.assert_array_equal(one.labels_, three.predict(X))


@pytest.mark.parametrize("n", [300, 4000])
def test_constant_and_derived_columns_are_carried_along(n):
    X = dpgen.generate(n=n, dim=3, seed=3).X
    wide = np.column_stack([X[:, :2], np.full(n, 7.0), 2 * X[:, 0] - X[:, 1] + 1, X[:, 2]])
    model = fit(wide)
    assert_sound(model, wide)
    np.testing.assert_array_equal(model.labels_, fit(X).labels_)
    for rows in (model.means_, model.sample(50)[0], model.posterior_mixture(np.random.default_rng(0), 50)[1]):
        assert (rows[:, 2] == 7).all()
        np.testing.assert_allclose(rows[:, 3], 2 * rows[:, 0] - rows[:, 1] + 1, atol=1e-9)


@pytest.mark.parametrize(("distinct", "dim", "copies"), [(1, 1, 1), (1, 3, 2000), (2, 2, 50), (5, 3, 40), (4, 10, 900)])
def test_repeated_points_are_the_clusters(distinct, dim, copies):
    truth = np.arange(distinct).repeat(copies)
    X = np.random.default_rng(0).standard_normal((distinct, dim))[truth]
    model = fit(X)
    assert_sound(model, X)
    assert model.n_clusters_ == distinct == len(set(zip(truth, model.labels_, strict=True)))


@pytest.mark.parametrize("wild", [1e3, 1e6, 1e13])
@pytest.mark.parametrize("n", [300, 4000])
def test_a_wild_row_spoils_nothing(wild, n):
    data = dpgen.generate(n=n, dim=6, base=dpgen.Anisotropic(sigma0=6), seed=4)
    X = np.vstack([data.X, np.full(6, wild)])
    model = fit(X)
    assert_sound(model, X)
    assert dpgen.score(data.labels, model.labels_[:-1]).ari > 0.97


VALUES = st.one_of(st.integers(0, 2).map(float), st.floats(-1e6, 1e6).map(lambda value: round(value, 6)))


@given(arrays(float, array_shapes(min_dims=2, max_dims=2, max_side=14), elements=VALUES), st.integers(0, 3))
def test_any_small_table(X, n_clusters):
    assert_sound(fit(X, n_clusters=min(n_clusters, len(X)) or None), X)


def test_samples_follow_the_attributes():
    model = fit(dpgen.generate(n=600, dim=3, base=dpgen.Anisotropic(), seed=5).X)
    X, labels = model.sample(100_000)
    np.testing.assert_allclose(np.bincount(labels) / len(X), model.weights_, atol=0.006)
    np.testing.assert_allclose(X[labels == 0].mean(axis=0), model.means_[0], atol=0.03)
    np.testing.assert_allclose(np.cov(X[labels == 0].T), model.covariances_[0], atol=0.04)


@pytest.mark.parametrize("base", [dpgen.Normal(sigma0=5), dpgen.Anisotropic(sigma0=20)])
def test_posterior_mixtures_vary_as_theory_says(base):
    X = dpgen.generate(n=500, dim=3, alpha=3, base=base, seed=6).X
    model, rng = fit(X), np.random.default_rng(0)
    draws = [model.posterior_mixture(rng, 10**5) for _ in range(400)]
    rows, alpha = X[model.labels_ == 0], model.alpha_
    weights, means, covariances = (np.array([draw[part][0] for draw in draws]) for part in range(3))
    assert stats.kstest(weights, stats.beta(len(rows), 500 - len(rows) + alpha).cdf).pvalue > 0.001
    np.testing.assert_allclose(means.mean(axis=0), rows.mean(axis=0), atol=0.03)
    np.testing.assert_allclose(means.std(axis=0), rows.std(axis=0) / np.sqrt(len(rows)), rtol=0.2)
    np.testing.assert_allclose(covariances.mean(axis=0), np.cov(rows.T), atol=0.15 * rows.var(axis=0).max())
    # Given 500 rows, the next n open as many clusters as rows 501 to 500 + n of the process do.
    opened = np.mean([np.sum(1 - (1 - draw[0][model.n_clusters_ :]) ** 10**5) for draw in draws])
    assert opened == pytest.approx(np.sum(alpha / (alpha + 500 + np.arange(10**5))), rel=0.05)


@pytest.mark.parametrize("kind", ["wide", "one-hot"])
def test_noise_outside_the_subspace_is_in_densities_and_samples(kind):
    rng, truth = np.random.default_rng(0), np.arange(400) % 2
    X = rng.standard_normal((400, 80 if kind == "wide" else 2)) + 10 * truth[:, None]
    X = X if kind == "wide" else np.column_stack([X, rng.random(400) < 0.3])
    model = fit(X)
    parts = zip(model.weights_, model.means_, model.covariances_, strict=True)
    joint = [np.log(weight) + stats.multivariate_normal(*law).logpdf(X) for weight, *law in parts]
    np.testing.assert_allclose(model.score_samples(X), special.logsumexp(joint, axis=0), atol=1e-7)
    rows, labels = model.sample(20_000)
    np.testing.assert_allclose(np.cov(rows[labels == 0].T), model.covariances_[0], atol=0.1)
    np.testing.assert_allclose(rows[labels == 0].var(axis=0).mean(), X[truth == 0].var(axis=0).mean(), rtol=0.15)


@pytest.mark.parametrize("weights", [[1, 1], [1, -1, 1], [0, 0, 0]])
def test_bad_weights(weights):
    with pytest.raises(SpecError, match="sample_weight"):
        DirichletProcessMixture().fit(np.eye(3), sample_weight=weights)


@pytest.mark.parametrize(("n_jobs", "threads"), [(None, 8), (-1, 8), (-2, 7), (-20, 1), (3, 3)])
def test_n_jobs_counts_as_in_scikit_learn(n_jobs, threads, monkeypatch):
    monkeypatch.setattr("dpgen.inference.estimator.thread_count", lambda: 8)
    assert DirichletProcessMixture(n_jobs=n_jobs)._threads() == threads


def test_every_kernel_has_one_compiled_form():
    """So a tiny fit compiles all that any later one needs."""
    data = dpgen.generate(n=3000, dim=3, base=dpgen.Anisotropic())
    for X in (data.X[:12], np.asfortranarray(data.X), data.X.astype(np.float32), data.X[::2, :1], data.X[:1]):
        X.flags.writeable = False
        fit(X).predict_proba(X)
    fit(data.X[:300], n_clusters=2)
    DirichletProcessMixture().sample_posterior(np.asfortranarray(data.X[:20]), 5, base=dpgen.Normal())
    compiled = kernels.move, kernels.sweep, kernels.assign, seeding._scatter_centres, graph._shared_neighbours
    assert [len(kernel.signatures) for kernel in compiled] == [1] * 5


def test_kernels_work_with_nowhere_to_cache():
    code = "import numpy as np; from dpgen.inference.seeding import *; oversegment(np.eye(4), np.random.default_rng())"
    nowhere = {"NUMBA_CACHE_LOCATOR_CLASSES": "UserProvidedCacheLocator", "NUMBA_CACHE_DIR": ""}
    subprocess.run([sys.executable, "-c", code], env=os.environ | nowhere, check=True)


@pytest.mark.parametrize(
    ("options", "X", "message"),
    [
        ({"n_jobs": 0}, [[0.0]], "n_jobs"),
        ({"n_clusters": 0}, [[0.0]], "n_clusters"),
        ({"n_clusters": 3}, [[0.0], [1.0]], "more than the rows"),
        ({"random_state": -1}, [[0.0]], "random_state"),
        ({}, np.zeros((2, 2001)), "at most 2,000 columns"),
        ({}, np.append(np.arange(99.0), 1e90)[:, None], "times its column's spread"),
        ({}, [[1e200], [0.0], [-1e300]], "within"),
    ],
)
def test_bad_input(options, X, message):
    with pytest.raises(SpecError, match=message):
        DirichletProcessMixture(**options).fit(X)


@pytest.mark.parametrize("seed", range(12))
def test_messy_columns(seed):
    """Cauchy tails, codes for missing values, zeros in bulk and near copies, which strain the arithmetic."""
    rng, n = np.random.default_rng(seed), 3000
    groups, cauchy = rng.integers(3, size=n), rng.standard_cauchy(n)
    columns = [
        cauchy,
        2 * cauchy + 1e-7 * rng.standard_normal(n),
        np.where(rng.random(n) < 0.02, -999999, rng.standard_normal(n)),
        rng.standard_normal(n) * (groups > 0),
        rng.poisson(groups + 0.1),
        rng.random(n) < 0.002,
        np.exp(3 * rng.standard_normal(n)),
    ]
    X = np.column_stack(columns)[:, np.sort(rng.permutation(7)[:5])]
    assert_sound(fit(X), X)
