"""Every prior, shape and contamination beside plain Gaussians; calibration; and very many clusters."""

from functools import partial

import numpy as np

import dpgen
from benchmarks.timing import best, header, row
from dpgen.evaluation.scoring import reference

N = 10**7
PRIORS = [dpgen.PitmanYor(), dpgen.MixtureOfFiniteMixtures(), dpgen.Fixed(), dpgen.HDP()]
SHAPES = [dpgen.StudentT(), dpgen.Skewed(), dpgen.Uniform(), dpgen.Shell(), dpgen.Curved(), dpgen.Mixed()]
SETTINGS = [(dpgen.Normal(), 2), (dpgen.Normal(), 10), (dpgen.Anisotropic(), 2), (dpgen.Anisotropic(), 10)]


def seconds(**options):
    return best(partial(dpgen.generate, **{"n": N} | options), 2)


def main():
    cases = {f"prior={prior.name}": {"prior": prior} for prior in PRIORS}
    cases |= {f"shape={shape.name}": {"shape": shape} for shape in SHAPES}
    cases |= {f"{key}={value}": {key: value} for key, value in [("outliers", 0.05), ("rotate", True), ("drift", 1e-6)]}
    header("time over `gaussian`'s, n=1e7", *(f"{base.name}, dim={dim}" for base, dim in SETTINGS))
    plain = [seconds(base=base, dim=dim) for base, dim in SETTINGS]
    for name, options in cases.items():
        times = [seconds(base=base, dim=dim, **options) for base, dim in SETTINGS]
        row(f"`{name}`", *(f"{ratio:.1f}" for ratio in np.divide(times, plain)))
    for dim in (2, 10):
        own = best(partial(np.random.default_rng(0).multinomial, 30, np.full(dim, 1 / dim), N), 1)
        print(f"\n`shape=counts` at dim={dim}: {seconds(shape=dpgen.Counts(), dim=dim) / own:.2f} times NumPy's time")
    for key, target in (("bayes_error", 0.05), ("overlap", 0.01)):
        options = {"n": 500, "dim": 10, "prior": dpgen.Fixed(k=30), "base": dpgen.Anisotropic(), key: target}
        times = [seconds(shape=shape, **options) for shape in [dpgen.Gaussian(), *SHAPES]]
        print(f"Calibrating `{key}={target}` at K=30, dim=10: {min(times):.2f} to {max(times):.2f} s over the shapes")
    for k in (10**4, 10**5):
        options = {"prior": dpgen.PitmanYor(discount=0.7), "clusters": k, "n": 10 * k}
        data = dpgen.generate(**options)
        scoring = best(partial(dpgen.score, data.labels, np.roll(data.labels, 1)), 1)
        times = f"generate {seconds(**options):.2f} s, reference {best(partial(reference, data), 1):.1f} s"
        print(f"Pitman-Yor with {data.k_true:,} clusters in {data.n:,} rows: {times}, scores {scoring:.2f} s")
