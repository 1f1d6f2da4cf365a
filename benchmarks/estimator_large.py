"""The estimator on 100,000 rows, beside BayesianGaussianMixture with 30 components, which takes minutes."""

from statistics import geometric_mean

from sklearn.mixture import BayesianGaussianMixture

import dpgen
from benchmarks.estimator_grid import SEEDS, dpmm, scored
from benchmarks.timing import header, row


def main():
    dpmm(dpgen.generate(n=60).X)
    header("dim", "Bayes-optimal", "`dpmm`", "BGM", "`dpmm` seconds", "BGM seconds", "times faster")
    ratios = []
    for dim in (2, 16, 64):
        data = dpgen.generate(n=10**5, dim=dim, seed=SEEDS[0])
        ari, seconds = min(scored(dpmm, data.X, data.labels) for _ in range(3))
        peer = scored(BayesianGaussianMixture(n_components=30, random_state=0).fit_predict, data.X, data.labels)
        ratios.append(peer[1] / seconds)
        best = dpgen.score(data.labels, data.mixture.classify(data.X)).ari
        row(dim, best, ari, peer[0], seconds, peer[1], round(ratios[-1]))
    row("geometric mean", *[""] * 5, round(geometric_mean(ratios)))
