"""Collapsed Gibbs sampling, a row at a time, in coordinates where the prior is standard.

There Sigma ~ InvWishart(nu, nu I) and mu ~ N(0, Sigma / kappa). A cluster with scatter S about the prior's
mean keeps a square root of the inverse of A = I + S / nu, which a row changes by Potter's rank-one update.
With nu infinite Sigma is I, and ``roots`` has no rows.
"""

import math
from typing import NamedTuple

import numpy as np

from dpgen.arrays import Floats, Ints
from dpgen.inference.compiling import kernel, step


class Slots(NamedTuple):
    """The posterior of each cluster. An empty slot holds the prior."""

    counts: Ints  # (K,)
    means: Floats  # (K, dim)
    roots: Floats  # (K, dim, dim): R'R = inverse(A)
    log_determinants: Floats  # (K,) of A
    log_evidences: Floats  # (K,) of the rows held
    log_heights: Floats  # by count: the peak of the predictive density, were A = I
    log_counts: Floats  # by count
    kappa: float
    nu: float
    work: Floats  # (3, dim): an offset from a mean, R times that, and R' times that again


class Shapes(NamedTuple):
    """Weighted Gaussians, whose log density is ``log_peaks - precisions * distance / 2``."""

    means: Floats  # (K, dim)
    roots: Floats  # (K, dim, dim) lower triangular, or no rows for the identity
    precisions: Floats  # (K,)
    least_precisions: Floats  # (K,) along each one's longest axis
    log_peaks: Floats  # (K,)
    work: Floats  # (3, dim)


@step
def _distance(slots: "Slots | Shapes", Z: Floats, i: int, k: int, limit: float, lower: np.bool_) -> float:
    """Row i's squared distance from slot k under A; or, once it is past ``limit``, a part of it.

    ``lower`` says that the root is lower triangular.
    """
    means, roots, work, dim = slots.means, slots.roots, slots.work, Z.shape[1]
    total = 0.0
    if roots.shape[1] == 0:
        for b in range(dim):
            total += (Z[i, b] - means[k, b]) ** 2
        return total
    for b in range(dim):
        work[0, b] = Z[i, b] - means[k, b]
    for a in range(0, dim - 1, 2):
        first = second = 0.0
        for b in range(a + 2 if lower else dim):
            first += roots[k, a, b] * work[0, b]
            second += roots[k, a + 1, b] * work[0, b]
        work[1, a], work[1, a + 1] = first, second
        total += first * first + second * second
        if total > limit:
            return total
    if dim % 2:
        last = 0.0
        for b in range(dim):
            last += roots[k, dim - 1, b] * work[0, b]
        work[1, dim - 1] = last
        total += last * last
    return total


@step
def _log_predictive(slots: Slots, k: int, distance: float, sign: int) -> float:
    """The density of a row given slot k's other rows. ``sign`` is 1 for an outsider, -1 for a member."""
    count = slots.counts[k]
    kappa = slots.kappa + count
    distance *= kappa / (kappa + sign)
    peak = slots.log_heights[count + (sign - 1) // 2]
    if slots.roots.shape[1] == 0:
        return peak - distance / 2
    log_growth = math.log(max(1 + sign * distance / slots.nu, 1e-14))
    return peak - (slots.log_determinants[k] + sign * (slots.nu + count + sign) * log_growth) / 2


@kernel
def move(slots: Slots, Z: Floats, i: int, k: int, sign: int) -> None:
    """Add row i to slot k (``sign`` 1) or take it out (-1)."""
    means, roots, work, dim = slots.means, slots.roots, slots.work, Z.shape[1]
    if slots.counts[k] + sign == 0:  # start afresh, free of rounding errors
        slots.counts[k], slots.log_determinants[k], slots.log_evidences[k] = 0, 0.0, 0.0
        for a in range(dim):
            means[k, a] = 0.0
            for b in range(roots.shape[2]):
                roots[k, a, b] = a == b
        return
    distance = _distance(slots, Z, i, k, math.inf, np.False_)
    slots.log_evidences[k] += sign * _log_predictive(slots, k, distance, sign)
    kappa = slots.kappa + slots.counts[k]
    slots.counts[k] += sign
    rate = sign / (kappa + sign)
    for b in range(dim):
        means[k, b] += rate * (Z[i, b] - means[k, b])
        work[2, b] = 0.0
    if roots.shape[1] == 0 or distance == 0:
        return
    growth = max(1 + rate * kappa * distance / slots.nu, 1e-14)
    slots.log_determinants[k] += math.log(growth)
    shrink = (1 - 1 / math.sqrt(growth)) / distance
    for a in range(dim):
        scale = shrink * work[1, a]
        for b in range(dim):
            work[2, b] += scale * roots[k, a, b]
    for a in range(dim):
        scale = work[1, a]
        for b in range(dim):
            roots[k, a, b] -= scale * work[2, b]


@kernel
def seat(slots: Slots, Z: Floats, rows: Ints, labels: Ints) -> None:
    """Add each of ``rows`` to the slot that stands beside it in ``labels``."""
    for j in range(len(rows)):
        move(slots, Z, rows[j], labels[j], np.int64(1))  # type: ignore[arg-type]


@kernel
def sweep(
    slots: Slots,
    Z: Floats,
    labels: Ints,
    rows: Ints,
    uniforms: Floats,
    targets: Ints,
    log_alpha: float,
    slack: float,
    rivals: Ints,
    doubts: Floats,
    log_chances: Floats,
    log_densities: Floats,
    options: Ints,
    scores: Floats,
) -> int:
    """Draw the label of each of ``rows`` given all others. Returns how many were done before slots ran out.

    With ``log_alpha`` at -inf, a row only chooses between its slot and that slot's twin (2k and 2k + 1).
    Clusters less likely than the best by ``slack``, in logs, are passed over. If there are ``targets``, they
    replace the draws. For each row it records the likeliest cluster that was not chosen, that one's share
    against the chosen one, the log probability of the choice, and the log of the sum of weight times
    density over all choices. ``options`` and ``scores`` are work space.
    """
    counts, twins, shared = slots.counts, log_alpha == -math.inf, slots.roots.shape[1] == 0
    for j in range(len(rows)):
        i = rows[j]
        own = labels[i]
        if twins and counts[own] == 1:
            continue
        found, best, opened = 0, -math.inf, twins
        if counts[own] > 1:
            best = _log_predictive(slots, own, _distance(slots, Z, i, own, math.inf, np.False_), -1)
            best += slots.log_counts[counts[own] - 1]
            options[0], scores[0], found = own, best, 1
        for k in range(own ^ 1 if twins else 0, (own ^ 1) + 1 if twins else len(counts)):
            count = counts[k]
            if k == own or (count == 0 and opened):
                continue
            opened |= count == 0
            log_weight = slots.log_counts[count] if count else log_alpha
            room = log_weight + slots.log_heights[count] - slots.log_determinants[k] / 2 - best + slack
            limit = 2 * room * (1 + 1 / (slots.kappa + count))
            if not shared:
                rise = 2 * room / (slots.nu + count + 1)  # exp(rise) - 1 is below rise + rise^2 up to 1.79
                limit *= slots.nu / (slots.nu + count + 1) * (1 + abs(rise) if rise < 1.79 else math.exp(rise))
            distance = _distance(slots, Z, i, k, limit, np.False_)
            if not distance > limit:
                options[found], scores[found] = k, log_weight + _log_predictive(slots, k, distance, 1)
                best = max(best, scores[found])
                found += 1
        if not opened:
            return j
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
        doubts[i] = second / (second + scores[chosen])
        log_total = math.log(total) if found > 1 else 0.0
        log_chances[i], log_densities[i] = math.log(scores[chosen]) - log_total, best + log_total
        new = options[chosen]
        if new != own and (counts[new] or counts[own] > 1):
            move(slots, Z, i, own, np.int64(-1))  # type: ignore[arg-type]
            move(slots, Z, i, new, np.int64(1))  # type: ignore[arg-type]
            labels[i] = new
    return len(rows)


@kernel
def weigh(
    shapes: Shapes,
    Z: Floats,
    products: Floats,
    slack: float,
    labels: Ints,
    results: Floats,
    entries: Ints,
    shares: Floats,
) -> int:
    """Each row's likeliest Gaussian, and the shares of all within ``slack`` of it. Returns the number of shares.

    ``products`` (K, n) are the means times the rows. They bound every density, so that few need computing.
    ``results`` (3, n) takes the distance from the likeliest and the mixture's log density; ``entries`` (2, K n)
    takes the row and the cluster of each share.
    """
    count, n = products.shape
    lengths, firsts, seconds = results[0], results[1], results[2]
    for i in range(n):
        length = 0.0
        for b in range(Z.shape[1]):
            length += Z[i, b] ** 2
        lengths[i], firsts[i], seconds[i], labels[i] = length, -math.inf, -math.inf, 0
    for k in range(count):
        length, peak, slope = 0.0, shapes.log_peaks[k], shapes.least_precisions[k]
        for b in range(Z.shape[1]):
            length += shapes.means[k, b] ** 2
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
            limit = 2 * (shapes.log_peaks[k] - best + slack) / shapes.precisions[k]
            distance = _distance(shapes, Z, i, k, limit, np.True_)
            if not distance > limit:
                distance *= shapes.precisions[k]
                entries[0, end], entries[1, end], shares[end] = i, k, shapes.log_peaks[k] - distance / 2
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
