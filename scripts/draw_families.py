"""Draws docs/images/families.png: a few seeds of each family, seen through t-SNE where they have many columns."""

from pathlib import Path

from matplotlib.figure import Figure
from sklearn.decomposition import PCA
from sklearn.manifold import TSNE

import dpgen
from dpgen.evaluation.algorithms import Given
from dpgen.plugins import create
from dpgen.reporting.pictures.colours import colours

FAMILIES = ["shapes", "tables", "signals", "cells", "embeddings"]

figure = Figure(figsize=(14, 8.4), layout="constrained")
for like, panels in zip(FAMILIES, figure.subplots(3, len(FAMILIES)).T, strict=True):
    for seed, panel in enumerate(panels):
        data = dpgen.generate(like=like, seed=seed)
        X = data.X
        for step in data.default_preprocess:
            X, _ = create("step", step).fit_transform(X, Given(0))
        if like == "tables":
            X = PCA(2).fit_transform(X)
        elif like != "shapes":
            X = TSNE(random_state=0, max_iter=400).fit_transform(X)
        panel.scatter(X[:, 0], X[:, 1], c=colours(data.labels), s=6, linewidths=0)
        panel.set(xticks=[], yticks=[], xlabel=f"seed {seed}: {data.k_true} clusters, {data.dim} columns")
        panel.set_aspect("equal", adjustable="datalim")
    view = {"shapes": "", "tables": " (PCA)"}.get(like, " (t-SNE)")
    panels[0].set_title(f"like={like}{view}")
figure.savefig(Path(__file__).resolve().parents[1] / "docs/images/families.png", dpi=80)
