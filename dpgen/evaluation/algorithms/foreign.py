"""A user's own estimator or function, as an algorithm."""

import contextlib
import copy
import functools
import inspect
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from dpgen.arrays import Floats
from dpgen.checks import one_of, set_fields
from dpgen.errors import SpecError
from dpgen.evaluation.algorithms import TRUE_K, Algorithm, Fit, Given
from dpgen.evaluation.dependencies import code_version
from dpgen.evaluation.records import AlgorithmRecord
from dpgen.plugins import arguments_for, import_path, parameters_of, plain, settings_of, without_defaults

FILLED_IN = {"k": TRUE_K, "seed": None, "random_state": None}
"""Arguments that need no default, since the run gives them a value."""


@dataclass(frozen=True)
class Foreign(Algorithm):
    """``target(**arguments)`` makes an estimator, or ``target(X, **arguments)`` gives labels.

    A ``random_state`` or ``seed`` that is left unset gets the run's seed. An argument that is "true_k" gets
    the true number of clusters, and so does a function's ``k`` that has no default.
    """

    target: Any
    arguments: dict[str, Any] = field(default_factory=dict)

    @property
    def given_k(self) -> bool:
        return any(_is_true_k(value) for value in self._all_arguments().values())

    def describe(self) -> AlgorithmRecord:
        code, parameters = self._code_and_parameters()
        return AlgorithmRecord(
            name=getattr(self.target, "__name__", type(self.target).__name__),
            kind="python",
            target=import_path(code),
            parameters=parameters,
            arguments=self._arguments_to_rebuild(code, parameters),
            given_k=self.given_k,
            depends_on={"code": code_version(code)},
        )

    def _code_and_parameters(self) -> tuple[Any, dict[str, Any]]:
        """A class with arguments is known by the object that they make, so that both spellings are one algorithm."""
        target = self.target
        if inspect.isclass(target):
            with contextlib.suppress(Exception):  # it needs the run's values, or the fit will tell what is wrong
                filled = {key: value for key, value in self._all_arguments().items() if key in FILLED_IN}
                first, second = (_state(target(**filled | self.arguments)) for _ in range(2))
                if first == second:  # else it draws a random number, say, and would be a new algorithm each time
                    # A get_params may leave arguments out, as scikit-learn's does with **kwargs.
                    return target, (plain(self.arguments) if hasattr(target, "get_params") else {}) | first
        if inspect.ismethod(target):
            return type(target.__self__), _state(target.__self__) | {"method": target.__name__} | plain(self.arguments)
        if isinstance(target, functools.partial):
            return target.func, plain({"arguments": target.args} | target.keywords)
        if hasattr(target, "__qualname__"):
            return target, plain(_enclosed_settings(target) | self._all_arguments())
        return type(target), _state(target) | plain(self.arguments)

    def _arguments_to_rebuild(self, code: Any, parameters: dict[str, Any]) -> dict[str, Any] | None:
        """None unless they can be written down, and would make this very algorithm."""
        if code is self.target:
            return without_defaults(code, plain(self.arguments)) if _is_literal(self.arguments) else None
        arguments = without_defaults(code, parameters)
        if _is_estimator(self.target) and _is_literal([self._all_arguments().get(name) for name in arguments]):
            with contextlib.suppress(Exception):  # it keeps its arguments under other names
                return arguments if _state(code(**arguments)) == parameters else None
        return None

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
        converged = bool(model.converged_) if hasattr(model, "converged_") else None
        return Fit(labels, converged, probabilities=getattr(model, "predict_proba", None))

    def search_space(self, n: int, dim: int) -> dict[str, Any]:
        """The target's own ``search_space``: a dict, or a function or method of n and dim."""
        owner = self.target.__self__ if inspect.ismethod(self.target) else self.target
        if inspect.isclass(owner) and inspect.isfunction(inspect.getattr_static(owner, "search_space", None)):
            owner = owner(**{k: v for k, v in self._all_arguments().items() if k in FILLED_IN} | self.arguments)
        space: Any = getattr(owner, "search_space", {})
        return space(n, dim) if callable(space) else space

    def with_settings(self, changes: dict[str, Any]) -> "Foreign":
        target, key = self.target, "algorithm.search_space"
        if inspect.isclass(target) or not _is_estimator(target):
            return Foreign(target, self.arguments | arguments_for(key, target, changes))
        for name in changes:
            one_of("key", name, self._all_arguments(), prefix=f"{key}.")
        return Foreign(_unfitted_copy(target, changes))

    def _all_arguments(self) -> dict[str, Any]:
        target = self.target
        if _is_estimator(target) and not inspect.isclass(target):
            return target.get_params() if hasattr(target, "get_params") else getattr(target, "__dict__", {})
        defaults = {
            name: FILLED_IN[name] if parameter.default is parameter.empty else parameter.default
            for name, parameter in (parameters_of(target) or {}).items()
            if name in FILLED_IN or parameter.default is not parameter.empty
        }
        return defaults | self.arguments


def _state(estimator: Any) -> dict[str, Any]:
    """All that a copy of it starts with."""
    is_copied_whole = hasattr(estimator, "__dict__") and not hasattr(estimator, "get_params")
    return settings_of(estimator) | (plain(vars(estimator)) if is_copied_whole else {})


def _enclosed_settings(function: Any) -> dict[str, Any]:
    """The numbers and words that a function was made with, as by ``def make(eps): return lambda X: ...``."""
    if not (inspect.isfunction(function) and "<locals>" in function.__qualname__):
        return {}
    enclosed = inspect.getclosurevars(function).nonlocals
    return {name: value for name, value in enclosed.items() if np.isscalar(value)}


def _is_literal(value: Any) -> bool:
    if isinstance(value, list | tuple | dict):
        return all(map(_is_literal, value.values() if isinstance(value, dict) else value))
    return value is None or np.isscalar(value)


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


def adapt(target: Any, arguments: dict[str, Any] | None = None) -> Foreign:
    """An algorithm from a scikit-learn-style estimator or class, or from a function of X."""
    if isinstance(target, functools.partial) and not target.args:
        return adapt(target.func, target.keywords | (arguments or {}))
    if not (_is_estimator(target) or (callable(target) and not inspect.isclass(target))):
        raise SpecError(f"algorithm must have fit_predict or fit, or be a function from X to labels; got {target!r}")
    return Foreign(target, arguments or {})
