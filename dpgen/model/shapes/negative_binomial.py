import functools
import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np
from numpy.random import Generator

from dpgen.arrays import Columns, Floats, Ints
from dpgen.checks import number, set_fields
from dpgen.model.bases import Base
from dpgen.model.categorical import Categoricals
from dpgen.model.clusters import Clusters, log_sum_exp
from dpgen.model.components import Components, Spherical
from dpgen.model.shapes import Shape

STEP = 1 / 16
LOG_MEANS = np.arange(-9, 7, STEP)
"""Every count's mean is rounded to this grid. A draw is then a look-up in one of a few tables, which is several
times faster than a gamma and a Poisson draw, and the density is exactly that of the rounded means."""
DEPTHS = np.linspace(-2.25, 2.25, 16)
"""The values of a row's standardised log depth. They are finitely many, so that the density is a sum."""
DEPTH_CHANCES = np.exp(-(DEPTHS**2) / 2) / np.exp(-(DEPTHS**2) / 2).sum()


@dataclass(frozen=True)
class NegativeBinomial(Shape):
    """Overdispersed counts, as of genes in cells: a count of mean m has variance m + dispersion * m**2.

    A cluster's mean under the base is its log fold change from the columns' own abundances, whose logs have sd
    ``abundance``. A row of median depth has ``depth`` counts a column, and log depths have sd ``depth_variation``.
    """

    name: ClassVar[str] = "negative_binomial"
    continuous: ClassVar[bool] = False
    independent: ClassVar[bool] = False
    default_base: ClassVar[str] = "low_rank"
    default_preprocess: ClassVar[tuple[str, ...]] = ("log_normalize", "pca")
    depth: float = 3.0
    depth_variation: float = 0.5
    dispersion: float = 0.3
    abundance: float = 1.3

    def __post_init__(self) -> None:
        set_fields(
            self,
            depth=number("shape.depth", self.depth, 0.01, 100),
            depth_variation=number("shape.depth_variation", self.depth_variation, 0, 2),
            dispersion=number("shape.dispersion", self.dispersion, 1e-4, 5),
            abundance=number("shape.abundance", self.abundance, 0, 5),
        )

    def clusters(self, rng: Generator, components: Components) -> "NegativeBinomialClusters":
        dim: int = components.means.shape[1]
        return NegativeBinomialClusters(self, components, self.abundance * rng.standard_normal(dim))

    def stored_clusters(self, columns: Columns) -> "NegativeBinomialClusters":
        log_rates = columns["log_rate"]
        return NegativeBinomialClusters(self, Spherical(log_rates, 0.0), np.zeros(log_rates.shape[1]))

    def outliers(self, base: Base, dim: int, typical_rows: Callable[[], Floats]) -> "GeometricOutliers":
        return GeometricOutliers(typical_rows().mean(axis=0) + 1e-3)

    def stored_outliers(self, columns: Columns) -> "GeometricOutliers":
        return GeometricOutliers(columns["outlier_mean"])


@dataclass(frozen=True, eq=False)
class NegativeBinomialClusters(Clusters):
    shape: NegativeBinomial
    effects: Components
    log_abundances: Floats  # (dim,)
    effect_size: float = 1.0

    @functools.cached_property
    def _log_rates(self) -> Floats:
        return self.log_abundances + self.effect_size * self.effects.means

    @functools.cached_property
    def _levels(self) -> Ints:
        """(K, dim) places on the grid at the median depth. They may lie below it."""
        log_rates = self._log_rates
        log_means = log_rates - log_sum_exp(log_rates[..., None]) + math.log(self.shape.depth * log_rates.shape[1])
        return np.rint((log_means.clip(-30, 30) - LOG_MEANS[0]) / STEP).astype(np.int16)

    @functools.cached_property
    def _shifts(self) -> Ints:
        return np.rint(self.shape.depth_variation * DEPTHS / STEP).astype(np.int16)

    @functools.cached_property
    def means(self) -> Floats:
        grid = np.exp(LOG_MEANS)
        by_depth = (grid.take(self._levels + shift, mode="clip") for shift in self._shifts)
        return np.asarray(sum(chance * means for chance, means in zip(DEPTH_CHANCES, by_depth, strict=True)))

    @property
    def numbers_each(self) -> int:
        return len(DEPTHS) * len(self.log_abundances)

    @property
    def work(self) -> int:
        return len(self._levels) * self.numbers_each // 4

    def sample(self, rng: Generator, labels: Ints, rows: Ints | range, out: Floats) -> None:
        depths = np.searchsorted(np.cumsum(DEPTH_CHANCES)[:-1], rng.spawn(1)[0].random(len(out)))
        laws, step = _count_laws(self.shape.dispersion), max(1, 2**15 // out.shape[1])
        for start in range(0, len(out), step):  # in strips that stay in the cache
            here = slice(start, start + step)
            levels = self._levels.take(labels[here], axis=0) + self._shifts[depths[here], None]
            out[here] = laws.sample(rng, levels.clip(0, len(LOG_MEANS) - 1, out=levels))

    @functools.cached_property
    def _linear_terms(self) -> tuple[Floats, Floats]:
        """For each cluster and depth: what each count multiplies in the log probability, and what is added."""
        levels = (self._levels[:, None] + self._shifts[:, None]).reshape(-1, len(self.log_abundances))
        per_count, constants = _log_terms(LOG_MEANS, self.shape.dispersion)
        sums = constants.take(levels, mode="clip").sum(axis=1) + np.tile(np.log(DEPTH_CHANCES), len(self._levels))
        return per_count.take(levels, mode="clip"), sums

    def log_densities(self, X: Floats, rows: Ints | range) -> Floats:
        per_count, constants = self._linear_terms
        by_depth = (per_count @ X.T + constants[:, None]).reshape(-1, len(DEPTHS), len(X))
        return log_sum_exp(by_depth) + _log_coefficients(X, self.shape.dispersion).sum(axis=1)

    def scaled(self, by: float) -> "NegativeBinomialClusters":
        """The noise of counts is given, so the clusters move closer together instead."""
        return replace(self, effects=self.effects.scaled(by), effect_size=self.effect_size / by)

    def split(self, size: int, parts_of: Callable[[Components], Components]) -> "NegativeBinomialClusters":
        return replace(self, effects=parts_of(self.effects))

    def columns(self) -> Columns:
        return {"mean": self.means, "log_rate": self._log_rates}


def _log_terms(log_means: Floats, dispersion: float) -> tuple[Floats, Floats]:
    """a and b in log P(x) = a x + b + a term in x alone."""
    log_odds = log_means + math.log(dispersion)
    return -np.logaddexp(0, -log_odds), -np.logaddexp(0, log_odds) / dispersion


def _log_coefficients(counts: Floats, dispersion: float) -> Floats:
    from scipy.special import gammaln

    return gammaln(counts + 1 / dispersion) - gammaln(counts + 1) - math.lgamma(1 / dispersion)


@functools.lru_cache(maxsize=4)
def _count_laws(dispersion: float) -> Categoricals:
    """One for each mean of the grid, up to the count beyond which less than 1e-13 of it lies."""
    means = np.exp(LOG_MEANS)
    lengths = (means + 8 * np.sqrt(means + dispersion * means**2) + 30 * (1 + dispersion * means)).astype(int)
    counts = np.arange(lengths[-1], dtype=float)
    coefficients = _log_coefficients(counts, dispersion)
    terms = zip(lengths, *_log_terms(LOG_MEANS, dispersion), strict=True)
    return Categoricals(np.exp(coefficients[:length] + a * counts[:length] + b) for length, a, b in terms)


@dataclass(frozen=True, eq=False)
class GeometricOutliers:
    """Independent geometric counts: of all laws on the counts with these means, the one of greatest entropy."""

    mean: Floats  # (dim,)

    def sample(self, rng: Generator, count: int) -> Floats:
        return np.floor(rng.standard_exponential((count, len(self.mean))) / np.log1p(1 / self.mean))

    def log_density(self, X: Floats) -> Floats:
        return -X @ np.log1p(1 / self.mean) - np.log1p(self.mean).sum()

    def columns(self) -> Columns:
        return {"outlier_mean": self.mean}
