"""A sweep against a plain Python loop of the same fits, and what a stored run costs beside its fit."""

import tempfile
import time
from functools import partial

import dpgen
from benchmarks.timing import best, command, header, python, row

LOOP = "import dpgen\nfor seed in range({}):\n    dpgen.evaluate(dpgen.generate(seed=seed, n={}), {!r})"


def nothing(X):
    return [0] * len(X)


def main():
    header("sweep", "loop, seconds", "`repeats=`, seconds", "ratio")
    for algorithm, n, seeds in (("bgm", 500, 60), ("bgm", 500, 300), ("bgm_default", 2000, 60), ("kmeans", 500, 300)):
        loop = best(partial(python, "-c", LOOP.format(seeds, n, algorithm)), 1)
        sweep = best(partial(command, f"algorithm={algorithm}", f"n={n}", f"repeats={seeds}"), 1)
        row(f"{algorithm}, n={n}, {seeds} seeds", loop, sweep, loop / sweep)
    print()
    header("one at a time", "ms a run, beside the fit", "ms to reuse it")
    for name, algorithm in (("a function", nothing), ("kmeans", "kmeans")):
        with tempfile.TemporaryDirectory() as out:
            sweep, costs = partial(dpgen.benchmark, algorithms=algorithm, out=out, workers=1), []
            sweep({"seed": 1000})
            for _ in range(2):
                start = time.perf_counter()
                runs = sweep({"seed": range(200)})
                costs.append((time.perf_counter() - start - runs.seconds[~runs.reused].sum()) * 1000 / len(runs))
        row(name, *costs)
