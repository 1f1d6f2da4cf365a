"""Generating and writing, beside scikit-learn and beside the floor: drawing the normal deviates alone."""

import os
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from statistics import geometric_mean

import numpy as np
import pandas as pd
from sklearn.datasets import make_blobs
from sklearn.mixture import GaussianMixture

import dpgen
from benchmarks.timing import best, command, header, peak_megabytes, python, row

SIZES = [(10**7, 2), (2 * 10**6, 16), (250_000, 128)]
CENTRES = 30


def floor(n, dim):
    parts = np.array_split(np.empty(n * dim), os.cpu_count())
    with ThreadPoolExecutor(len(parts)) as pool:
        list(pool.map(lambda part: np.random.Generator(np.random.SFC64()).standard_normal(out=part), parts))


def blobs(n, dim):
    return make_blobs(n, dim, centers=CENTRES, random_state=0)


def blobs_to_parquet(n, dim):
    X, labels = blobs(n, dim)
    pd.DataFrame(X, columns=[f"x{j}" for j in range(dim)]).assign(label=labels).to_parquet("points.parquet")


def mixture_sample(n, dim):
    rng, model = np.random.default_rng(0), GaussianMixture(CENTRES, random_state=0)
    factors = rng.standard_normal((CENTRES, dim, dim))
    model.weights_, model.means_ = np.full(CENTRES, 1 / CENTRES), rng.standard_normal((CENTRES, dim))
    model.covariances_ = factors @ factors.mT + np.eye(dim)
    X, labels = model.sample(n)
    order = rng.permutation(n)
    return X[order], labels[order]


def main():
    jobs = [
        ("`generate`", "`make_blobs`", dpgen.generate, blobs, 1),
        ("`write`", "`make_blobs` + `to_parquet`", partial(dpgen.write, "."), blobs_to_parquet, 1),
        (
            "`generate`, full covariances",
            "`GaussianMixture.sample` + shuffle",
            partial(dpgen.generate, base=dpgen.Anisotropic()),
            mixture_sample,
            2,
        ),
    ]
    header("job", "peer", "seconds", "times faster", "time over the floor's")
    for name, peer_name, ours, peer, divisor in jobs:
        sizes = [(n // divisor, dim) for n, dim in SIZES]
        times = [best(partial(ours, n=n, dim=dim, clusters=CENTRES), 5) for n, dim in sizes]
        peers, floors = ([best(partial(job, *size)) for size in sizes] for job in (peer, floor))
        ratios = geometric_mean(np.divide(peers, times)), geometric_mean(np.divide(times, floors))
        row(name, peer_name, ", ".join(f"{t:.2f}" for t in times), *ratios)
    peer = best(lambda: python("-c", "import sklearn.mixture"), 5)
    for words in ("generate n=500", "--help"):
        seconds = best(partial(command, *words.split()), 5)
        row(f"`python -m dpgen {words}`", "`import sklearn.mixture`", seconds, peer / seconds, "")
    print(f"\n`dpgen.generate(n=500)`: {1000 * best(lambda: dpgen.generate(n=500), 200):.2f} ms")
    for n in (5 * 10**7, 5 * 10**8):
        code = f"import dpgen, tempfile\nwith tempfile.TemporaryDirectory() as out: dpgen.write(out, n={n}, dim=4)"
        print(f"Peak memory of `write` at n={n:.0e}, dim=4: {peak_megabytes(code):.0f} MB")
