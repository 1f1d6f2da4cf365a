"""The estimator on a million rows, beside KMeans given the true K; and whether it finds rare clusters there."""

import tracemalloc

import numpy as np
from sklearn.cluster import KMeans

import dpgen
from benchmarks.estimator_grid import SEEDS, dpmm, scored
from benchmarks.timing import header, row

N, DIM, RARE, RARE_ROWS = 10**6, 16, 10, 30


def extra_memory(X):
    tracemalloc.start()
    dpmm(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / X.nbytes


def speed():
    header("seed", "K", "`dpmm` ARI", "KMeans ARI", "`dpmm` seconds", "times faster", "extra memory over X")
    for seed in SEEDS[:3]:
        data = dpgen.generate(n=N, dim=DIM, seed=seed)
        ari, seconds = min(scored(dpmm, data.X, data.labels) for _ in range(3))
        peer = min(scored(KMeans(data.k_true, random_state=0).fit_predict, data.X, data.labels) for _ in range(2))
        row(seed, data.k_true, ari, peer[0], seconds, peer[1] / seconds, extra_memory(data.X))


def rare_clusters():
    header("seed", "true K", "K found", f"clusters of {RARE_ROWS} rows found whole", "ARI")
    for seed in SEEDS[:3]:
        rng = np.random.default_rng(seed)
        truth = RARE + rng.integers(5, size=N)
        truth[rng.choice(N, RARE * RARE_ROWS, replace=False)] = np.arange(RARE).repeat(RARE_ROWS)
        labels = dpmm(rng.standard_normal((N, DIM)) + 4 * rng.standard_normal((RARE + 5, DIM))[truth])
        whole = sum(np.array_equal(truth == k, labels == labels[np.argmax(truth == k)]) for k in range(RARE))
        row(seed, RARE + 5, labels.max() + 1, f"{whole} of {RARE}", dpgen.score(truth, labels).ari)


def main():
    dpmm(dpgen.generate(n=60).X)
    speed()
    print()
    rare_clusters()
