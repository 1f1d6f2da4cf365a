"""A user's own estimator or function, as an algorithm."""

import copy
import functools
import inspect
from dataclasses import dataclass, field
from typing import Any

from dpgen.arrays import Floats
from dpgen.checks import set_fields
from dpgen.errors import SpecError
from dpgen.evaluation.algorithms import TRUE_K, Algorithm, Fit, Given
from dpgen.fingerprint import code_hash
from dpgen.plugins import digest, fields_of, plain


@dataclass(frozen=True)
class Foreign:
    """``target(**arguments)`` makes an estimator, or ``target(X, **arguments)`` gives labels.

    A ``random_state`` or ``seed`` that is left unset gets the run's seed. An argument that is "true_k" gets
    the true number of clusters, and so does a function's ``k`` that has no default.
    """

    name: str
    target: Any
    arguments: dict[str, Any] = field(default_factory=dict)

    def settings(self) -> dict[str, Any]:
        return self._settings

    @functools.cached_property
    def _settings(self) -> dict[str, Any]:
        code = getattr(self.target, "py_func", self.target)  # what numba compiled
        if inspect.isclass(code) or inspect.isfunction(code):
            return plain(self.arguments) | {"code": code_hash(code)}
        if isinstance(self.target, functools.partial):
            return plain(self.target) | {"code": digest(plain(self.target))[:16]}
        owner = getattr(self.target, "__self__", self.target)
        method = {} if owner is self.target else {"method": self.target.__name__}
        return {"code": code_hash(type(owner))} | fields_of(owner) | method | plain(self.arguments)

    @property
    def given_k(self) -> bool:
        return any(_is_true_k(value) for value in self._all_arguments().values())

    def check_size(self, n: int, dim: int) -> None:
        """Its needs are unknown, so it is left to try."""

    def warm_up(self) -> None:
        """Unpickling has imported it. A trial fit could have effects that its owner does not expect."""

    def cluster(self, X: Floats, given: Given) -> Fit:
        filled = {
            key: given.k if _is_true_k(value) else given.seed
            for key, value in self._all_arguments().items()
            if _is_true_k(value) or (value is None and key.rpartition("__")[2] in ("random_state", "seed"))
        }
        if inspect.isclass(self.target):
            model: Any = self.target(**self.arguments | filled)
        elif _is_estimator(self.target):
            model = _unfitted_copy(self.target, filled)
        else:
            return Fit(self.target(X, **self.arguments | filled))
        if hasattr(model, "fit_predict"):
            labels = model.fit_predict(X)
        else:
            model.fit(X)
            labels = model.labels_ if hasattr(model, "labels_") else model.predict(X)
        return Fit(labels, bool(model.converged_) if hasattr(model, "converged_") else None)

    def _all_arguments(self) -> dict[str, Any]:
        if _is_estimator(self.target) and not inspect.isclass(self.target):
            return (
                self.target.get_params() if hasattr(self.target, "get_params") else getattr(self.target, "__dict__", {})
            )
        required = {"k": TRUE_K, "seed": None, "random_state": None}
        try:
            parameters = inspect.signature(self.target).parameters
        except ValueError:  # compiled code may have no signature
            return self.arguments
        defaults = {
            name: required[name] if parameter.default is parameter.empty else parameter.default
            for name, parameter in parameters.items()
            if name in required or parameter.default is not parameter.empty
        }
        return defaults | self.arguments


def _is_true_k(value: Any) -> bool:
    return isinstance(value, str) and value == TRUE_K


def _is_estimator(target: Any) -> bool:
    return hasattr(target, "fit_predict") or hasattr(target, "fit")


def _unfitted_copy(estimator: Any, changes: dict[str, Any]) -> Any:
    if hasattr(estimator, "get_params"):
        from sklearn.base import clone

        return clone(estimator).set_params(**changes)
    model = copy.deepcopy(estimator)
    set_fields(model, **changes)
    return model


def as_algorithm(target: Any, name: str | None = None, arguments: dict[str, Any] | None = None) -> Algorithm:
    """An algorithm from an adapter, a scikit-learn-style estimator or class, or a function of X."""
    if isinstance(target, Algorithm) and not inspect.isclass(target):
        if name:
            target = copy.copy(target)
            set_fields(target, name=name)
        return target
    if isinstance(target, functools.partial) and not target.args:
        return as_algorithm(target.func, name, target.keywords)
    if not (_is_estimator(target) or (callable(target) and not inspect.isclass(target))):
        raise SpecError(f"algorithm must have fit_predict or fit, or be a function from X to labels; got {target!r}")
    return Foreign(name or getattr(target, "__name__", type(target).__name__), target, arguments or {})
