"""Learning the prior from a partition, by steps towards the greatest evidence."""

import math

import numpy as np
from scipy.special import betaln, digamma, gammaln

from dpgen.arrays import Floats, Ints
from dpgen.inference.conjugate import ConjugatePrior, Partition
from dpgen.inference.indexing import sums

SMALLEST_VARIANCE = 1e-14
"""In columns of unit spread."""
FAR = 1e3
"""A mean whose squared length is this many times the median one is left out of the prior."""
COMPONENTS_FOR_NU = 48
EXCESSES = np.geomspace(1, 4096, 19)
"""The values of nu - dim + 1 that are tried."""
MIN_GAIN_OF_NU = 2.0
"""The log evidence that separate covariances must gain over a shared one."""


def log_concentration_posterior(alpha: float, components: int, n: int) -> float:
    """The density of log alpha, up to a constant, when alpha has the vague prior 1 / (1 + alpha)^2."""
    return components * math.log(alpha) + betaln(alpha + 1, n) + math.log(alpha + n) - 2 * math.log1p(alpha)


def concentration(components: int, n: int) -> float:
    """Where that density peaks."""
    alpha = 1.0
    for _ in range(25):
        alpha = components / (digamma(alpha + n) - digamma(alpha + 1) + 2 / (1 + alpha))
    return float(alpha)


def first_prior(X: Floats, labels: Ints) -> ConjugatePrior:
    """A shared diagonal covariance, by moments. ``labels`` have no gaps."""
    counts = np.bincount(labels)
    means = sums(labels, X) / counts[:, None]
    within = ((X - means[labels]) ** 2).sum(axis=0) / max(len(X) - len(counts), 1)
    within = np.where(within > SMALLEST_VARIANCE, within, 1 / 12)
    centre = np.median(means, axis=0)
    means = (means - centre) / np.sqrt(within)
    kappa = 1 / max(float(np.mean(means[_typical(means)] ** 2)), 0.25)
    return ConjugatePrior(centre, np.diag(within), kappa, math.inf, concentration(len(counts), len(X)))


def _typical(means: Floats) -> Ints:
    """The components that are not far from all others, as a stray value of 999999 is."""
    squares = np.einsum("kd,kd->k", means, means)
    return np.flatnonzero(squares <= FAR * (np.sort(squares)[len(squares) // 2] + means.shape[1]))


def learn(partition: Partition, correlated: bool, free: bool) -> ConjugatePrior:
    """A better prior: with a covariance that may be ``correlated``, and with nu set ``free`` to change.

    Covariance and nu are learnt from the scatter within components alone. If the components' means had a say, a
    direction that tells components apart could be mistaken for one along which they are all long.
    """
    prior, slots = partition.prior, partition.slots
    shift, kappa = _locations(partition)
    covariance, nu, several = prior.covariance, prior.nu, np.flatnonzero(slots.counts > 1)
    if len(several):
        averages = slots.means * (1 + slots.kappa / np.maximum(slots.counts, 1))[:, None]
        offsets = partition.Z - averages[partition.labels]
        stretch = _pooled(offsets, partition) if prior.shared else _stretch(averages[several], several, partition)
        rows = float(np.sum(1 / (1 / (slots.counts[several] - 1) + 1 / prior.nu)))
        regularised = _denoised if prior.shared and correlated else _shrunk
        covariance = regularised(prior.factor @ stretch @ prior.factor.T, rows if correlated else 0)
        if free:
            nu, scale = _degrees_of_freedom(*_spectra(offsets, several, partition), prior.shared)
            if not (prior.shared and math.isinf(nu)):
                log_growth = np.linalg.slogdet(covariance)[1] - 2 * prior.log_volume
                covariance *= scale / math.exp(log_growth / len(covariance))
    alpha = concentration(len(partition.used), len(partition.Z))
    return ConjugatePrior(prior.mean + prior.factor @ shift, covariance, kappa, nu, alpha)


def _locations(partition: Partition) -> tuple[Floats, float]:
    """The centre of the components' means, and kappa by MacKay's fixed point."""
    slots, used, dim = partition.slots, partition.used, partition.Z.shape[1]
    used = used[_typical(slots.means[used])]
    counts = slots.counts[used]
    shrinkage = counts / (counts + slots.kappa)
    averages = slots.means[used] / shrinkage[:, None]
    if partition.prior.shared:
        centre = shrinkage @ averages / shrinkage.sum()
        squares = ((averages - centre) ** 2).sum(axis=1)
    else:
        roots = slots.roots[used] * np.sqrt(1 + counts / slots.nu)[:, None, None]
        weighted = roots * np.sqrt(shrinkage)[:, None, None]
        stacked, pulls = weighted.reshape(-1, dim), (weighted @ averages[..., None]).ravel()
        precision = stacked.T @ stacked
        centre = np.linalg.solve(precision + 1e-12 * (1 + np.trace(precision)) * np.eye(dim), pulls @ stacked)
        squares = ((roots @ (averages - centre)[..., None]) ** 2).sum(axis=(1, 2))
    # The centre uses up one component. Two made-up coordinates keep kappa finite when that is all there is.
    return centre, float((dim * (shrinkage.sum() - shrinkage.mean()) + 2) / (shrinkage**2 @ squares + 2))


def _pooled(offsets: Floats, partition: Partition) -> Floats:
    """The shared covariance, whitened. A trace of the last one keeps it from vanishing."""
    return (offsets.T @ offsets + 0.1 * np.eye(offsets.shape[1])) / (len(offsets) - len(partition.used) + 0.1)


def _stretch(averages: Floats, components: Ints, partition: Partition) -> Floats:
    """One step of the prior's covariance, whitened, where each component has its own."""
    slots = partition.slots
    counts, roots = slots.counts[components], slots.roots[components]
    # Sherman-Morrison takes the mean's part out of each scatter, as one more row of its root.
    along = roots @ (averages * np.sqrt(1 / (1 / counts + 1 / slots.kappa) / slots.nu)[:, None])[..., None]
    rest = np.sqrt(np.maximum(1 - along.mT @ along, 1e-9))
    roots = np.concatenate([roots, along.mT @ roots / rest], axis=1)
    posterior_nus = slots.nu + counts - 1
    stacked = (roots * np.sqrt(posterior_nus / posterior_nus.sum())[:, None, None]).reshape(-1, roots.shape[2])
    shares, axes = np.linalg.eigh(stacked.T @ stacked)
    return (axes * _step(shares, len(components) * slots.nu / (counts - 1).sum())) @ axes.T


def _step(shares: Floats, odds: Floats | float) -> Floats:
    """At the optimum, the prior's mean share in the components' posterior scatter has odds K nu to n."""
    return np.clip(odds * (1 - shares) / np.maximum(shares, 1e-100), 1e-3, 1e3)


def _shrunk(covariance: Floats, rows: float) -> Floats:
    """Correlations cut by the share of them that is noise in so many rows (Schäfer and Strimmer, 2005)."""
    variances = np.maximum(np.diag(covariance), SMALLEST_VARIANCE)
    squares = (covariance**2 / np.outer(variances, variances))[np.triu_indices(len(variances), 1)]
    signal, noise = rows * squares.sum(), ((1 - squares) ** 2).sum()
    kept = min(1 - noise / signal, 1 - 1e-9) if signal > noise + 2 * math.sqrt(2 * noise) else 0.0
    return kept * covariance + np.diag(variances - kept * np.diag(covariance))


def _denoised(covariance: Floats, rows: float) -> Floats:
    """Low rank plus diagonal: the correlations' eigenvalues that noise in so many rows explains are set to their mean.

    Those are the ones between the edges of the Marchenko-Pastur law.
    """
    spreads = np.sqrt(np.maximum(np.diag(covariance), SMALLEST_VARIANCE))
    values, axes = np.linalg.eigh(covariance / np.outer(spreads, spreads))
    edge = (math.sqrt(len(values)) + 1) / math.sqrt(rows)
    noise = (values < (1 + edge) ** 2) & ((values > (1 - edge) ** 2) | (edge > 0.7))
    if noise.all():
        return np.diag(spreads**2)
    values[noise] = values[noise].sum() / max(noise.sum(), 1)
    axes *= spreads[:, None]
    return (axes * np.maximum(values, 1e-9)) @ axes.T


def _spectra(offsets: Floats, components: Ints, partition: Partition) -> tuple[Ints, Floats]:
    """For some components of every size: the degrees of freedom of their scatter, and its (K, dim) eigenvalues."""
    counts, members = partition.slots.counts, partition.members()
    chosen = components[np.argsort(-counts[components], kind="stable")][
        :: math.ceil(len(components) / COMPONENTS_FOR_NU)
    ]
    spectra = np.zeros((len(chosen), offsets.shape[1]))
    for spectrum, k in zip(spectra, chosen, strict=True):
        rows = offsets.take(members[k], axis=0)
        values = np.linalg.eigvalsh(rows @ rows.T if len(rows) < len(spectrum) else rows.T @ rows)
        spectrum[: len(values)] = values
    return counts[chosen] - 1, np.maximum(spectra, 1e-12)


def _degrees_of_freedom(counts: Ints, spectra: Floats, was_shared: bool) -> tuple[float, float]:
    """The nu of greatest evidence, and the factor on the covariance that goes with it."""
    n, dim = counts.sum(), spectra.shape[1]
    nus = dim - 1 + EXCESSES * max(1, dim / 16) ** np.linspace(0, 1, len(EXCESSES))
    posterior_nus, pooled = nus[:, None] + counts, spectra.sum() / (n * dim)
    psis = nus * (pooled if was_shared else 1.0)
    for _ in range(6):
        shares = (psis[:, None, None] / (psis[:, None, None] + spectra)).mean(axis=2)
        psis *= _step((shares * posterior_nus).sum(axis=1) / posterior_nus.sum(axis=1), len(counts) * nus / n)
    log_determinants = np.log1p(spectra / psis[:, None, None]).sum(axis=2)
    sizes, repeats = np.unique(counts, return_counts=True)
    halves = (nus[:, None] - np.arange(dim)) / 2
    evidences = gammaln(halves[..., None] + sizes / 2).sum(axis=1) @ repeats - len(counts) * gammaln(halves).sum(axis=1)
    evidences -= (n * dim * np.log(psis) + (posterior_nus * log_determinants).sum(axis=1)) / 2
    best = int(np.argmax(evidences))
    if evidences[best] - MIN_GAIN_OF_NU < -n * dim * (math.log(2 * pooled) + 1) / 2:
        return math.inf, float(pooled)
    return float(nus[best]), float(psis[best] / nus[best])
