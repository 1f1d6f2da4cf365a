"""The estimator on wide data, beside HDBSCAN with and without UMAP; and how its time grows with outliers and with K.

UMAP, from the extra ``baselines``, takes minutes.
"""

import importlib.util

from sklearn.cluster import HDBSCAN

import dpgen
from benchmarks.estimator_grid import SEEDS, dpmm, scored
from benchmarks.timing import header, row
from dpgen.evaluation.algorithms.dpmm import DPMM


def hdbscan(X):
    return HDBSCAN(min_cluster_size=max(5, len(X) // 1000), copy=True).fit_predict(X)


def umap_hdbscan(X):
    from umap import UMAP

    return hdbscan(UMAP(n_components=5, min_dist=0, metric="cosine").fit_transform(X))


def wide():
    header("`like=embeddings dim=384`", "peer", "`dpmm` ARI", "peer's ARI", "`dpmm` seconds", "times faster")
    for n, peer in ((1500, hdbscan), (10**5, umap_hdbscan)):
        if peer is hdbscan or importlib.util.find_spec("umap"):
            data = dpgen.generate(like="embeddings", n=n, dim=384, seed=SEEDS[0])
            peer(data.X[:5000])  # compiles
            ours, theirs = (scored(cluster, data.X, data.labels) for cluster in (dpmm, peer))
            row(f"n={n:,}", peer.__name__, ours[0], theirs[0], ours[1], theirs[1] / ours[1])


def growth():
    header("rows", "K", "outliers", "ARI", "seconds")
    cases = [{"n": n, "dim": 10, "prior": dpgen.Fixed(k=5), "outliers": 0.1} for n in (20_000, 200_000, 2_000_000)]
    apart = dpgen.Normal(sigma0=30, sigma=1)
    cases += [{"n": 10**5, "dim": 5, "prior": dpgen.Fixed(k=k), "base": apart} for k in (100, 1000, 10_000)]
    for case in cases:
        data = dpgen.generate(**case, seed=SEEDS[0])
        row(f"{data.n:,}", data.k_true, case.get("outliers", 0), *scored(dpmm, data.X, data.labels))


def main():
    DPMM().warm_up()
    wide()
    print()
    growth()
