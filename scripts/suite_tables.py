"""Writes the tables of docs/suite.md from the shipped scores: python scripts/suite_tables.py

Each stands between the comments ``<!-- NAME -->`` and ``<!-- end -->``. The means on real data are in
benchmarks/real_means.csv, which ``python -m benchmarks realism`` writes.
"""

import functools
import re
from pathlib import Path

import pandas as pd

import dpgen
from dpgen.studies.suite import suite_named

ROOT = Path(__file__).resolve().parents[1]
KINDS = ["shapes", "tables", "signals", "cells", "embeddings"]


@functools.cache
def shipped(version="v2", subset="all"):
    runs = dpgen.suite(version=version, subset=subset)
    return runs.assign(ari=runs.ari.fillna(0), is_tuned=runs.tuned.notna())


def means(runs):
    """Algorithms by tracks. Every scenario has as many seeds."""
    return runs.pivot_table("ari", "algorithm", "track")[[*KINDS, "long-tail"]]


def default_means(subset="all"):
    return means(shipped("v2", subset).query("not is_tuned"))


def given_k():
    return shipped().groupby("algorithm").given_k.first()


def real_and_generated():
    real, ours = pd.read_csv(ROOT / "benchmarks/real_means.csv", index_col=0)[KINDS], default_means()[KINDS]
    return real.assign(mean=real.mean(axis=1)), ours.assign(mean=ours.mean(axis=1))


def agreements():
    real, ours = real_and_generated()
    pairs = {kind: (real[kind], ours[kind]) for kind in KINDS} | {"all five": (real["mean"], ours["mean"])}
    pairs["all five, not given K"] = real["mean"][~given_k()], ours["mean"][~given_k()]
    rows = {name: (a.corr(b, method="spearman"), (a - b).abs().mean()) for name, (a, b) in pairs.items()}
    return pd.DataFrame(rows, index=["agreement", "mean difference in ARI"]).T


def markdown(frame, corner):
    rows = [[corner, *frame.columns], ["---"] * (1 + frame.shape[1]), *frame.itertuples()]
    return "\n".join("| " + " | ".join(map(str, row)) + " |" for row in rows)


def figures(frame):
    return frame.map("{:z.2f}".format)


def ranked(cells, by):
    """Those that find K, and then those that are given it."""
    order = pd.DataFrame({"given": given_k(), "less": -by}).sort_values(["given", "less"]).index
    return markdown(cells.loc[order].rename(lambda name: rf"{name}\*" if given_k()[name] else name), "algorithm")


def tables():
    default, tuned = default_means(), means(shipped().query("is_tuned"))
    default, tuned = (frame.assign(mean=frame.mean(axis=1)) for frame in (default, tuned))
    real, ours = real_and_generated()
    first = shipped("v1").pivot_table(["ari", "nca"], "algorithm").rename(columns=str.upper)
    found = {
        "leaderboard": ranked(figures(default) + " / " + figures(tuned), default["mean"]),
        "agreement": markdown(figures(agreements()), "kind"),
        "evidence": ranked(figures(ours) + " / " + figures(real), real["mean"]),
        "leaderboard of v1": ranked(figures(first), first["ARI"]),
    }
    for version, columns in (("v1", ["tests"]), ("v2", ["track", "tests"])):
        found[f"scenarios of {version}"] = markdown(pd.DataFrame(suite_named(version).scenarios).T[columns], "scenario")
    return found


if __name__ == "__main__":
    page = ROOT / "docs/suite.md"
    text = page.read_text(encoding="utf-8")
    for name, table in tables().items():
        before, rest = text.split(f"<!-- {name} -->")
        text = f"{before}<!-- {name} -->\n\n{table}\n\n{rest[re.search('<!-- end -->', rest).start() :]}"
    page.write_text(text, encoding="utf-8")
