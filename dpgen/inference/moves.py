"""Merging and splitting whole clusters, wherever that raises the posterior.

Two clusters that overlap stand for many partitions, not one, so the entropy of their rows' labels counts
in their favour.
"""

import numpy as np
from numpy.random import Generator

from dpgen.arrays import Floats, Ints
from dpgen.inference.conjugate import Partition
from dpgen.inference.indexing import compact, nearest

SPLIT_SWEEPS = 3
RINGS = 0.4
"""The share of cuts that part a core from its rim, where covariances differ widely."""


def entropies(partition: Partition) -> Floats:
    """Minus the log chance of each row's choice against its rival. Its luck cancels that in the evidence."""
    return -np.log1p(-np.minimum(partition.doubts, 1 - 1e-9))


def _credit(entropies: Floats, partition: Partition) -> Floats:
    """Less a toll on heavy overlap. The prior is learnt from these same clusters, and bends to suit any such pair."""
    return entropies - np.minimum(entropies / 8, 2 + partition.Z.shape[1] / 2)


def merged(partition: Partition) -> Ints:
    """Labels after the best merges. A cluster takes in others one by one, each judged given those before."""
    members, scores, labels = partition.members(), partition.log_scores(), partition.labels.copy()
    pairs, gains = _neighbours(partition), []
    pairs = dict(zip(pairs, _credit(np.array(list(pairs.values())), partition).tolist(), strict=True))
    for (small, large), entropy in pairs.items():
        gain = partition.log_score_with(large, members[small]) - scores[small] - scores[large] - entropy
        if gain > 0:
            gains.append((gain, small, large))
    gone: set[int] = set()
    guests: dict[int, Ints] = {}
    for _, small, large in sorted(gains, reverse=True):
        if small in gone or large in gone or small in guests:
            continue
        rows = np.concatenate([guests[large], members[small]]) if large in guests else members[small]
        score = partition.log_score_with(large, rows)
        if score - scores[small] - scores[large] > pairs[small, large]:
            labels[rows], guests[large], scores[large] = large, rows, score
            gone.add(small)
    return labels


def _neighbours(partition: Partition) -> dict[tuple[int, int], float]:
    """Pairs worth trying, the smaller first, with their entropy: each cluster's nearest, and its chief rival."""
    counts, used, labels, rivals = partition.slots.counts, partition.used, partition.labels, partition.rivals
    if len(used) == 1:
        return {}
    torn = np.flatnonzero((rivals >= 0) & (rivals != labels) & (counts[rivals] > 0))
    codes, where = np.unique(labels[torn] * len(counts) + rivals[torn], return_inverse=True)
    sums = np.bincount(where, entropies(partition)[torn])
    order = np.argsort(sums, kind="stable")
    ends = np.divmod(codes[order], len(counts))
    between = dict(zip(zip(ends[0].tolist(), ends[1].tolist(), strict=True), sums[order].tolist(), strict=True))
    chief = dict(between.keys())  # the last pair of each cluster has the most entropy
    pairs = [
        *chief.items(),
        *zip(used.tolist(), used[nearest(partition.slots.means[used], 1)[:, 0]].tolist(), strict=True),
    ]
    sizes = counts.tolist()
    return {
        (a, b) if (sizes[a], a) < (sizes[b], b) else (b, a): between.get((a, b), 0.0) + between.get((b, a), 0.0)
        for a, b in pairs
        if a != b
    }


def split(partition: Partition, rng: Generator) -> Ints:
    """Labels after cutting every cluster in two, letting Gibbs sweeps move the cut, and keeping those that gain."""
    labels, rows = compact(partition.labels), np.arange(len(partition.Z))
    halves = Partition(partition.Z, 2 * labels + _sides(partition, rng), partition.prior)
    for _ in range(SPLIT_SWEEPS):
        halves.sweep(rows, rng, twins=True)
    used = partition.used
    gains = halves.log_scores()[: 2 * len(used)].reshape(-1, 2).sum(axis=1) - partition.log_scores()[used]
    gains += _credit(np.bincount(labels, entropies(halves)).astype(float), halves)
    return np.where(gains[labels] > 1, halves.labels, 2 * labels)


def _sides(partition: Partition, rng: Generator) -> Ints:
    """A cut through each cluster: across its long axis, or round its core."""
    sides = np.zeros(len(partition.Z), dtype=np.int64)
    for rows in partition.members():
        if len(rows) < 4:
            continue
        offsets = partition.Z[rows]
        offsets -= offsets.sum(axis=0) / len(rows)
        lengths = np.einsum("ij,ij->i", offsets, offsets)
        if not partition.prior.shared and rng.random() < RINGS * min(1, 2 * offsets.shape[1] / partition.prior.nu):
            sides[rows] = lengths > lengths[rng.integers(len(rows))] / 2 + lengths.mean() / 4
            continue
        along = offsets @ offsets[np.argmax(lengths * rng.random(len(rows)))]
        for _ in range(3):
            along = offsets @ (along @ offsets)
            along /= abs(along).max() + 1e-300
        sides[rows] = along > _best_cut(along)
    return sides


def _best_cut(values: Floats) -> float:
    """The threshold of 2-means on a line, for values that sum to 0."""
    ordered, below = np.sort(values), np.arange(1, len(values))
    return float(ordered[np.argmax(ordered.cumsum()[:-1] ** 2 / (below * below[::-1]))])
