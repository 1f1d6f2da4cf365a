"""The command line and sweeps, beside what a user would otherwise write."""

import tempfile
from functools import partial
from pathlib import Path

import dpgen
from benchmarks.timing import best, command, header, peak_megabytes, python, row

SCRIPT = """
import pandas as pd
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score
from sklearn.mixture import BayesianGaussianMixture
for seed in range({runs}):
    X, y = make_blobs(500, centers=12, random_state=seed)
    pd.DataFrame(X, columns=["x0", "x1"]).assign(label=y).to_parquet(f"{{seed}}.parquet")
    print(adjusted_rand_score(y, {fit}))
"""
FIT = "BayesianGaussianMixture(n_components=30, max_iter=500, random_state=seed).fit_predict(X)"
NO_FIT = ["algorithm._target_=numpy.argmax", "algorithm.axis=1"]


def _script(runs, fit):
    return best(partial(python, "-c", SCRIPT.format(runs=runs, fit=fit)), 2)


def main():
    header("command", "seconds", "peer", "times faster")
    by_hand = "a script: `make_blobs`, `to_parquet`, the fit, ARI"
    for words, runs in (
        ("alpha=2 n=500", 1),
        ("-m seed=range(40)", 40),
        ("-m seed=range(40) hydra/launcher=joblib", 40),
    ):
        seconds = best(partial(command, *words.split()), 2)
        row(f"`{words}`", seconds, by_hand, _script(runs, FIT) / seconds)
    peer = _script(1000, "X.argmax(axis=1)")
    for words in ("repeats=1000", "-m seed=range(1000)"):
        with tempfile.TemporaryDirectory() as out:
            first, again = (best(partial(command, *words.split(), *NO_FIT, f"out={out}"), 1) for _ in range(2))
        row(f"`{words}`, with no fit to speak of", first, "the same script", peer / first)
        row("the same again, resumed", again, "the same script", peer / again)
    for n, dim in ((3 * 10**7, 3), (10**6, 50)):
        seconds = best(partial(command, "generate", f"n={n}", f"dim={dim}"), 2)
        row(
            f"`generate n={n:.0e} dim={dim}`",
            seconds,
            "`dpgen.write`",
            best(partial(dpgen.write, ".", n=n, dim=dim), 2) / seconds,
        )

    print()
    for shard in (0, 1999):
        rate = 5e7 / best(partial(dpgen.write, ".", n=10**11, shards=2000, shard=shard, workers=1), 2)
        print(f"Shard {shard} of 2,000 at n=1e11, dim=2: {rate / 1e6:.0f} million rows a second on one core")

    with tempfile.TemporaryDirectory() as folder:
        data = dpgen.write(folder, n=10**8)
        opened = f"import dpgen\ndata = dpgen.load({str(data)!r}, lazy=True)\n"
        cli = "from dpgen.cli.main import main\nassert not main({!r}.split())".format
        jobs = {
            "`batches()`": opened + "for _ in data.batches(): pass",
            "the reference": opened + "from dpgen.evaluation.oracle import reference\nreference(data)",
            "`verify`": cli(f"verify data={data}"),
            "`score`": cli(f"score data={data} labels={data}/points.parquet column=label"),
            "`export` as NPZ": cli(f"export data={data} format=npz file={Path(folder, 'x.npz')}"),
        }
        print()
        header("on 1e8 rows", "seconds", "peak MB")
        for name, code in jobs.items():
            peaks = []
            row(name, best(lambda code=code, peaks=peaks: peaks.append(peak_megabytes(code)), 1), round(peaks[0]))
