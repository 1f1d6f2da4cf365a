"""The inner loops, in coordinates where the prior is standard.

There Sigma ~ InvWishart(nu, nu I) and mu ~ N(0, Sigma / kappa). A component with scatter S about the prior's
mean keeps a square root of the inverse of A = I + S / nu, which a row changes by Potter's rank-one update.
With nu infinite Sigma is I, and ``roots`` has no rows.

The inlined functions take plain arrays and have one exit, so that numba can leave out its reference counting.
"""

import math
from typing import NamedTuple

import numpy as np

from dpgen.arrays import Floats, Ints
from dpgen.inference.compiling import inlined, kernel


class Slots(NamedTuple):
    """The posterior of each component. An empty slot holds the prior."""

    counts: Ints  # (K,)
    means: Floats  # (K, dim)
    roots: Floats  # (K, dim, dim): R'R = inverse(A)
    log_determinants: Floats  # (K,) of A
    log_evidences: Floats  # (K,) of the rows held
    log_heights: Floats  # by count: the peak of the predictive density, were A = I
    log_counts: Floats  # by count
    kappa: float
    nu: float


class Choices(NamedTuple):
    """What each row met at its last Gibbs step."""

    rivals: Ints  # the likeliest component that it did not choose, or -1
    rival_odds: Floats  # that one's probability over the chosen one's
    log_probabilities: Floats  # of the choice
    log_densities: Floats  # of the sum of count times density over all options


class Densities(NamedTuple):
    """Weighted Gaussians, whose log density is ``log_peaks - precisions * distance / 2``."""

    means: Floats  # (K, dim)
    roots: Floats  # (K, dim, dim) lower triangular, or no rows for the identity
    precisions: Floats  # (K,)
    least_precisions: Floats  # (K,) along each one's longest axis
    log_peaks: Floats  # (K,)


@inlined
def _distance(
    Z: Floats, i: int, means: Floats, roots: Floats, k: int, limit: float, lower: np.bool_, work: Floats
) -> float:
    """Row i's squared distance from component k; or, once it is past ``limit``, a part of it.

    ``lower`` says that the root is lower triangular. ``work`` (2, dim) takes the offset, and the root times that.
    """
    dim, size, total = Z.shape[1], roots.shape[1], 0.0
    if size == 0:
        for b in range(dim):
            total += (Z[i, b] - means[k, b]) ** 2
    for b in range(size):
        work[0, b] = Z[i, b] - means[k, b]
    a = 0
    while (a < size) & (total <= limit):  # two rows of the root at a time, which halves the loads
        following = min(a + 1, size - 1)
        first = second = 0.0
        for b in range(following + 1 if lower else size):
            first += roots[k, a, b] * work[0, b]
            second += roots[k, following, b] * work[0, b]
        work[1, a], work[1, following] = first, second
        total += first * first + (following - a) * second * second
        a += 2
    return total


@inlined
def _log_fall(distance: float, count: int, sign: int, kappa: float, nu: float) -> float:
    """How far a row's predictive density lies below its peak. ``sign`` is 1 for an outsider, -1 for a member."""
    distance *= (kappa + count) / (kappa + count + sign)
    if nu == math.inf:
        return distance / 2
    return sign * (nu + count + sign) * math.log(max(1 + sign * distance / nu, 1e-14)) / 2


@inlined
def _distance_of_fall(fall: float, count: int, kappa: float, nu: float) -> float:
    """An outsider that lies farther than this has a larger ``_log_fall``."""
    distance = 2 * fall * (1 + 1 / (kappa + count))
    if nu == math.inf:
        return distance
    rise = 2 * fall / (nu + count + 1)  # exp(rise) - 1 is below rise + rise^2 up to 1.79
    return distance * nu / (nu + count + 1) * (1 + abs(rise) if rise < 1.79 else math.exp(rise))


@kernel
def move(slots: Slots, Z: Floats, rows: Ints, labels: Ints, sign: int, work: Floats) -> None:
    """Add each of ``rows`` to the slot that stands beside it in ``labels`` (``sign`` 1), or take it out (-1)."""
    counts, means, roots, log_determinants, log_evidences, log_heights, _, kappa, nu = slots
    dim, size = Z.shape[1], roots.shape[1]
    for j in range(len(rows)):
        i, k = rows[j], labels[j]
        count, distance = counts[k], _distance(Z, i, means, roots, k, math.inf, np.False_, work)
        log_peak = log_heights[count + min(sign, 0)] - log_determinants[k] / 2
        log_evidences[k] += sign * (log_peak - _log_fall(distance, count, sign, kappa, nu))
        counts[k] += sign
        if counts[k] == 0:  # start afresh, free of rounding errors
            log_determinants[k] = log_evidences[k] = 0.0
            for a in range(dim):
                means[k, a] = 0.0
                for b in range(size):
                    roots[k, a, b] = a == b
            continue
        rate = sign / (kappa + counts[k])
        for b in range(dim):
            means[k, b] += rate * (Z[i, b] - means[k, b])
            work[0, b] = 0.0
        if size and distance:
            growth = max(1 + rate * (kappa + count) * distance / nu, 1e-14)
            log_determinants[k] += math.log(growth)
            shrink = (1 - 1 / math.sqrt(growth)) / distance
            for a in range(dim):
                scale = shrink * work[1, a]
                for b in range(dim):
                    work[0, b] += scale * roots[k, a, b]
            for a in range(dim):
                scale = work[1, a]
                for b in range(dim):
                    roots[k, a, b] -= scale * work[0, b]


@kernel
def sweep(
    slots: Slots,
    Z: Floats,
    labels: Ints,
    rows: Ints,
    candidates: Ints,
    uniforms: Floats,
    targets: Ints,
    log_alpha: float,
    slack: float,
    choices: Choices,
) -> int:
    """Draw the label of each of ``rows`` given all others. Returns how many were done before slots ran out.

    Row i chooses among its own slot, ``candidates[i]`` (one line may serve all rows) and an empty slot. With
    ``log_alpha`` at -inf, no slot is opened or emptied. Components less likely than the best by ``slack``, in
    logs, are passed over. If there are ``targets``, they replace the draws.
    """
    counts, means, roots, log_determinants, _, log_heights, log_counts, kappa, nu = slots
    rivals, rival_odds, log_probabilities, log_densities = choices
    offered, opens, empty = candidates.shape[1], log_alpha > -math.inf, 0
    options, scores, work = np.empty(offered + 2, np.int64), np.empty(offered + 2), np.empty((2, Z.shape[1]))
    for j in range(len(rows)):
        i = rows[j]
        own, line, found, best = labels[i], min(i, len(candidates) - 1), 0, -math.inf
        while opens and counts[empty]:
            empty += 1
            if empty == len(counts):
                return j
        if counts[own] > 1:
            count, distance = counts[own], _distance(Z, i, means, roots, own, math.inf, np.False_, work)
            best = log_counts[count - 1] + log_heights[count - 1] - log_determinants[own] / 2
            best -= _log_fall(distance, count, -1, kappa, nu)
            options[0], scores[0], found = own, best, 1
        elif not opens:
            continue
        for turn in range(offered + opens):
            k = candidates[line, turn] if turn < offered else empty
            count = counts[k]
            if k != own and (count or turn == offered):
                log_peak = (log_counts[count] if count else log_alpha) + log_heights[count] - log_determinants[k] / 2
                limit = _distance_of_fall(log_peak - best + slack, count, kappa, nu)
                distance = _distance(Z, i, means, roots, k, limit, np.False_, work)
                if not distance > limit:
                    options[found], scores[found] = k, log_peak - _log_fall(distance, count, 1, kappa, nu)
                    best = max(best, scores[found])
                    found += 1
        total = 0.0
        for option in range(found):
            scores[option] = math.exp(scores[option] - best)
            total += scores[option]
        chosen, left = 0, uniforms[j] * total - scores[0]
        while chosen < found - 1 and (options[chosen] != targets[j] if len(targets) else left > 0):
            chosen += 1
            left -= scores[chosen]
        rivals[i], second = -1, 0.0
        for option in range(found):
            if option != chosen and scores[option] > second and counts[options[option]]:
                rivals[i], second = options[option], scores[option]
        log_total = math.log(total) if found > 1 else 0.0
        rival_odds[i], log_densities[i] = second / scores[chosen], best + log_total
        log_probabilities[i] = math.log(scores[chosen]) - log_total
        if options[chosen] != own and (counts[options[chosen]] or counts[own] > 1):
            move(slots, Z, rows[j : j + 1], labels[i : i + 1], np.int64(-1), work)  # type: ignore[arg-type]
            labels[i] = options[chosen]
            move(slots, Z, rows[j : j + 1], labels[i : i + 1], np.int64(1), work)  # type: ignore[arg-type]
            empty = empty if counts[own] else min(empty, own)
    return len(rows)


@kernel
def assign(
    densities: Densities,
    Z: Floats,
    products: Floats,
    slack: float,
    labels: Ints,
    results: Floats,
    entries: Ints,
    shares: Floats,
) -> int:
    """Each row's likeliest Gaussian, and the responsibilities of all within ``slack`` of it. Returns their number.

    ``products`` (K, n) are the means times the rows. They bound every density, so that few need computing.
    ``results`` (2, n) takes the distance from the likeliest and the mixture's log density; ``entries`` (2, K n)
    takes the row and the component of each of the ``shares``.
    """
    means, roots, precisions, least_precisions, log_peaks = densities
    (count, n), work = products.shape, np.empty((2, Z.shape[1]))
    lengths, firsts, seconds = np.empty(n), np.empty(n), np.empty(n)
    for i in range(n):
        length = 0.0
        for b in range(Z.shape[1]):
            length += Z[i, b] ** 2
        lengths[i], firsts[i], seconds[i], labels[i] = length, -math.inf, -math.inf, 0
    for k in range(count):
        length, peak, slope = 0.0, log_peaks[k], least_precisions[k]
        for b in range(Z.shape[1]):
            length += means[k, b] ** 2
        for i in range(n):
            bound = peak - slope * ((0.5 - 1e-13) * (lengths[i] + length) - products[k, i])
            products[k, i], first = bound, firsts[i]
            labels[i] = k if bound > first else labels[i]
            firsts[i], seconds[i] = max(first, bound), max(seconds[i], min(first, bound))
    end = 0
    for i in range(n):
        start, guess, best = end, labels[i], -math.inf
        for turn in range(-1, count):
            k = guess if turn < 0 else turn
            if turn >= 0 and (k == guess or products[k, i] < best - slack):
                continue
            limit = 2 * (log_peaks[k] - best + slack) / precisions[k]
            distance = _distance(Z, i, means, roots, k, limit, np.True_, work)
            if not distance > limit:
                distance *= precisions[k]
                entries[0, end], entries[1, end], shares[end] = i, k, log_peaks[k] - distance / 2
                if shares[end] > best:
                    best, labels[i], results[0, i] = shares[end], k, distance
                end += 1
            if seconds[i] < best - slack and labels[i] == guess:
                break
        if end == start + 1:
            shares[start], results[1, i] = 1.0, best
            continue
        total = 0.0
        for entry in range(start, end):
            shares[entry] = math.exp(shares[entry] - best)
            total += shares[entry]
        for entry in range(start, end):
            shares[entry] /= total
        results[1, i] = best + math.log(total)
    return end
