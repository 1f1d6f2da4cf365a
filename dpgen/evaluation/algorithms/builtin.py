"""What the ready-made algorithms share.

Each imports its library inside ``fit``, so that a process which only reads stored runs never loads it.
"""

import dataclasses
import math
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from dpgen.arrays import Floats
from dpgen.checks import number, set_fields, whole
from dpgen.errors import SpecError
from dpgen.evaluation.algorithms import TRUE_K, CannotRun, Fit, Given
from dpgen.machine import memory_shortfall

ClusterCount = int | Literal["true_k"]
_warm: set[type] = set()


@dataclass(frozen=True)
class Builtin:
    """A subclass gives ``fit``. Fields annotated as numbers are checked to be positive."""

    def __post_init__(self) -> None:
        for field in dataclasses.fields(self):
            key, value = f"algorithm.{field.name}", getattr(self, field.name)
            if field.type == ClusterCount and isinstance(value, str):
                if value != TRUE_K:
                    raise SpecError(f"{key} must be {TRUE_K} or a whole number from 1 up, got {value!r}")
            elif field.type in (int, ClusterCount) or (field.type == int | None and value is not None):
                set_fields(self, **{field.name: whole(key, value)})
            elif field.type is float or (field.type == float | None and value is not None):
                set_fields(self, **{field.name: number(key, value)})

    @property
    def given_k(self) -> bool:
        return getattr(self, "n_clusters", None) == TRUE_K

    def memory(self, n: int, dim: int) -> float:
        """About how many bytes a fit takes, beside X."""
        return 8.0 * n * (2 * dim + 10)

    def check_size(self, n: int, dim: int) -> None:
        if shortfall := memory_shortfall(8 * n * dim + self.memory(n, dim)):
            advice = "; algorithm.fit_rows=5000 fits a sample and predicts the rest" * hasattr(self, "fit_rows")
            raise CannotRun(f"a fit of {n:,} rows {shortfall}{advice}")
        if n > (most := getattr(self, "max_rows", n)):
            raise CannotRun(f"its time grows about as n squared, and {n:,} rows exceed algorithm.max_rows={most:_}")

    def warm_up(self) -> None:
        if type(self) not in _warm:
            type(self)().cluster(np.random.default_rng(0).standard_normal((12, 2)), Given(0, k=2))
            _warm.add(type(self))

    def cluster(self, X: Floats, given: Given) -> Fit:
        if (X[0] == X[-1]).all() and (X[0] == X).all():  # one row, or one repeated, which libraries refuse
            return Fit(np.zeros(len(X), dtype=int), True, predict=lambda rows: np.zeros(len(rows), dtype=int))
        return self.fit(X, given)

    def fit(self, X: Floats, given: Given) -> Fit:
        raise NotImplementedError


def cluster_count(setting: Any, given: Given, X: Floats) -> int:
    return min(len(X), (given.k or 1) if setting == TRUE_K else setting)


def overall_units(X: Floats) -> tuple[Floats, float]:
    """The centre, and one scale for all columns. Mixtures need it, since their ``reg_covar`` is absolute."""
    return X.mean(axis=0), float(np.sqrt(X.var(axis=0).mean()))


def residual_variance(X: Floats, centres: int, seed: int) -> float:
    """Variance per coordinate around a k-means fit: a label-blind guess at a cluster's width."""
    from sklearn.cluster import KMeans

    return max(KMeans(min(centres, math.ceil(len(X) / 2)), random_state=seed).fit(X).inertia_ / X.size, 1e-12)
