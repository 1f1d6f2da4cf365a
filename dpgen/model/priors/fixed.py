import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

import numpy as np
from numpy.random import Generator

from dpgen.arrays import Floats
from dpgen.checks import number, numbers, one_of, set_fields, whole
from dpgen.errors import SpecError
from dpgen.model.priors.concentration import alpha_range
from dpgen.model.priors.finite import MAX_K, dirichlet_occupied, dirichlet_sticks, size_biased_order, sticks_of


@dataclass(frozen=True)
class Fixed:
    """``k`` components, whose weights are equal, given as a list, or drawn from Dirichlet(alpha, ..., alpha).

    ``k`` is 5 when unset, or the length of the list; ``alpha`` is 1. Few rows can leave a component empty.
    """

    name: ClassVar[str] = "fixed"
    alpha_range: ClassVar[tuple[float, float]] = (1e-6, 1e6)
    k: int | None = None
    weights: Literal["equal", "dirichlet"] | tuple[float, ...] = "equal"
    alpha: float | None = None

    def __post_init__(self) -> None:
        if isinstance(self.weights, str):
            one_of("prior.weights", self.weights, ["equal", "dirichlet"])
            set_fields(self, k=whole("prior.k", 5 if self.k is None else self.k, high=MAX_K))
        else:
            set_fields(self, weights=normalised("prior.weights", self.weights))
            if self.k not in (None, len(self.weights)):
                raise SpecError(f"prior.k={self.k} does not match the {len(self.weights)} prior.weights")
            set_fields(self, k=len(self.weights))
        if self.weights == "dirichlet":
            set_fields(self, alpha=number("alpha", 1 if self.alpha is None else self.alpha, *self.alpha_range))
        elif self.alpha is not None:
            raise SpecError("alpha and clusters apply to prior=fixed only with prior.weights=dirichlet; set prior.k")

    def sticks(self, rng: Generator) -> Iterator[Floats]:
        assert self.k
        if self.alpha is not None:
            yield from dirichlet_sticks(rng, self.k, self.alpha)
        elif self.weights == "equal":
            yield sticks_of(np.ones(self.k))
        else:
            weights = np.array(self.weights)
            yield sticks_of(weights[size_biased_order(rng, weights)])

    def expected_clusters(self, n: int) -> float:
        assert self.alpha
        return float(dirichlet_occupied(self.k, self.alpha, n))


def normalised(key: str, given: Any) -> tuple[float, ...]:
    """Positive weights that sum to 1. A warning tells when they had to be rescaled."""
    weights = np.array(numbers(key, given))
    if weights.ndim != 1 or not len(weights) or weights.min() <= 0:
        raise SpecError(f"{key} must be a list of positive numbers, got {given!r}")
    if abs(weights.sum() - 1) <= 1e-9:
        return tuple(weights.tolist())
    warnings.warn(f"{key} sum to {weights.sum():.10g}, so they were normalised to sum to 1", stacklevel=4)
    return tuple((weights / weights.sum()).tolist())


alpha_range.register(Fixed, lambda prior: prior.alpha_range)
