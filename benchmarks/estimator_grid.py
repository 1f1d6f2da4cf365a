"""The estimator on the standard grid and on real data, beside ``bgm``.

S1 needs DPGEN_PUBLIC_DATA.
"""

import itertools
import os
import time
import warnings
from pathlib import Path
from statistics import geometric_mean

import numpy as np
from sklearn import datasets
from sklearn.exceptions import ConvergenceWarning

import dpgen
from benchmarks.timing import header, row
from dpgen.evaluation.algorithms import Given
from dpgen.machine import limited_threads

SEEDS = range(1000, 1010)
BASES = [dpgen.Normal(sigma0="auto"), dpgen.Anisotropic()]


def dpmm(X):
    return dpgen.DirichletProcessMixture(random_state=0).fit_predict(X)


def bgm(X):
    return dpgen.BGM().cluster(X, Given(0)).labels


def scored(cluster, X, truth):
    """ARI and seconds."""
    start = time.perf_counter()
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        labels = cluster(X)
    seconds = time.perf_counter() - start
    return dpgen.score(truth, labels).ari, seconds


def grid():
    header("base", "dim", "alpha", "Bayes-optimal", "`dpmm`", "`bgm`", "`dpmm` ms", "times faster")
    cells = []
    for base, dim, alpha in itertools.product(BASES, (2, 10, 50), (0.5, 2, 10)):
        draws = [dpgen.generate(n=500, dim=dim, alpha=alpha, base=base, seed=seed) for seed in SEEDS]
        best = np.mean([dpgen.score(data.labels, data.mixture.classify(data.X)).ari for data in draws])
        ours, peer = (
            np.mean([scored(cluster, data.X, data.labels) for data in draws], axis=0) for cluster in (dpmm, bgm)
        )
        cells.append((best, ours[0], peer[0], 1000 * ours[1], peer[1] / ours[1]))
        row(base.name, dim, alpha, *cells[-1])
    cells = np.array(cells)
    row("mean", "", "", *cells[:, :4].mean(axis=0), geometric_mean(cells[:, 4]))
    print(f"\nLeast lead of `dpmm` over `bgm` in a cell: {min(cells[:, 1] - cells[:, 2]):+.3f}\n")


def real():
    tables = {name: getattr(datasets, f"load_{name}")(return_X_y=True) for name in ("iris", "wine", "digits")}
    if folder := os.environ.get("DPGEN_PUBLIC_DATA"):
        sipu = Path(folder, "sipu")
        tables["S1"] = np.loadtxt(sipu / "s1.txt"), np.loadtxt(sipu / "s1-label.pa", skiprows=5, dtype=int)
    header("data", "`dpmm`", "`bgm`")
    scores = [[scored(cluster, *table)[0] for cluster in (dpmm, bgm)] for table in tables.values()]
    for name, cells in zip([*tables, "mean"], [*scores, np.mean(scores, axis=0)], strict=True):
        row(name, *cells)


def main():
    warm = dpgen.generate(n=60)
    with limited_threads(1):  # at these sizes, threads slow scikit-learn down
        for cluster in (dpmm, bgm):
            scored(cluster, warm.X, warm.labels)
        grid()
        real()
