"""What tuning gains on data that it did not see, by the number of datasets that it tunes on.

Each number is a mean ARI. The real data need DPGEN_REAL_DATA, and are each tuned on all the others.
"""

import os
import tempfile
from pathlib import Path

import numpy as np

import dpgen
from benchmarks.timing import header, row
from dpgen.evaluation.pipeline import as_pipeline
from dpgen.studies.search_space import draw, space_of

ALGORITHMS = ("dbscan", "hdbscan", "leiden")
TRIALS, COUNTS = 12, (1, 3, 5, 10, 20)


def trial_scores(name, datasets):
    """(trials, datasets)"""
    pipeline = as_pipeline(name)
    trials = [pipeline.algorithm.with_settings(it) for it in [{}, *draw(space_of(pipeline, 200, 2), TRIALS - 1)]]
    given = dpgen.Given(0)
    return np.array(
        [[dpgen.score(it.labels, trial.cluster(it.X, given).labels).ari for it in datasets] for trial in trials]
    )


def gain(scores, count, rng):
    """Over many random splits into datasets to tune on and datasets to report."""
    splits = (np.split(rng.permutation(scores.shape[1]), [count]) for _ in range(500))
    return np.mean([(scores[scores[:, seen].mean(1).argmax(), rest] - scores[0, rest]).mean() for seen, rest in splits])


def generated():
    header("data", "algorithm", "default", *(f"gain from {count}" for count in COUNTS))
    rng, gains = np.random.default_rng(0), []
    for keys in ({"alpha": 2}, {"like": "shapes"}, {"like": "tables"}):
        datasets = [data for seed in range(40) if (data := dpgen.generate(n=200, seed=seed, **keys)).k_true > 1]
        for name in ALGORITHMS:
            scores = trial_scores(name, datasets)
            gains.append([scores[0].mean(), *(gain(scores, count, rng) for count in COUNTS)])
            row(keys, name, *gains[-1])
    row("all", "all", *np.mean(gains, axis=0))


def real(folder):
    header("real data", "algorithm", "default", "tuned")
    files = [np.load(file) for file in sorted(Path(folder, "tables").glob("*.npz"))]
    with tempfile.TemporaryDirectory() as out:
        datasets = [dpgen.Dataset(file["X"], file["labels"]) for file in files]
        runs = dpgen.benchmark(datasets, list(ALGORITHMS), tune=TRIALS, out=out, workers=1)
    for name, its in runs.groupby("algorithm"):
        row("tables", name, *its.groupby(its.tuned.notna()).ari.mean())


def main():
    generated()
    if folder := os.environ.get("DPGEN_REAL_DATA"):
        print()
        real(folder)
