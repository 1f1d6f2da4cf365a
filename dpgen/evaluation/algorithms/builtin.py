"""What the ready-made algorithms share.

Each imports its library inside ``fit``, so that a process which only reads stored runs never loads it.
"""

import dataclasses
import math
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

import numpy as np

from dpgen.arrays import Floats
from dpgen.checks import number, set_fields, whole
from dpgen.errors import SpecError
from dpgen.evaluation.algorithms import TRUE_K, Algorithm, CannotRun, Fit, Given
from dpgen.evaluation.dependencies import code_version, package_versions
from dpgen.evaluation.records import AlgorithmRecord
from dpgen.machine import memory_shortfall
from dpgen.plugins import import_path, is_builtin, name_of, settings_of, without_defaults

ClusterCount = int | Literal["true_k"]
_warm: set[type] = set()


@dataclass(frozen=True)
class Builtin(Algorithm):
    """A subclass gives ``fit``. Fields annotated as numbers are checked to be positive.

    Three fields have a meaning here: ``n_clusters``, ``fit_rows`` and ``max_rows``.
    """

    libraries: ClassVar[tuple[str, ...]] = ("scikit-learn",)
    """The distributions that it needs, whose versions are part of a run."""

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
        return vars(self).get("n_clusters") == TRUE_K

    def describe(self) -> AlgorithmRecord:
        name, parameters, builtin = name_of(self), settings_of(self), is_builtin(self)
        return AlgorithmRecord(
            name=name,
            kind="builtin" if builtin else "python",
            target=name if builtin else import_path(type(self)),
            parameters=parameters,
            arguments=without_defaults(type(self), parameters),
            given_k=self.given_k,
            depends_on={"code": code_version(type(self))} | package_versions("numpy", "scipy", *self.libraries),
        )

    def rows_to_fit(self, n: int) -> int:
        return min(n, vars(self).get("fit_rows") or n)

    def memory(self, n: int, dim: int) -> float:
        return 8.0 * n * (2 * dim + 10)

    def check_size(self, n: int, dim: int) -> None:
        if shortfall := memory_shortfall(8 * n * dim + self.memory(n, dim)):
            advice = "; algorithm.fit_rows=5000 fits a sample and predicts the rest"
            raise CannotRun(f"a fit of {n:,} rows {shortfall}{advice if 'fit_rows' in vars(self) else ''}")
        if n > (most := vars(self).get("max_rows", n)):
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
