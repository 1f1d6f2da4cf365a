"""What each of the estimator's settings is worth: the change in mean ARI when it alone is changed.

Each change is scored on the kinds of data that it can affect. The real kinds need DPGEN_REAL_DATA.
"""

import itertools
import math
import os
from functools import cache
from unittest.mock import patch

import dpgen
from benchmarks.estimator_grid import BASES
from benchmarks.estimator_real import KINDS, mean_ari, real_data
from benchmarks.timing import header, row
from dpgen.inference import settings
from dpgen.machine import limited_threads

NEVER = dict.fromkeys(settings.MAX_TOUCHING, 1.0)
CHANGES = [
    ("MAX_RANK", 10, ["embeddings"]),
    ("BLUR", 0, ["tables"]),
    ("MIN_GAIN", math.inf, ["grid", "many rows"]),
    ("OVERLAP_PENALTY", 1, ["grid"]),
    ("NARROWER", 1, ["grid"]),
    ("DRAWS", 1, ["grid"]),
    ("FIRST_ROWS", 100, ["many rows"]),
    ("LATER_ROWS", 500, ["many rows"]),
    ("ROWS_PER_COMPONENT", (0, 0), ["many rows"]),
    ("EM_FACTOR", 1, ["many rows"]),
    ("MAX_LOG_DISPERSION", math.inf, ["shapes", "cells"]),
    ("MAX_CLUMPING", math.inf, ["signals", "embeddings"]),
    ("MIN_EXCESS_NU", -math.inf, ["shapes"]),
    ("MAX_TOUCHING", NEVER, ["shapes"]),
    ("MIN_OVERLAP", 0.005, ["grid"]),
    ("MAX_KAPPA", math.inf, ["grid"]),
    ("MAX_DENSITY_COLUMNS", 0, ["shapes"]),
    ("MAX_DENSITY_COLUMNS", 64, ["tables", "cells"]),
    ("NEIGHBOURS", 20, ["shapes", "signals"]),
    ("ONE_WAY_WEIGHT", 1, ["shapes", "signals"]),
    ("MIN_CONDUCTANCE", 0.04, ["tables", "cells"]),
    ("SIZE_POWER", 0, ["tables", "signals"]),
    ("CLUSTER_PENALTY", 0, ["embeddings"]),
    ("MAX_CHANCE_DEPTH", 1, ["shapes"]),
    ("GAP", 0, ["shapes"]),
    ("VALLEY_WEIGHTS", (0.9, 0, 0.3, 0.1), ["shapes"]),
    ("VALLEY_WEIGHTS", (0.75, 0.3, 0, 0), ["shapes"]),
    ("SIZE_WEIGHT", 0, ["shapes, given K"]),
]


@cache
def tables(kind):
    if kind == "grid":
        cells = itertools.product(BASES, (2, 10), (2, 10), range(6))
        drawn = [dpgen.generate(base=base, dim=dim, alpha=alpha, seed=seed) for base, dim, alpha, seed in cells]
    elif kind == "many rows":
        cells = itertools.product(BASES, (3, 20), range(2))
        drawn = [dpgen.generate(n=50_000, base=base, dim=dim, alpha=6, seed=seed) for base, dim, seed in cells]
    else:
        return real_data(kind)
    return [(data.X, data.labels) for data in drawn]


def score(kind):
    return mean_ari(tables(kind.split(",")[0]), given_k="given K" in kind)


def main():
    header("setting", "from", "to", "data", "mean ARI", "change")
    usual = cache(score)
    with limited_threads(1):
        for name, value, kinds in CHANGES:
            for kind in kinds:
                if kind.split(",")[0] not in KINDS or "DPGEN_REAL_DATA" in os.environ:
                    with patch.object(settings, name, value):
                        changed = score(kind)
                    row(name, getattr(settings, name), value, kind, changed, f"{changed - usual(kind):+.3f}")
