"""Whether the ready-made algorithms are fair: on many rows, on the standard grid, and on real data.

Times are CPU seconds on one thread. The real data need DPGEN_REAL_DATA.
"""

import itertools
import os
import time
import warnings
from pathlib import Path

import numpy as np

import dpgen
from benchmarks.timing import header, row
from dpgen.evaluation.algorithms import Given
from dpgen.machine import limited_threads
from dpgen.plugins import create, registered

SEEDS = range(1000, 1010)
NAMES = sorted(set(registered("algorithm")) - {"command", "dpmm"})
KINDS = ("shapes", "tables", "signals", "cells", "embeddings")


def measured(name, X, truth):
    """ARI, seconds, and whether it converged."""
    algorithm = create("algorithm", name)
    algorithm.warm_up()
    given = Given(0, k=len(set(truth) - {-1}) if algorithm.given_k else None)
    start = time.process_time()
    fit = algorithm.cluster(X, given)
    seconds = time.process_time() - start
    return dpgen.score(truth, fit.labels).ari, seconds, fit.converged is not False


def mean_over(name, datasets):
    return np.mean([measured(name, data.X, data.labels) for data in datasets], axis=0)


def best_possible(datasets):
    return np.mean([dpgen.score(data.labels, data.mixture.classify(data.X)).ari for data in datasets])


def bgm_on_many_rows(sizes=((5000, 10), (10**5, 5), (10**6, 2))):
    header("data", "n", "seeds", "Bayes-optimal", "`bgm`", "seconds", "share converged")
    for keys, (n, seeds) in itertools.product([{}, {"base": "anisotropic", "dim": 8}], sizes):
        datasets = [dpgen.generate(n=n, seed=seed, **keys) for seed in SEEDS[:seeds]]
        row(keys.get("base", "default"), f"{n:,}", seeds, best_possible(datasets), *mean_over("bgm", datasets))


def bgm_on_the_grid():
    header("base", "dim", "Bayes-optimal", "`bgm`", "seconds")
    cells = []
    for base, dim in itertools.product([dpgen.Normal(sigma0="auto"), dpgen.Anisotropic()], (2, 10, 50)):
        keys = itertools.product((0.5, 2, 10), SEEDS)
        datasets = [dpgen.generate(n=500, dim=dim, base=base, alpha=alpha, seed=seed) for alpha, seed in keys]
        cells.append((best_possible(datasets), *mean_over("bgm", datasets)[:2]))
        row(base.name, dim, *cells[-1])
    row("mean", "", *np.mean(cells, axis=0))


def ten_times_the_rows(seeds=SEEDS[:3]):
    """On six clusters of equal size, where more rows make the task no harder."""
    header("algorithm", "ARI, n=500", "ARI, n=5,000", "seconds, n=500", "seconds, n=5,000")
    keys = {"prior": dpgen.Fixed(k=6), "base": "anisotropic", "dim": 4}
    sizes = [[dpgen.generate(n=n, seed=seed, **keys) for seed in seeds] for n in (500, 5000)]
    for name in NAMES:
        few, many = (mean_over(name, datasets) for datasets in sizes)
        row(name, few[0], many[0], few[1], many[1])


def real(folder):
    header("mean ARI (seconds)", *KINDS)
    files = [[np.load(path) for path in sorted(Path(folder, kind).glob("*.npz"))] for kind in KINDS]
    for name in NAMES:
        means = [np.mean([measured(name, f["X"].astype(float), f["labels"]) for f in kind], axis=0) for kind in files]
        row(name, *(f"{ari:.2f} ({seconds:.2g})" for ari, seconds, _ in means))


def main():
    with limited_threads(1), warnings.catch_warnings(action="ignore"):
        for table in (bgm_on_many_rows, bgm_on_the_grid, ten_times_the_rows):
            table()
            print()
        if folder := os.environ.get("DPGEN_REAL_DATA"):
            real(folder)
