"""``bgm`` and ``gmm_bic`` must not lose through their start, their priors or the columns' units."""

import numpy as np
import pytest
from scipy import stats
from sklearn.datasets import load_wine
from sklearn.mixture import BayesianGaussianMixture, GaussianMixture

import dpgen
from dpgen.evaluation.algorithms import Given
from dpgen.evaluation.algorithms.mixtures.estimators import StartedBayesianGaussianMixture, StartedGaussianMixture
from dpgen.evaluation.algorithms.mixtures.prior import Moments, NormalInverseWishart
from dpgen.plugins import create

BOTH = pytest.mark.parametrize("name", ["bgm", "gmm_bic"])


def blobs(n=300, seed=0):
    truth = np.arange(n) % 3
    return 14 * np.eye(3, 2)[truth] + np.random.default_rng(seed).standard_normal((n, 2)), truth


def fit(name, X, **fields):
    return create("algorithm", {"name": name} | fields).cluster(X, Given(0))


def ari(name, X, truth, **fields):
    return dpgen.score(truth, fit(name, X, **fields).labels).ari


@BOTH
@pytest.mark.parametrize("seed", range(3))
def test_plain_blobs_are_three_clusters(name, seed):
    assert ari(name, *blobs(seed=seed)) == 1


@BOTH
@pytest.mark.parametrize(
    "spoil",
    [
        lambda X: np.column_stack([X, 800 * np.random.default_rng(1).standard_normal(len(X))]),
        lambda X: np.column_stack([X, np.full(len(X), 0.1)]),
        lambda X: np.column_stack([X, X]),
        lambda X: X.round(),
        lambda X: np.vstack([[1e6, 0], X[1:]]),
    ],
    ids=["wide noise column", "constant column", "repeated columns", "whole numbers", "far outlier"],
)
def test_blobs_as_real_tables_hold_them(name, spoil):
    X, truth = blobs()
    assert ari(name, spoil(X), truth) > 0.98


@BOTH
def test_the_columns_units_change_nothing(name):
    X, truth = load_wine(return_X_y=True)
    other_units = X * 10.0 ** np.arange(-6, 7) + 3
    assert np.array_equal(fit(name, X).labels, fit(name, other_units).labels)
    assert ari(name, X, truth) > 0.4


@pytest.mark.parametrize("name", ["bgm", "bgm_default", "gmm_bic"])
def test_probabilities_go_with_the_labels(name):
    X, _ = blobs(60)
    answer = fit(name, 50 * X + 7)
    probabilities = answer.probabilities(50 * X + 7)
    assert np.allclose(probabilities.sum(axis=1), 1)
    assert np.array_equal(probabilities.argmax(axis=1), answer.labels)


@pytest.mark.parametrize("keys", [{}, {"base": "anisotropic", "dim": 8}])
def test_bgm_converges_near_the_best_answer_on_many_rows(keys):
    result = dpgen.evaluate(dpgen.generate(n=20_000, **keys), "bgm")
    assert result.converged
    assert result.ari > result.oracle_ari - 0.03


def test_bgm_finds_a_cluster_too_rare_for_its_samples():
    X, truth = blobs(60_000)
    X[:4], truth[:4] = X[:4] % 1 + 60, 3
    assert ari("bgm", X, truth) == 1


@pytest.mark.parametrize("dim", [3, 30])
def test_bgm_finds_more_clusters_than_it_starts_with(dim):
    rng, truth = np.random.default_rng(0), np.arange(1200) % 80
    X = 300 / dim * rng.standard_normal((80, dim))[truth] + rng.standard_normal((1200, dim))
    assert ari("bgm", X, truth) > 0.95


def test_bgm_keeps_to_n_components_and_says_when_they_are_too_few():
    answer = fit("bgm", blobs()[0], n_components=2)
    assert (len(set(answer.labels)), answer.note) == (
        2,
        "all 2 components are in use; algorithm.n_components= allows more",
    )


@BOTH
@pytest.mark.parametrize(
    "fields",
    [{"covariance_type": form} for form in ("tied", "diag", "spherical")]
    + [{"covariance_type": "full", "init_params": "k-means++", "n_init": 2}],
)
def test_the_librarys_parameters(name, fields):
    assert ari(name, *blobs(), **fields) > 0.98


@pytest.mark.parametrize("form", ["full", "tied"])
@pytest.mark.parametrize(
    ("ours", "theirs"),
    [(StartedGaussianMixture, GaussianMixture), (StartedBayesianGaussianMixture, BayesianGaussianMixture)],
)
def test_the_subclasses_fit_as_scikit_learn_does(ours, theirs, form):
    X, _ = blobs()
    first, second = (
        kind(n_components=4, covariance_type=form, tol=0.1, random_state=0).fit(X) for kind in (ours, theirs)
    )
    assert np.allclose(first.predict_proba(X), second.predict_proba(X))
    assert np.allclose(first.score_samples(X), second.score_samples(X))
    assert first.lower_bound_ == pytest.approx(second.lower_bound_)


def test_the_evidence_is_the_textbooks():
    """A single row's is a Student's t density, and three rows' has a known closed form."""
    prior = NormalInverseWishart(np.eye(2) / 4, degrees_of_freedom=4, mean_precision=1)
    X = np.array([[0, 0], [1, 0.5], [-0.5, 1]])
    moments = Moments.of(X, np.array([[1.0, 0], [1, 1], [1, 0]]))
    evidence = prior.log_evidence(moments) - moments.counts * np.log(np.pi)
    assert evidence == pytest.approx([-7.343114110119, stats.multivariate_t([0, 0], np.eye(2) * 2 / 3, 3).logpdf(X[1])])
