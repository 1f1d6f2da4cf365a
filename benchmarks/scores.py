"""All of dpgen's scores together, beside scikit-learn's ARI, AMI and NMI."""

from functools import partial

import numpy as np
from sklearn import metrics

import dpgen
from benchmarks.timing import best, header, row

PEERS = (metrics.adjusted_rand_score, metrics.adjusted_mutual_info_score, metrics.normalized_mutual_info_score)


def three_scores(truth, predicted):
    return [score(truth, predicted) for score in PEERS]


def main():
    header("n", "K", "sizes", "rows wrong", "seconds", "times faster")
    cases = [
        (6, 100, "equal", 0.2),
        (6, 100, "long-tailed", 0.2),
        (6, 10**4, "long-tailed", 0.2),
        (6, 10**4, "equal", 1),
    ]
    for power, k, sizes, wrong in [*cases, (7, 100, "long-tailed", 0.2)]:
        n, rng = 10**power, np.random.default_rng(0)
        truth = rng.integers(k, size=n) if sizes == "equal" else dpgen.generate(n=n, dim=1, clusters=k).labels
        predicted = np.where(rng.random(n) < wrong, rng.permutation(truth), truth)
        seconds = best(partial(dpgen.score, truth, predicted))
        ratio = best(partial(three_scores, truth, predicted), 1) / seconds if k * n <= 10**8 else "not run"
        row(f"1e{power}", k, sizes, f"{wrong:.0%}", seconds, ratio)
