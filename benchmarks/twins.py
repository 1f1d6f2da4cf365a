"""Whether algorithms rank on a twin as they do on its real dataset.

DPGEN_REAL_DATA is a folder with one subfolder a kind, of .npz files that hold ``X`` and ``labels``. DPGEN_TWINS_OUT
keeps the runs, so that a second call repeats none, and gets a picture of each dataset beside its twin.
"""

import os
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

import dpgen
from benchmarks.timing import header, row
from dpgen.plugins import registered
from dpgen.reporting.pictures.twin import plot_twin

KINDS = ["shapes", "tables", "signals", "cells", "embeddings"]
PANEL = [name for name in registered("algorithm") if name != "command"]
SEEDS = 3
TIMEOUT = 25
"""A fit that takes longer scores 0."""


def aris(data, out, repeats):
    """One row a seed, and one column an algorithm."""
    runs = dpgen.benchmark(data, PANEL, repeats=repeats, out=out, timeout=TIMEOUT)
    if (skipped := runs[runs.status == "skipped"]).size:
        raise SystemExit(f"{skipped.algorithm.iloc[0]} was skipped: {skipped.reason.iloc[0]}")
    return runs.pivot(index="algorithm_seed", columns="algorithm", values="ari").astype(float).fillna(0)


def agreement_and_loss(real, twin):
    """Spearman's correlation, and the real ARI by which the twin's first choice, or choices, fall short of the best."""
    return real.corr(twin, method="spearman"), real.max() - real[twin == twin.max()].mean()


def measure(file, out):
    real = dpgen.Dataset(np.load(file)["X"], np.load(file)["labels"], name=file.stem)
    start = time.process_time()
    twins = dpgen.Twins(real)
    seconds = time.process_time() - start
    plot_twin(twins, twins.generate()).savefig(out / f"{file.stem}.png", dpi=70)
    own, drawn = aris(real, out, 1).iloc[0], aris(twins, out, SEEDS)
    single = np.nanmean([agreement_and_loss(own, scores) for _, scores in drawn.iterrows()], axis=0)
    return *single, *agreement_and_loss(own, drawn.mean()), twins.auc(), seconds


def main():
    if "DPGEN_REAL_DATA" not in os.environ:
        print("Set DPGEN_REAL_DATA to a folder of labelled real datasets.")
        return
    names = ["agreement, one twin", "loss", f"agreement, mean of {SEEDS}", "loss", "AUC", "seconds to fit"]
    header("kind", "datasets", *names)
    by_kind = []
    with tempfile.TemporaryDirectory() as temporary:
        out = Path(os.environ.get("DPGEN_TWINS_OUT", temporary)).absolute()
        out.mkdir(parents=True, exist_ok=True)
        for kind in KINDS:
            files = sorted(Path(os.environ["DPGEN_REAL_DATA"], kind).glob("*.npz"))
            by_kind.append(pd.DataFrame([measure(file, out) for file in files]))
            row(kind, len(files), *by_kind[-1].mean())
    every = pd.concat(by_kind)
    row("all datasets", len(every), *every.mean())
    row("kinds weighed equally", len(every), *pd.DataFrame([frame.mean() for frame in by_kind]).mean())
