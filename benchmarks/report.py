"""The report over 10,000 stored runs, from the command line, beside only reading them."""

import itertools
import tempfile
from pathlib import Path

import numpy as np

import dpgen
from benchmarks.timing import best, command, header, python, row
from dpgen.evaluation.algorithms import Fit

ALGORITHMS = 10
SCENARIOS = list(itertools.product([1, 2, 4, 8, 16], [2, 5, 10, 20]))


class StandIn:
    """The truth with some rows shuffled. Real fits would take far longer to store, and cost the report no more."""

    given_k = False

    def __init__(self, truth, wrong):
        self.name, self.truth, self.wrong = f"wrong_{wrong:.2f}", truth, wrong

    def settings(self):
        return {"wrong": self.wrong}

    def check_size(self, n, dim):
        pass

    def warm_up(self):
        pass

    def cluster(self, X, given):
        rng = np.random.default_rng([given.seed, int(1000 * self.wrong)])
        return Fit(np.where(rng.random(len(X)) < self.wrong * rng.random(), rng.permutation(self.truth), self.truth))


def store_runs(root, seeds):
    for (alpha, dim), seed in itertools.product(SCENARIOS, range(seeds)):
        data = dpgen.load(dpgen.write(root, alpha=alpha, dim=dim, seed=seed))
        for i in range(ALGORITHMS):
            dpgen.evaluate(data, StandIn(data.labels, 0.1 + 0.05 * i))


def main():
    with tempfile.TemporaryDirectory() as folder:
        store_runs(Path(folder), 50)
        reading = best(lambda: python("-c", f"import dpgen; assert len(dpgen.load_results({folder!r})) == 10_000"))
        header("report of 10,000 runs", "seconds", "times load_results")
        for file in (None, "report.html", "report.pdf", "report.tex"):
            seconds = best(lambda file=file: command("report", f"out={folder}", *([f"file={file}"] if file else [])))
            row(file or "leaderboard", seconds, seconds / reading)
