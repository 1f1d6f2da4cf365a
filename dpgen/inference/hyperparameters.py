"""Learning the prior from a partition, by steps towards the greatest evidence."""

import math

import numpy as np
from scipy.special import digamma, gammaln

from dpgen.arrays import Floats, Ints
from dpgen.inference.conjugate import Partition, Prior

SMALLEST_VARIANCE = 1e-14
"""In columns of unit spread."""
CLUSTERS_FOR_NU = 48
EXCESSES = np.geomspace(1.5, 6000, 19)
"""The values of nu - dim + 1 that are tried."""
PRICE_OF_NU = 2.0
"""The log evidence that separate covariances must gain over a shared one."""


def concentration(clusters: float, n: int) -> float:
    """The posterior mode of log alpha, under the vague prior 1 / (1 + alpha)^2."""
    alpha = 1.0
    for _ in range(25):
        alpha = clusters / (digamma(alpha + n) - digamma(alpha + 1) + 2 / (1 + alpha))
    return float(alpha)


def first_prior(X: Floats, labels: Ints) -> Prior:
    """A shared diagonal covariance, by moments. ``labels`` have no gaps."""
    counts = np.bincount(labels)
    means = np.zeros((len(counts), X.shape[1]))
    np.add.at(means, labels, X / counts[labels, None])
    within = ((X - means[labels]) ** 2).sum(axis=0) / max(len(X) - len(counts), 1)
    within = np.where(within > SMALLEST_VARIANCE, within, 1 / 12)
    kappa = 1 / max(float(np.mean(means.var(axis=0) / within)), 0.25)
    return Prior(np.median(means, axis=0), np.diag(within), kappa, math.inf, concentration(len(counts), len(X)))


def learn(partition: Partition, correlated: bool, free: bool) -> Prior:
    """A better prior: with a covariance that may be ``correlated``, and with nu set ``free`` to change."""
    prior, used = partition.prior, partition.used
    shift, kappa = _locations(partition)
    stretch = _stretch(partition)
    nu = prior.nu
    if free:
        nu, scale = _degrees_of_freedom(partition)
        stretch *= scale / np.exp(np.linalg.slogdet(stretch)[1] / len(stretch))
    counts = partition.slots.counts[used]
    rows = float(np.sum(1 / (1 / counts + 1 / prior.nu)))
    covariance = _shrunk(prior.factor @ stretch @ prior.factor.T, rows if correlated else 0)
    return Prior(prior.mean + prior.factor @ shift, covariance, kappa, nu, concentration(len(used), len(partition.Z)))


def _locations(partition: Partition) -> tuple[Floats, float]:
    """The centre of the clusters' means, and kappa by MacKay's fixed point."""
    slots, used, dim = partition.slots, partition.used, partition.Z.shape[1]
    counts = slots.counts[used]
    trust = counts / (counts + slots.kappa)
    averages = slots.means[used] / trust[:, None]
    if partition.prior.shared:
        centre = trust @ averages / trust.sum()
        squares = ((averages - centre) ** 2).sum(axis=1)
    else:
        roots = slots.roots[used] * np.sqrt(1 + counts / slots.nu)[:, None, None]
        weights = trust * np.einsum("kab,kab->k", roots, roots)
        centre = weights @ averages / weights.sum()
        squares = ((roots @ (averages - centre)[..., None]) ** 2).sum(axis=(1, 2))
    # The centre uses up one cluster. Two made-up coordinates keep kappa finite when that is all there is.
    return centre, float((dim * (trust.sum() - trust.mean()) + 2) / (trust**2 @ squares + 2))


def _stretch(partition: Partition) -> Floats:
    """The covariance of greatest evidence, in whitened coordinates: exactly if it is shared, else one step."""
    slots, used, (n, dim) = partition.slots, partition.used, partition.Z.shape
    if partition.prior.shared:
        offsets = partition.Z - slots.means[partition.labels]
        return (offsets.T @ offsets + slots.kappa * slots.means.T @ slots.means + 1e-3 * np.eye(dim)) / n
    total = len(used) * slots.nu + n
    roots = (slots.roots[used] * np.sqrt((slots.nu + slots.counts[used]) / total)[:, None, None]).reshape(-1, dim)
    shares, axes = np.linalg.eigh(roots.T @ roots)
    return (axes * _step(shares, len(used) * slots.nu / n)) @ axes.T


def _step(shares: Floats, odds: Floats | float) -> Floats:
    """At the optimum, the prior's mean share in the clusters' posterior scatter has odds K nu to n."""
    return np.clip(odds * (1 - shares) / np.maximum(shares, 1e-300), 1e-3, 1e3)


def _shrunk(covariance: Floats, rows: float) -> Floats:
    """Correlations cut by the share of them that is noise in so many rows (Schäfer and Strimmer, 2005)."""
    variances = np.maximum(np.diag(covariance), SMALLEST_VARIANCE)
    squares = (covariance**2 / np.outer(variances, variances))[np.triu_indices(len(variances), 1)]
    signal, noise = rows * squares.sum(), ((1 - squares) ** 2).sum()
    kept = min(1 - noise / signal, 1 - 1e-9) if signal > noise else 0.0
    return kept * covariance + np.diag(variances - kept * np.diag(covariance))


def _spectra(partition: Partition) -> tuple[Ints, Floats]:
    """For some clusters of every size: their counts, and the (K, dim) eigenvalues of their scatter."""
    slots, used, members = partition.slots, partition.used, partition.members()
    chosen = used[np.argsort(-slots.counts[used], kind="stable")][:: math.ceil(len(used) / CLUSTERS_FOR_NU)]
    spectra = np.zeros((len(chosen), partition.Z.shape[1]))
    for spectrum, k in zip(spectra, chosen, strict=True):
        rows = partition.Z[members[k]]
        # Taking this much of the mean from each row leaves the scatter that the prior's mean adds.
        rows -= slots.means[k] / (1 + math.sqrt(slots.kappa / (slots.kappa + len(rows))))
        values = np.linalg.eigvalsh(rows @ rows.T if len(rows) < len(spectrum) else rows.T @ rows)
        spectrum[: len(values)] = values
    return slots.counts[chosen], np.maximum(spectra, 1e-12)


def _degrees_of_freedom(partition: Partition) -> tuple[float, float]:
    """The nu of greatest evidence, and the factor on the covariance that goes with it."""
    counts, spectra = _spectra(partition)
    n, dim = counts.sum(), spectra.shape[1]
    nus = dim - 1 + EXCESSES * max(1, dim / 16) ** np.linspace(0, 1, len(EXCESSES))
    posterior_nus, pooled = nus[:, None] + counts, spectra.sum() / (n * dim)
    psis = nus * (1.0 if not partition.prior.shared else pooled)
    for _ in range(6):
        shares = (psis[:, None, None] / (psis[:, None, None] + spectra)).mean(axis=2)
        psis *= _step((shares * posterior_nus).sum(axis=1) / posterior_nus.sum(axis=1), len(counts) * nus / n)
    log_determinants = np.log1p(spectra / psis[:, None, None]).sum(axis=2)
    sizes, repeats = np.unique(counts, return_counts=True)
    halves = (nus[:, None] - np.arange(dim)) / 2
    evidences = gammaln(halves[..., None] + sizes / 2).sum(axis=1) @ repeats - len(counts) * gammaln(halves).sum(axis=1)
    evidences -= (n * dim * np.log(psis) + (posterior_nus * log_determinants).sum(axis=1)) / 2
    best = int(np.argmax(evidences))
    if evidences[best] - PRICE_OF_NU < -n * dim * (math.log(2 * pooled) + 1) / 2:
        return math.inf, float(pooled)
    return float(nus[best]), float(psis[best] / nus[best])
