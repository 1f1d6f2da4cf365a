"""The commands that have no peer, beside the floor of starting Python with the libraries that they draw on."""

import tempfile
from functools import partial

import dpgen
from benchmarks.timing import best, command, header, python, row


def main():
    floor = best(partial(python, "-c", "import matplotlib.figure, pyarrow.parquet, sklearn.cluster"))
    header("command", "seconds", "time over the imports'")
    with tempfile.TemporaryDirectory() as out:
        small, large = (f"data={dpgen.write(out, n=n, dim=6, seed=11)}" for n in (800, 2 * 10**6))
        jobs = {
            "`twin`, 800 rows": ["twin", small],
            "`twin`, 2e6 rows": ["twin", large],
            "`posterior`, 800 rows": ["posterior", small, "file=p.parquet"],
            "`posterior`, 2e6 rows": ["posterior", large, "file=p.parquet"],
            "`n=2e6 dim=6 algorithm=dpmm`": ["n=2e6", "dim=6", "algorithm=dpmm"],
            "`suite subset=quick`": ["suite", "subset=quick"],
            "`gallery alpha=0.5,2,10`": ["gallery", "alpha=0.5,2,10", "file=g.png"],
            "`animate`": ["animate", "file=a.gif"],
        }
        for name, words in jobs.items():
            seconds = best(partial(command, *words), 2)
            row(name, seconds, seconds / floor)
