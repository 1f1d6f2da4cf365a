"""The estimator on 100,000 rows in clusters that overlap, beside ``bgm``: a well-started BayesianGaussianMixture."""

from statistics import geometric_mean

import dpgen
from benchmarks.estimator_grid import SEEDS, bgm, dpmm, scored
from benchmarks.timing import header, row


def main():
    for cluster in (dpmm, bgm):
        cluster(dpgen.generate(n=60).X)
    header("dim", "Bayes-optimal", "`dpmm`", "`bgm`", "`dpmm` seconds", "`bgm` seconds", "times faster")
    ratios = []
    for dim in (3, 20):
        data = dpgen.generate(n=10**5, dim=dim, base=dpgen.Anisotropic(), seed=SEEDS[0])
        ari, seconds = min(scored(dpmm, data.X, data.labels) for _ in range(3))
        peer = min(scored(bgm, data.X, data.labels) for _ in range(2))
        ratios.append(peer[1] / seconds)
        best = dpgen.score(data.labels, data.mixture.classify(data.X)).ari
        row(dim, best, ari, peer[0], seconds, peer[1], round(ratios[-1]))
    row("geometric mean", *[""] * 5, round(geometric_mean(ratios)))
