"""Merging and splitting whole components, wherever that raises the posterior.

Two components that overlap stand for many partitions, not one, so the entropy of their rows' labels counts
in their favour.
"""

import math

import numpy as np
from numpy.random import Generator

from dpgen.arrays import Floats, Ints
from dpgen.inference import settings
from dpgen.inference.conjugate import Partition
from dpgen.inference.indexing import compact, nearest, sums

SPLIT_SWEEPS = 3
PURSUIT_STEPS = 30
CORE_CUTS = 0.4
"""The share of cuts that part a core from its rim, where covariances differ widely."""


def entropies(partition: Partition) -> Floats:
    """Minus the log chance of each row's choice against its rival. Its noise cancels that in the evidence."""
    return np.log1p(np.minimum(partition.choices.rival_odds, 1e9))


def _credit(entropies: Floats, partition: Partition) -> Floats:
    """Minus a penalty for overlap, since the prior is learnt from these components and bends to suit any pair."""
    return entropies - np.minimum(settings.OVERLAP_PENALTY * entropies, 2 + partition.Z.shape[1] / 2)


def merged(partition: Partition) -> Ints:
    """Labels after the best merges. A component takes in others one by one, each judged given those before."""
    members, scores, labels = partition.members(), partition.log_scores(), partition.labels.copy()
    pairs, gains = _neighbours(partition), []
    pairs = dict(zip(pairs, _credit(np.array(list(pairs.values())), partition).tolist(), strict=True))
    for (small, large), entropy in pairs.items():
        gain = partition.log_score_with(large, members[small]) - scores[small] - scores[large] - entropy
        if gain > 0:
            gains.append((gain, small, large))
    gone: set[int] = set()
    absorbed: dict[int, Ints] = {}
    for _, small, large in sorted(gains, reverse=True):
        if small in gone or large in gone or small in absorbed:
            continue
        rows = np.concatenate([absorbed[large], members[small]]) if large in absorbed else members[small]
        score = partition.log_score_with(large, rows)
        if score - scores[small] - scores[large] > pairs[small, large]:
            labels[rows], absorbed[large], scores[large] = large, rows, score
            gone.add(small)
    return labels


def _neighbours(partition: Partition) -> dict[tuple[int, int], float]:
    """Pairs worth trying, the smaller first, with their entropy: each component's nearest, and its chief rival."""
    counts, used, labels, rivals = partition.slots.counts, partition.used, partition.labels, partition.choices.rivals
    if len(used) == 1:
        return {}
    contested = np.flatnonzero((rivals >= 0) & (rivals != labels) & (counts[rivals] > 0))
    codes, where = np.unique(labels[contested] * len(counts) + rivals[contested], return_inverse=True)
    sums = np.bincount(where, entropies(partition)[contested])
    order = np.argsort(sums, kind="stable")
    ends = np.divmod(codes[order], len(counts))
    between = dict(zip(zip(ends[0].tolist(), ends[1].tolist(), strict=True), sums[order].tolist(), strict=True))
    chief = dict(between.keys())  # the last pair of each component has the most entropy
    pairs = [
        *chief.items(),
        *zip(used.tolist(), used[nearest(partition.slots.means[used], 1)[1][:, 0]].tolist(), strict=True),
    ]
    sizes = counts.tolist()
    return {
        (a, b) if (sizes[a], a) < (sizes[b], b) else (b, a): between.get((a, b), 0.0) + between.get((b, a), 0.0)
        for a, b in pairs
        if a != b
    }


def split(partition: Partition, rng: Generator) -> Ints:
    """Labels after the splits that gain."""
    halves, gains = propose_splits(partition, rng)
    return np.where(gains[halves // 2] > 1, halves, halves & ~1)


def propose_splits(partition: Partition, rng: Generator, sweeps: int = SPLIT_SWEEPS) -> tuple[Ints, Floats]:
    """Component k cut into 2k and 2k + 1, with Gibbs sweeps to move the cut; and what each cut would gain."""
    labels, used = compact(partition.labels), partition.used
    halves = partition.regrouped(2 * labels + _sides(partition, rng))
    for _ in range(sweeps):
        halves.restricted_sweep(np.arange(len(labels)), rng)
    gains = halves.log_scores()[: 2 * len(used)].reshape(-1, 2).sum(axis=1) - partition.log_scores()[used]
    return halves.labels, gains + _credit(np.bincount(labels, entropies(halves)).astype(float), halves)


def hidden_gap(X: Floats, labels: Ints) -> Ints | None:
    """Labels with every component cut at a gap that their covariance hides, if projection pursuit finds one.

    A plain split cannot find such a gap, because the prior has learnt that components are long in that direction.
    """
    (n, dim), counts = X.shape, np.bincount(labels)
    if n < max(3 * dim, 50) or counts.max() < n / 4:
        return None
    sphered = np.linalg.qr(X - (sums(labels, X) / counts[:, None])[labels])[0].astype(np.float32)
    directions = np.column_stack([np.eye(dim, dtype=np.float32), sphered[:: n // (3 * dim)].T])
    for _ in range(PURSUIT_STEPS):  # FastICA's fixed point, from many starts
        directions *= math.sqrt(n) / (np.linalg.norm(directions, axis=0) + 1e-12)
        along = sphered @ directions
        bent = np.tanh(2 * along)
        directions = sphered.T @ bent - 2 * (1 - np.einsum("ij,ij->j", bent, bent) / n) * directions
    along = along[:, np.argmax(abs(along).sum(axis=0))].astype(float)
    side = along > _best_cuts(along, np.zeros(n, dtype=np.int64))
    between = along[side].sum() ** 2 / (side.sum() * (1 - side.mean()) + 1e-9)
    # A uniform law has 0.75 of its variance between its two sides, and the pursuit adds to that by chance.
    return compact(2 * labels + side) if between > (0.75 + 0.25 * math.sqrt(dim / n)) * along @ along else None


def _sides(partition: Partition, rng: Generator) -> Ints:
    """A cut through each component: across its long axis, or round its core."""
    order = np.argsort(partition.labels, kind="stable")
    counts = partition.slots.counts[partition.used]
    starts, labels = counts.cumsum() - counts, np.arange(len(counts)).repeat(counts)

    def totals(values: Floats) -> Floats:
        return np.add.reduceat(values, starts)[labels]

    offsets = partition.Z[order]
    offsets -= totals(offsets) / counts[labels, None]
    lengths = np.einsum("ij,ij->i", offsets, offsets)
    along = rng.standard_normal(len(order))
    for _ in range(4):  # the power method
        along = np.einsum("ij,ij->i", offsets, totals(along[:, None] * offsets))
        along /= totals(abs(along)) + 1e-300
    sides = along > _best_cuts(along, labels)[labels]
    if not partition.prior.shared:
        cored = rng.random(len(counts)) < CORE_CUTS * min(1, 2 * offsets.shape[1] / partition.prior.nu)
        radii = lengths[starts + rng.integers(counts)][labels] / 2 + totals(lengths) / counts[labels] / 4
        sides = np.where(cored[labels], lengths > radii, sides)
    return sides[np.argsort(order)].astype(np.int64)


def _best_cuts(values: Floats, labels: Ints) -> Floats:
    """For each of the sorted labels, the threshold of 2-means on a line. Each label's values sum to 0."""
    counts, ordered = np.bincount(labels), values[np.lexsort((values, labels))]
    ends = counts.cumsum()
    above = ends[labels] - 1 - np.arange(len(values))
    between = (above > 0) * ordered.cumsum() ** 2 / np.maximum(above * (counts[labels] - above), 1)
    return ordered[np.lexsort((between, labels))[ends - 1]]
