"""The estimator on labelled data that dpgen did not make: without K, and given the true K.

DPGEN_REAL_DATA is a folder with one subfolder a kind, of .npz files that hold ``X`` and ``labels``.
"""

import os
from pathlib import Path

import numpy as np

import dpgen
from benchmarks.timing import header, row
from dpgen.machine import limited_threads

KINDS = ["shapes", "tables", "signals", "cells", "embeddings"]


def real_data(kind):
    files = map(np.load, sorted(Path(os.environ["DPGEN_REAL_DATA"], kind).glob("*.npz")))
    return [(file["X"], file["labels"]) for file in files]


def mean_ari(tables, given_k=False):
    scores = []
    for X, truth in tables:
        k = len(set(truth) - {-1}) if given_k else None
        labels = dpgen.DirichletProcessMixture(n_clusters=k, random_state=0).fit_predict(X)
        scores.append(dpgen.score(truth, labels).ari)
    return float(np.mean(scores))


def main():
    if "DPGEN_REAL_DATA" not in os.environ:
        print("DPGEN_REAL_DATA is not set")
        return
    header("mean ARI", *KINDS, "mean")
    with limited_threads(1):
        for name, given_k in (("`dpmm`", False), ("`dpmm`, given K", True)):
            scores = [mean_ari(real_data(kind), given_k) for kind in KINDS]
            row(name, *scores, float(np.mean(scores)))
