"""What every ready-made algorithm must do, and that each adapter gives its library's own answer."""

import dataclasses
import inspect

import genieclust
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from sklearn import cluster, metrics, mixture
from sklearn.model_selection import ParameterSampler

import dpgen
from dpgen.evaluation.algorithms import CannotRun, Given
from dpgen.evaluation.algorithms.kmeans_silhouette import mean_silhouette
from dpgen.plugins import create, registered
from dpgen.resources import CONF

NAMES = sorted(set(registered("algorithm")) - {"command"})
BASELINES = [name for name in NAMES if name != "dpmm"]
GIVEN_K = ("agglomerative", "genie", "kmeans", "spectral")
pytestmark = pytest.mark.filterwarnings("ignore:::sklearn")


def blobs(n=240, dim=2):
    """Three round Gaussians, 14 standard deviations apart."""
    rng = np.random.default_rng(0)
    truth = rng.permutation(np.arange(n) % 3)
    return 14 * np.eye(3, dim)[truth] + rng.standard_normal((n, dim)), truth


def fit(name, X, k=3, **fields):
    algorithm = create("algorithm", {"name": name} | fields)
    return algorithm.cluster(X, Given(0, k=k if algorithm.given_k else None))


def same_partition(first, second):
    return metrics.adjusted_rand_score(first, second) == 1


@pytest.mark.parametrize("name", [name for name in NAMES if name not in ("bgm_default", "leiden")])
@pytest.mark.parametrize("unit", [1e-5, 1e5])
def test_each_finds_three_plain_blobs_in_any_unit(name, unit):
    X, truth = blobs()
    assert dpgen.score(truth, fit(name, X * unit).labels).ari > 0.85


def test_leiden_never_joins_separate_blobs_and_follows_its_seed():
    noise = np.random.default_rng(0).random((300, 5))
    first, again, other = (create("algorithm", "leiden").cluster(noise, Given(seed)).labels for seed in (0, 0, 1))
    assert first == again != other
    X, truth = blobs()
    assert dpgen.score(truth, fit("leiden", X).labels).pair_precision == 1
    assert same_partition(truth, fit("leiden", X, resolution=0.05).labels)


@pytest.mark.parametrize("name", [name for name in BASELINES if name != "bgm_default"])
def test_a_shift_changes_nothing(name):
    X = (0.1 * blobs(dim=20)[0] + 1.7e9) - 1.7e9  # both copies are rounded alike
    near, far = fit(name, X), fit(name, X + 1.7e9)
    assert same_partition(near.labels, far.labels)
    if far.predict:
        assert np.array_equal(far.predict(X + 1.7e9), far.labels)


@pytest.mark.parametrize("name", NAMES)
def test_each_copes_with_a_handful_of_rows_and_says_if_it_was_given_k(name):
    for n, dim in ((1, 2), (2, 1), (4, 9)):
        result = dpgen.evaluate(dpgen.generate(n=n, dim=dim), name)
        assert (result.status, result.reason, result.algorithm) == ("ok", None, name)
    assert result.given_k == (name in GIVEN_K)
    assert (CONF / "algorithm" / f"{name}.yaml").exists()


@pytest.mark.parametrize("name", [name for name in BASELINES if name != "bgm_default"])
@settings(max_examples=12)
@given(arrays(float, st.tuples(st.integers(1, 14), st.integers(1, 3)), elements=st.sampled_from([0, 0.1, 1, -7, 1e6])))
def test_each_labels_every_row_of_a_table_full_of_ties(name, X):
    assert len(fit(name, X, k=2).labels) == len(X)


@pytest.mark.parametrize("name", NAMES)
def test_each_declines_a_hopeless_size(name):
    with pytest.raises(CannotRun, match="rows"):
        create("algorithm", name).check_size(10**11, 10)


@pytest.mark.parametrize("name", BASELINES)
def test_every_search_space_runs_and_leaves_k_alone(name):
    X, _ = blobs(60)
    space = create("algorithm", name).search_space(*X.shape)
    assert space and "n_clusters" not in space
    for fields in ParameterSampler(space, 4, random_state=0):
        assert len(fit(name, X, **fields).labels) == len(X)


# Parameters that cannot change the labels, or that hold arrays made for one dataset.
NOT_OFFERED = {"random_state", "n_jobs", "verbose", "verbose_interval", "warm_start", "copy", "copy_x", "memory"}
NOT_OFFERED |= {"store_centers", "compute_distances", "compute_full_tree", "coarser", "quitefastmst_params"}
NOT_OFFERED |= {"connectivity", "seeds", "kernel_params", "mean_prior", "covariance_prior"}
LIBRARY = {
    "agglomerative": (cluster.AgglomerativeClustering, {"n_clusters": 5, "linkage": "average", "metric": "cosine"}),
    "bgm_default": (mixture.BayesianGaussianMixture, {"n_components": 2, "covariance_type": "diag", "tol": 1}),
    "dbscan": (cluster.DBSCAN, {"eps": 0.001, "min_samples": 4, "metric": "cosine"}),
    "genie": (genieclust.Genie, {"n_clusters": 5, "gini_threshold": 0.1, "M": 3, "metric": "manhattan"}),
    "hdbscan": (cluster.HDBSCAN, {"min_cluster_size": 6, "metric": "cosine", "cluster_selection_method": "leaf"}),
    "kmeans": (cluster.KMeans, {"n_clusters": 7, "n_init": 1, "init": "random", "algorithm": "elkan"}),
    "mean_shift": (cluster.MeanShift, {"bandwidth": 0.9, "bin_seeding": True, "cluster_all": False}),
    "spectral": (cluster.SpectralClustering, {"n_clusters": 5, "affinity": "rbf", "gamma": 0.05}),
}


@pytest.mark.parametrize("name", LIBRARY)
def test_the_librarys_parameters_give_the_librarys_answer(name):
    (kind, fields), (X, _) = LIBRARY[name], blobs()
    parameters = inspect.signature(kind).parameters
    seed = {"random_state": 0} if "random_state" in parameters else {}
    expected = kind(**fields | seed).fit_predict(X)
    assert same_partition(fit(name, X, **fields).labels, expected)
    assert not same_partition(fit(name, X).labels, expected)
    offered = {field.name for field in dataclasses.fields(registered("algorithm")[name])}
    assert set(parameters) - NOT_OFFERED <= offered


def test_the_same_settings_are_one_algorithm():
    def described(**fields):
        return create("algorithm", {"name": "hdbscan"} | fields).describe().parameters

    assert described() == described(metric="l2", alpha=1, cluster_selection_epsilon=0) != described(metric="cosine")


@pytest.mark.parametrize(
    ("name", "fields", "message"),
    [
        ("hdbscan", {"metirc": "cosine"}, "Did you mean 'algorithm.metric'"),
        ("hdbscan", {"cluster_selection_method": "leaves"}, "eom, leaf"),
        ("hdbscan", {"metric": "precomputed"}, "distance between rows"),
        ("hdbscan", {"allow_single_cluster": 2}, "true or false"),
        ("dbscan", {"eps": 1, "eps_scale": 2}, "cannot go with algorithm.eps"),
        ("agglomerative", {"metric": "cosine"}, "needs algorithm.linkage"),
        ("agglomerative", {"n_clusters": 3, "distance_threshold": 1}, "one of"),
        ("genie", {"gini_threshold": 2}, "from 0 to 1"),
    ],
)
def test_bad_settings_are_refused_by_name(name, fields, message):
    with pytest.raises(dpgen.SpecError, match=message):
        create("algorithm", {"name": name} | fields)


def test_a_distance_threshold_replaces_the_true_k():
    X, truth = blobs()
    assert not create("algorithm", {"name": "agglomerative", "distance_threshold": 5}).given_k
    assert same_partition(truth, fit("agglomerative", X, distance_threshold=5, linkage="single").labels)


def test_the_silhouette_is_scikit_learns():
    X, _ = blobs(50)
    labels = np.append(np.arange(49) % 4, 9)  # the last row is alone
    assert mean_silhouette(metrics.pairwise_distances(X), labels) == pytest.approx(metrics.silhouette_score(X, labels))
