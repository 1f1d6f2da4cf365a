"""Whether algorithms rank on each family as they do on real data of its kind, and how fast each family is written.

DPGEN_REAL_DATA is a folder with one subfolder a kind, of .npz files that hold ``X`` and ``labels``. DPGEN_REALISM_OUT
keeps the runs, so that a second call repeats none, and gets a picture of each family beside its real kin.
DPGEN_REALISM_SEEDS, such as 1000:1020, chooses the seeds; unset, they are fresh ones. The means on the real
data are kept in real_means.csv, for the tables of docs/suite.md.
"""

import os
import secrets
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from scipy.spatial.distance import cdist

import dpgen
from benchmarks.timing import best, header, row
from dpgen.evaluation.algorithms import Given
from dpgen.generation.spec import make_spec
from dpgen.plugins import create

KINDS = ["shapes", "tables", "signals", "cells", "embeddings"]
GIVEN_K = ["spectral", "genie", "kmeans", "agglomerative"]
OTHERS = ["leiden", "kmeans_silhouette", "bgm", "dpmm", "bgm_default", "gmm_bic", "hdbscan", "dbscan", "mean_shift"]
SEEDS = 20
TIMEOUT = 25
"""A fit that takes longer scores 0."""


def real_datasets(kind):
    files = sorted(Path(os.environ["DPGEN_REAL_DATA"], kind).glob("*.npz"))
    return [dpgen.Dataset(np.load(file)["X"], np.load(file)["labels"], name=file.stem) for file in files]


def mean_aris(datasets, out, repeats=1):
    runs = dpgen.benchmark(datasets, GIVEN_K + OTHERS, repeats=repeats, out=out, timeout=TIMEOUT)
    if (skipped := runs[runs.status == "skipped"]).size:
        raise SystemExit(f"{skipped.algorithm.iloc[0]} was skipped: {skipped.reason.iloc[0]}")
    return runs.ari.astype(float).fillna(0).groupby(runs.algorithm).mean()


def agreement(real, ours):
    return float(real.corr(ours, method="spearman"))


def writing_ratio(kind, seeds):
    """Of 1e6 rows, or of 1e8 values where that is fewer. The median over the seeds."""
    ratios = []
    for seed in seeds:
        dim = make_spec(like=kind, seed=seed).columns
        write = partial(dpgen.write, ".", n=min(10**6, 10**8 // dim), seed=seed)
        ratios.append(best(partial(write, like=kind), 2) / best(partial(write, dim=dim), 2))
    return float(np.median(ratios))


def as_clustered(data):
    X = data.X
    for step in data.default_preprocess:
        X, _ = create("step", step).fit_transform(X, Given(0))
    return X - X.mean(axis=0)


def draw_pair(real, ours, file):
    """Real data above and generated below: three scatters, then spectra, neighbour distances and marginals."""
    figure = Figure(figsize=(18, 6), layout="constrained")
    rows = figure.subplots(2, 6)
    for panels, datasets, name in zip(rows, (real, ours), ("real", "generated"), strict=True):
        for index, data in enumerate(datasets[:8]):
            X = as_clustered(data)
            scores, sizes, _ = np.linalg.svd(X, full_matrices=False)
            if index < 3:
                panels[index].scatter(*(scores * sizes).T[:2], c=data.labels % 20, s=3, cmap="tab20", vmin=0, vmax=19)
                panels[index].set(title=f"{name}, K = {data.k_true}", xticks=[], yticks=[])
            panels[3].loglog(np.arange(len(sizes)) + 1, sizes**2 / (sizes @ sizes))
            distances = np.sort(cdist(X[:300], X), axis=1)[:, 1:]
            panels[4].semilogx(np.arange(distances.shape[1]) + 1, np.median(distances, axis=0) / np.median(distances))
            panels[5].hist(
                (X / X.std(axis=0).clip(1e-12)).ravel(), np.linspace(-5, 5, 41), density=True, histtype="step"
            )
        panels[3].set(title="share of variance by component", ylim=(1e-4, 1))
        panels[4].set(title="distance to the j-th neighbour", ylim=(0, 1.5))
        panels[5].set(title="standardised columns", yscale="log", ylim=(1e-4, 2))
    figure.savefig(file, dpi=70)


def main():
    if "DPGEN_REAL_DATA" not in os.environ:
        print("Set DPGEN_REAL_DATA to a folder of labelled real datasets.")
        return
    first = 1000 + secrets.randbelow(10**6)
    seeds = range(*map(int, os.environ.get("DPGEN_REALISM_SEEDS", f"{first}:{first + SEEDS}").split(":")))
    print(f"Seeds {seeds[0]} to {seeds[-1]}.\n")
    real, ours = pd.DataFrame(), pd.DataFrame()
    header("kind", "agreement", "mean difference in ARI", "time to write, over Gaussian data's")
    with tempfile.TemporaryDirectory() as temporary:
        out = Path(os.environ.get("DPGEN_REALISM_OUT", temporary)).absolute()
        for kind in KINDS:
            datasets = real_datasets(kind)
            real[kind], ours[kind] = (
                mean_aris(datasets, out),
                mean_aris({"like": kind, "seed": seeds[0]}, out, len(seeds)),
            )
            draw_pair(datasets, [dpgen.generate(like=kind, seed=seed) for seed in seeds[:8]], out / f"{kind}.png")
            difference = float((real[kind] - ours[kind]).abs().mean())
            row(kind, agreement(real[kind], ours[kind]), difference, writing_ratio(kind, seeds[:5]))
    real.round(4).to_csv(Path(__file__).with_name("real_means.csv"))
    real["all"], ours["all"] = real.mean(axis=1), ours.mean(axis=1)
    row("all five", agreement(real["all"], ours["all"]), "", "")
    row("all five, without the algorithms given K", agreement(real["all"][OTHERS], ours["all"][OTHERS]), "", "")
    print()
    header("mean ARI, real / generated", *real.columns)
    for name in real["all"].sort_values(ascending=False).index:
        row(name, *(f"{real[kind][name]:.2f} / {ours[kind][name]:.2f}" for kind in real.columns))
