"""Cutting a tree of joins where the clusters have the best silhouette (Rousseeuw, 1987)."""

import numpy as np
from numpy.random import Generator
from scipy.sparse import csr_array
from sklearn.metrics import euclidean_distances

from dpgen.arrays import Floats, Ints
from dpgen.inference import settings
from dpgen.inference.graph import Join

SCORED_ROWS = 1500


def best_cut(rows: Floats, labels: Ints, tree: list[Join], rng: Generator) -> list[Join]:
    """The first joins of the tree that give the greatest mean silhouette, minus a penalty for each cluster."""
    rows, n = (rows / (rows.std(axis=0) + 1e-12)).astype(np.float32), len(rows)
    scored, sizes = rng.permutation(n)[:SCORED_ROWS], np.bincount(labels).astype(float)
    members = csr_array((np.ones(n, dtype=np.float32), (labels, np.arange(n))))
    totals, own = members @ euclidean_distances(rows, rows[scored]), labels[scored]
    tree, scores = tree[: max(len(sizes) - 2, 0)], []  # one cluster has no silhouette
    for _, kept, absorbed in tree:
        scores.append(_mean_silhouette(totals, sizes, own))
        totals[kept] += totals[absorbed]
        sizes[kept] += sizes[absorbed]
        totals[absorbed], own[own == absorbed] = np.inf, kept
    if not tree:
        return tree
    scores.append(_mean_silhouette(totals, sizes, own))
    return tree[: np.argmax(scores + settings.CLUSTER_PENALTY * np.arange(len(scores)) / n)]


def _mean_silhouette(totals: Floats, sizes: Floats, own: Ints) -> float:
    """``totals`` (groups, rows) sum each row's distances to each group, and ``own`` is each row's group."""
    columns, means = np.arange(len(own)), totals / sizes[:, None]
    within = totals[own, columns] / np.maximum(sizes[own] - 1, 1)
    means[own, columns] = np.inf
    between = means.min(axis=0)
    return float(np.mean((sizes[own] > 1) * (between - within) / np.maximum(between, within).clip(1e-12)))
