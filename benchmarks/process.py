"""Draws from the process beside NumPy's own weighted choice, and a plot beside reading its data."""

import tempfile

import numpy as np

import dpgen
from benchmarks.timing import best, command, header, peak_megabytes, python, row
from dpgen.evaluation.runner import score_labels


def draws():
    header("draws", "alpha", "rng.choice, given the weights (s)", "G.sample (s)", "ratio", "urn (s)", "ratio")
    for n, alpha in [(10**6, 2), (10**6, 1000), (10**7, 2)]:
        process, rng = dpgen.DirichletProcess(alpha), np.random.default_rng(0)
        G = process.draw(0)
        G.sample(n)
        peer = best(lambda G=G, n=n, rng=rng: rng.choice(G.atoms, n, p=G.weights / G.weights.sum()))
        sticks = best(lambda process=process, n=n: process.draw(0).sample(n))
        urn = best(lambda process=process, n=n: process.urn(n, 0))
        row(f"{n:,}", alpha, peer, sticks, sticks / peer, urn, urn / peer)


def plots():
    header("plot of 10,000,000 rows", "pandas.read_parquet (s)", "plot command (s)", "ratio", "peak memory (MB)")
    with tempfile.TemporaryDirectory() as out:
        data = dpgen.load(dpgen.write(out, n=10**7), lazy=True)
        score_labels(data, data.labels // 2, "merged")
        peer = best(lambda: python("-c", f"import pandas; pandas.read_parquet('{data.folder}/points.parquet')"))
        for name, run in [("truth", "none"), ("truth and prediction", "merged")]:
            words = ["plot", f"data={data.folder}", f"file={out}/plot.png", f"run={run}"]
            seconds = best(lambda words=words: command(*words))
            row(name, peer, seconds, seconds / peer, peak_megabytes(f"from dpgen.cli.main import main; main({words})"))


def main():
    draws()
    print()
    plots()
