import json

import numpy as np
import pytest
from sklearn import preprocessing

import dpgen
from dpgen.evaluation.algorithms import Given
from dpgen.plugins import create

COUNTS = np.random.default_rng(0).poisson(np.arange(1, 41), (200, 40)).astype(float)


def apply(step, X):
    return create("step", step).fit_transform(X, Given(0))


@pytest.mark.parametrize("name", ["standardize", "normalize", "log_normalize", "pca"])
def test_further_rows_are_treated_as_the_fitted_ones(name):
    X = COUNTS.copy()
    rows, transform = apply(name, X)
    assert np.allclose(transform(X[:5]), rows[:5])
    assert np.array_equal(X, COUNTS)


@pytest.mark.parametrize("name", ["standardize", "normalize", "log_normalize", "pca"])
@pytest.mark.parametrize("X", [np.zeros((3, 2)), np.ones((1, 4)), np.array([[0, 0], [1.0, 2]])])
def test_empty_and_single_rows_stay_finite(name, X):
    rows, _ = apply(name, X)
    assert len(rows) == len(X) and rows.size and np.isfinite(rows).all()


def test_standardize_and_normalize_are_scikit_learns():
    X = np.column_stack([COUNTS, np.full(200, 0.1)])
    assert np.allclose(apply("standardize", X)[0], preprocessing.StandardScaler().fit_transform(X))
    assert np.allclose(apply("normalize", X)[0], preprocessing.normalize(X))


def test_log_normalize_scales_to_the_median_total():
    X = np.array([[1.0, 1], [1, 3], [8, 0], [0, 0]])
    assert np.allclose(np.expm1(apply("log_normalize", X)[0]), [[2, 2], [1, 3], [4, 0], [0, 0]])
    assert np.allclose(np.expm1(apply({"name": "log_normalize", "target_sum": 100}, X)[0][1]), [25, 75])
    with pytest.raises(dpgen.SpecError, match="negative"):
        apply("log_normalize", X - 1)


@pytest.mark.parametrize("shift", [0, 1.7e9])
def test_pca_keeps_the_largest_variances(shift):
    X = np.vstack([COUNTS] * 3)
    expected = np.linalg.eigvalsh(np.cov(X.T))[::-1]
    assert np.allclose(apply("pca", X + shift)[0].var(axis=0, ddof=1), expected[:30])
    assert apply({"name": "pca", "n_components": 99}, X + shift)[0].shape == X.shape


def test_umap_keeps_clusters_apart(start, monkeypatch):
    monkeypatch.setenv("NUMBA_DISABLE_JIT", "1")  # compiling takes a minute
    words = "n=45 dim=20 prior=fixed prior.k=3 base.sigma0=3 algorithm=kmeans preprocess=[umap] json=true"
    out, err = start(*words.split()).communicate()
    assert json.loads(out)["ari"] == 1, err
