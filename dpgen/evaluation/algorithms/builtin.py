"""What the ready-made algorithms share.

Each imports its library inside ``fit``, so that a process which only reads stored runs never loads it.
"""

import dataclasses
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from dpgen.arrays import Floats
from dpgen.checks import set_fields
from dpgen.evaluation.algorithms import TRUE_K, Algorithm, CannotRun, Fit, Given
from dpgen.evaluation.algorithms.fields import checked
from dpgen.evaluation.dependencies import code_version, package_versions
from dpgen.evaluation.records import AlgorithmRecord
from dpgen.machine import memory_shortfall
from dpgen.plugins import import_path, is_builtin, name_of, parameters_of, settings_of, without_defaults

_warm: set[type] = set()


@dataclass(frozen=True)
class Builtin(Algorithm):
    """A subclass gives ``fit``. Its fields are checked against their annotations.

    Three fields have a meaning here: ``n_clusters``, ``fit_rows`` and ``max_rows``.
    """

    libraries: ClassVar[tuple[str, ...]] = ("scikit-learn",)
    """The distributions that it needs, whose versions are part of a run."""

    def __post_init__(self) -> None:
        for field in dataclasses.fields(self):
            set_fields(self, **{field.name: checked(f"algorithm.{field.name}", field.type, getattr(self, field.name))})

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

    def estimator(self, library_class: Any, **computed: Any) -> Any:
        """An object of the library's class, given every field that is named as one of its parameters."""
        names = {field.name for field in dataclasses.fields(self)}.intersection(parameters_of(library_class) or ())
        return library_class(**{name: getattr(self, name) for name in names} | computed)


def cluster_count(setting: Any, given: Given, X: Floats) -> int:
    return min(len(X), (given.k or 1) if setting == TRUE_K else setting)
