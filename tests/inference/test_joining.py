"""Clusters of other shapes than a Gaussian's, the tree of joins, and real data."""

import os
from pathlib import Path

import numpy as np
import pytest
from scipy import stats
from sklearn import datasets
from sklearn.metrics import silhouette_score

import dpgen
from dpgen import DirichletProcessMixture
from dpgen.inference import settings
from dpgen.inference.conjugate import Partition
from dpgen.inference.graph import NeighbourGraph, joined
from dpgen.inference.joining import edge_deficit
from dpgen.inference.sampler import prior_of
from dpgen.inference.silhouette import best_cut

MOONS = datasets.make_moons(500, noise=0.07, random_state=0)
CIRCLES = datasets.make_circles(800, noise=0.05, factor=0.5, random_state=0)


def fit(X, **options):
    return DirichletProcessMixture(**{"random_state": 0} | options).fit(X)


@pytest.fixture
def load():
    if not (folder := os.environ.get("DPGEN_REAL_DATA")):
        pytest.skip("DPGEN_REAL_DATA is not set")

    def load(name):
        with np.load(Path(folder, f"{name}.npz")) as file:
            return file["X"], file["labels"]

    return load


@pytest.mark.parametrize(("X", "truth"), [MOONS, CIRCLES], ids=["moons", "circles"])
@pytest.mark.parametrize("n_clusters", [None, 2])
def test_curves_are_joined_from_several_components(X, truth, n_clusters):
    model = fit(X, n_clusters=n_clusters)
    assert model.n_clusters_ == 2 and model.n_components_ > 4 and dpgen.score(truth, model.labels_).ari > 0.99


def test_overlapping_gaussians_are_not_joined():
    data = dpgen.generate(n=2000, prior=dpgen.Fixed(k=8), bayes_error=0.08, seed=3)
    model = fit(data.X)
    assert model.n_clusters_ == model.n_components_ >= 7


@pytest.mark.parametrize("dim", [2, 8, 100])
@pytest.mark.parametrize("n_clusters", [1, 2, 5, 12])
def test_n_clusters_is_met_and_respects_the_true_clusters(dim, n_clusters):
    data = dpgen.generate(n=400, dim=dim, prior=dpgen.Fixed(k=5), base=dpgen.Normal(sigma0=10), seed=1)
    model = fit(data.X, n_clusters=n_clusters)
    assert model.n_clusters_ == len(set(model.labels_)) == n_clusters
    assert len(set(zip(data.labels, model.labels_, strict=True))) == max(n_clusters, 5)


@pytest.mark.parametrize("base", [dpgen.Normal(0, 3, 1), dpgen.NormalInverseWishart(0, 0.1, 5, 2.0)])
def test_distance_quantiles_are_uniform_under_the_model(base):
    data = dpgen.generate(n=3000, dim=3, alpha=300, base=base)
    prior = prior_of(base, 3)
    partition = Partition(prior.whiten(data.X), data.labels, prior)
    quantiles = [partition.distance_quantiles(rows)[0] for rows in partition.members() if len(rows) > 1]
    assert stats.kstest(quantiles, "uniform").pvalue > 0.01


def test_best_cut_agrees_with_scikit_learns_silhouette():
    X = stats.zscore(datasets.make_blobs(300, 5, centers=6, cluster_std=2.5, random_state=0)[0])
    labels = np.linalg.norm(X[:, None] - X[:25], axis=2).argmin(axis=1)
    tree = NeighbourGraph.of(X, np.ones(300), np.inf).tree(labels, 10, edge_deficit)
    cuts = [joined(labels, tree[:done]) for done in range(min(len(tree), 23) + 1)]
    scores = [silhouette_score(X, cut) - settings.CLUSTER_PENALTY * cut.max() / 300 for cut in cuts]
    assert 0 < len(best_cut(X, labels, tree, np.random.default_rng(0))) == np.argmax(scores)


@pytest.mark.parametrize(("name", "k"), [("wut-isolation", 3), ("wut-stripes", 2), ("fcps-atom", 2)])
def test_real_shapes(name, k, load):
    X, truth = load(f"shapes/{name}")
    model = fit(X)
    assert model.n_clusters_ == k and dpgen.score(truth, model.labels_).ari > 0.98


@pytest.mark.parametrize(
    ("name", "least"),
    [
        ("shapes/sipu-s4", 0.57),
        ("embeddings/agnews", 0.35),
        ("embeddings/banking77", 0.45),
        ("embeddings/stackoverflow", 0.5),
        ("embeddings/tweets", 0.65),
        ("signals/coil20", 0.7),
        ("cells/rnamix_celseq2", 0.7),
    ],
)
def test_real_classes(name, least, load):
    X, truth = load(name)
    assert dpgen.score(truth, fit(X).labels_).ari > least
