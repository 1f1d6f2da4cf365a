"""What stands between the clusters and the stored columns: outliers, noise columns, rotation and scales."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from dpgen.arrays import Columns, Floats
from dpgen.model.bases.dirichlet import Dirichlet
from dpgen.model.grouped_product import multiply_by_label
from dpgen.model.shapes.counts import Counts
from dpgen.model.shapes.gaussian import Gaussian


@dataclass(frozen=True, eq=False)
class BoxOutliers:
    """Uniform in a box."""

    low: Floats  # (dim,)
    high: Floats

    def sample(self, rng: Generator, count: int) -> Floats:
        return self.low + (self.high - self.low) * rng.random((count, len(self.low)))

    def log_density(self, X: Floats) -> Floats:
        widths = self.high - self.low
        inside = (abs(X - (self.low + self.high) / 2) <= widths * (0.5 + 1e-9)).all(axis=1)  # slack for rounding
        return np.where(inside, -np.log(widths).sum(), -np.inf)

    def columns(self) -> Columns:
        return {"outlier_low": self.low, "outlier_high": self.high}


@dataclass(frozen=True, eq=False)
class CountOutliers:
    """Documents that each have word chances of their own, fresh from the base: the Dirichlet-multinomial law."""

    concentration: Floats  # (dim,)
    shape: Counts

    def sample(self, rng: Generator, count: int) -> Floats:
        out = np.empty((count, len(self.concentration)))
        self.shape.sample(rng, Dirichlet(tuple(self.concentration)).draw(rng, *out.shape).means, out)
        return out

    def log_density(self, X: Floats) -> Floats:
        from scipy.special import gammaln

        words = (gammaln(X + self.concentration) - gammaln(self.concentration)).sum(axis=1)
        total = self.concentration.sum()
        return self.shape.log_orderings(X) + words + gammaln(total) - gammaln(total + self.shape.length)

    def columns(self) -> Columns:
        return {"outlier_concentration": self.concentration}


Outliers = BoxOutliers | CountOutliers


def outliers_from(columns: Columns, shape: object) -> Outliers | None:
    if "outlier_low" in columns:
        return BoxOutliers(columns["outlier_low"], columns["outlier_high"])
    if "outlier_concentration" in columns and isinstance(shape, Counts):
        return CountOutliers(columns["outlier_concentration"], shape)
    return None


@dataclass(frozen=True, eq=False)
class View:
    """A stored row is scales * (rotation @ [signal, noise_sd * normal deviates]). A part that is off is None."""

    noise_sd: Floats | None = None  # (noise columns,)
    rotation: Floats | None = None  # (columns, columns)
    scales: Floats | None = None  # (columns,)

    @classmethod
    def from_columns(cls, columns: Columns) -> "View":
        return cls(columns.get("noise_sd"), columns.get("rotation"), columns.get("scales"))

    def columns(self) -> Columns:
        return {name: values for name, values in vars(self).items() if values is not None}

    @property
    def noise_dims(self) -> int:
        return 0 if self.noise_sd is None else len(self.noise_sd)

    @property
    def transforms(self) -> bool:
        return self.rotation is not None or self.scales is not None

    def sample_noise(self, rng: Generator, count: int) -> Floats:
        assert self.noise_sd is not None
        return rng.standard_normal((count, self.noise_dims)) * self.noise_sd

    def transform(self, X: Floats) -> None:
        """Rotate and scale whole rows, in place."""
        if self.rotation is not None:
            multiply_by_label(X, self.rotation[None], np.zeros(len(X), dtype=np.int8))
        if self.scales is not None:
            X *= self.scales

    def signal_of(self, X: Floats) -> tuple[Floats, Floats]:
        """The signal in stored rows, and the part of their log density that all clusters share."""
        shared = np.zeros(len(X))
        if self.scales is not None:
            X, shared = X / self.scales, shared - np.log(self.scales).sum()
        if self.rotation is not None:
            X = X @ self.rotation
        if self.noise_sd is not None:
            X, noise = X[:, : -self.noise_dims], X[:, -self.noise_dims :]
            shared += Gaussian().log_density(noise / self.noise_sd) - np.log(self.noise_sd).sum()
        return X, shared

    def shown_vectors(self, vectors: Floats) -> Floats:
        """Means or velocities (K, dim) of the signal, in the stored columns."""
        shown = np.pad(vectors, ((0, 0), (0, self.noise_dims)))
        self.transform(shown)
        return shown

    def shown_covariances(self, factors: Floats) -> Floats:
        dim = factors.shape[1]
        padded = np.pad(factors, ((0, 0), (0, self.noise_dims), (0, self.noise_dims)))
        if self.noise_sd is not None:
            padded[:, dim:, dim:] = np.diag(self.noise_sd)
        shown = np.ascontiguousarray(padded.mT).reshape(-1, padded.shape[1])
        self.transform(shown)
        return shown.reshape(padded.shape).mT @ shown.reshape(padded.shape)
