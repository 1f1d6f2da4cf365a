"""The report over 10,000 stored runs, beside only reading them; and how often its intervals cover the true mean."""

import itertools
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np

import dpgen
from benchmarks.timing import best, command, header, python, row
from dpgen.evaluation.results import save_run
from dpgen.reporting.comparison.statistics import Estimate

ALGORITHMS = 10
SCENARIOS = list(itertools.product([1, 2, 4, 8, 16], [2, 5, 10, 20]))
DESIGNS = [[5], [10], [30], [10] * 6, [3, 3, 3, 100]]
"""The number of seeds in each scenario."""


def shuffled(X, truth, share, seed):
    rng = np.random.default_rng([seed, int(1000 * share)])
    return np.where(rng.random(len(X)) < share * rng.random(), rng.permutation(truth), truth)


def store_runs(root, seeds):
    """The truth with some rows shuffled. Real fits would take far longer to store, and cost the report no more."""
    for (alpha, dim), seed in itertools.product(SCENARIOS, range(seeds)):
        keys = {"alpha": alpha, "dim": dim, "seed": seed}
        data, stored = dpgen.generate(**keys), dpgen.load(dpgen.write(root, **keys))
        template = dpgen.evaluate(data, "kmeans").run
        for i in range(ALGORITHMS):
            labels = shuffled(data.X, data.labels, 0.1 + 0.05 * i, seed)
            algorithm = replace(template.algorithm, name=f"shuffled_{i}")
            run = replace(template, algorithm=algorithm, scores=dpgen.score(data.labels, labels))
            save_run(stored.folder / "runs" / algorithm.name, run, labels)


def speed():
    with tempfile.TemporaryDirectory() as folder:
        store_runs(Path(folder), 50)
        reading = best(lambda: python("-c", f"import dpgen; assert len(dpgen.load_results({folder!r})) == 10_000"))
        header("report of 10,000 runs", "seconds", "times load_results")
        for words in ([], ["file=report.html"], ["file=report.pdf"], ["file=report.tex"], ["table=scenarios"]):
            seconds = best(lambda words=words: command("report", f"out={folder}", *words))
            row(" ".join(words) or "leaderboard", seconds, seconds / reading)


def coverage():
    """Seeds are drawn from an algorithm's ARI on 300 datasets, whose mean is taken for the true one."""
    datasets = [data for seed in range(300) if (data := dpgen.generate(n=150, seed=seed)).k_true > 1]
    header("coverage of the 95% interval, by seeds", *map(str, DESIGNS))
    for algorithm in ("kmeans", "hdbscan"):
        scores, shares = np.array([dpgen.evaluate(data, algorithm).ari for data in datasets]), []
        for seeds in DESIGNS:
            strata, blocks = np.repeat(range(len(seeds)), seeds), np.concatenate(list(map(np.arange, seeds)))
            draws = np.random.default_rng(0).choice(scores, (len(blocks), 20_000))
            estimate = Estimate.of(draws, 1 / len(seeds) / np.array(seeds)[strata], blocks, strata)
            shares.append(float((abs(estimate.mean - scores.mean()) <= estimate.margin).mean()))
        row(algorithm, *shares)


def main():
    speed()
    coverage()
