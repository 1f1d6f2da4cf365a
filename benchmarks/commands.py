"""The command line and sweeps, beside the work that they wrap; shards; and memory on data too large to hold."""

import tempfile
from functools import partial
from pathlib import Path

import dpgen
from benchmarks.timing import best, command, header, peak_megabytes, python, row

LOOP = "import dpgen\nfor seed in range({runs}): print(dpgen.evaluate(dpgen.generate(seed=seed)).ari)"
NO_FIT = ["algorithm._target_=numpy.argmax", "algorithm.axis=1"]


def main():
    header("command", "seconds", "floor", "time over the floor's")
    floors = {runs: best(partial(python, "-c", LOOP.format(runs=runs)), 2) for runs in (1, 40)}
    sweep = "-m seed=range(40)"
    for words, runs in (("alpha=2 n=500", 1), (sweep, 40), (f"{sweep} hydra/launcher=joblib", 40)):
        seconds = best(partial(command, *words.split()), 2)
        row(f"`{words}`", seconds, "the same fits in a Python loop, storing nothing", seconds / floors[runs])
    sweep = "-m seed=range(1000)"
    for words in ("repeats=1000", sweep, f"{sweep} hydra/launcher=joblib"):
        with tempfile.TemporaryDirectory() as out:
            first, again = (best(partial(command, *words.split(), *NO_FIT, f"out={out}"), 1) for _ in range(2))
        row(f"`{words}`, with no fit to speak of; then resumed", f"{first:.1f}; {again:.1f}", "", "")
    for n, dim in ((3 * 10**7, 3), (10**6, 50)):
        seconds = best(partial(command, "generate", f"n={n}", f"dim={dim}"), 2)
        floor = best(partial(dpgen.write, ".", n=n, dim=dim), 2)
        row(f"`generate n={n:.0e} dim={dim}`", seconds, "`dpgen.write` in a running Python", seconds / floor)

    print()
    for shard in (0, 1999):
        rate = 5e7 / best(partial(dpgen.write, ".", n=10**11, shards=2000, shard=shard, workers=1), 4)
        print(f"Shard {shard} of 2,000 at n=1e11, dim=2: {rate / 1e6:.0f} million rows a second on one core")

    with tempfile.TemporaryDirectory() as folder:
        data = dpgen.write(folder, n=10**8)
        opened = f"import dpgen\ndata = dpgen.load({str(data)!r}, lazy=True)\n"
        cli = "from dpgen.cli.main import main\nassert not main({!r}.split())".format
        jobs = {
            "`batches()`": opened + "for _ in data.batches(): pass",
            "the reference": opened + "from dpgen.evaluation.scoring import reference\nreference(data)",
            "`verify`": cli(f"verify data={data}"),
            "`score`": cli(f"score data={data} labels={data}/points.parquet column=label"),
            "`export` as NPZ": cli(f"export data={data} format=npz file={Path(folder, 'x.npz')}"),
        }
        print()
        header("on 1e8 rows", "seconds", "peak MB")
        for name, code in jobs.items():
            peaks = []
            row(name, best(lambda code=code, peaks=peaks: peaks.append(peak_megabytes(code)), 1), round(peaks[0]))
