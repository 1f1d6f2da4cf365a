"""Discrete laws: drawing from many at once, and the columns of a row that take few values."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.random import Generator

from dpgen.arrays import Columns, Floats, Ints
from dpgen.model.sticks import Ruler

LOG_TINY = -700.0
"""Stands for the log of 0 in a matrix product, where 0 times infinity is not defined."""


class Categoricals:
    """Laws on 0, 1, 2, ..., each given by its probabilities. They lie end to end, law i from i to i + 1."""

    def __init__(self, laws: Iterable[Floats]) -> None:
        ends = [index + (sums := np.cumsum(law)) / sums[-1] for index, law in enumerate(laws)]
        self._starts = np.cumsum([0, *map(len, ends[:-1])], dtype=np.int32)
        self._ruler = Ruler(np.concatenate(ends), 2**24)

    def sample(self, rng: Generator, laws: Ints) -> Ints:
        """One draw from each of these laws, in an array of their shape."""
        places = rng.random(laws.shape)
        places += laws
        values = self._ruler.find(places.ravel()).reshape(laws.shape)
        values -= self._starts.take(laws, mode="clip")
        return values


@dataclass(frozen=True, eq=False)
class DiscreteColumns:
    """Variables of few levels, independent of each other and of the continuous columns given the subcluster.

    A variable shows in one stored column or, one-hot, in several. Outliers take each level equally often.
    """

    chances: Floats  # (subclusters, variables, levels); 0 beyond a variable's last level
    positions: Ints  # (columns,) where each stands among all the stored columns
    variables: Ints  # (columns,) which variable each shows
    values: Floats  # (columns, levels) what each holds at each level; NaN beyond the last

    @classmethod
    def from_columns(cls, table: Columns, shared: Columns) -> "DiscreteColumns | None":
        if "level_chances" not in table:
            return None
        return cls(
            table["level_chances"], *(shared[f"discrete_{name}"] for name in ("positions", "variables", "values"))
        )

    def shared(self) -> Columns:
        return {f"discrete_{name}": vars(self)[name] for name in ("positions", "variables", "values")}

    @cached_property
    def _with_outliers(self) -> Floats:
        exists = np.zeros(self.chances.shape[1:])
        exists[self.variables] = ~np.isnan(self.values)
        return np.concatenate([self.chances, (exists / exists.sum(axis=1, keepdims=True))[None]])

    @cached_property
    def _laws(self) -> Categoricals:
        return Categoricals(self._with_outliers.reshape(-1, self.chances.shape[2]))

    def sample(self, rng: Generator, subclusters: Ints) -> Floats:
        """(n, columns). Subcluster -1 is the outliers."""
        count, variables, levels = self._with_outliers.shape
        drawn = self._laws.sample(rng, (subclusters % count)[:, None] * variables + np.arange(variables))
        return self.values.take(drawn[:, self.variables] + levels * np.arange(len(self.values)), mode="clip")

    @cached_property
    def _log_chances(self) -> Floats:
        with np.errstate(divide="ignore"):
            return np.maximum(np.log(self._with_outliers), LOG_TINY).reshape(len(self._with_outliers), -1)

    def log_probabilities(self, X: Floats) -> Floats:
        """(subclusters + 1, n) for these columns X of the rows. The last is for the outliers."""
        mismatches = np.zeros((*self.chances.shape[1:], len(X)))
        for variable, values, column in zip(self.variables, self.values, X.T, strict=True):
            mismatches[variable] += values[:, None] != column
        matches = mismatches == 0
        return np.where(matches.any(axis=1).all(axis=0), self._log_chances @ matches.reshape(-1, len(X)), -np.inf)

    @property
    def means(self) -> Floats:
        """(subclusters, columns)"""
        return (self.chances[:, self.variables] * np.nan_to_num(self.values)).sum(axis=2)

    def scaled(self, by: float) -> "DiscreteColumns":
        """Flatter, as the density of a Gaussian is when it is widened by this factor."""
        odds = (self.chances / self.chances.max(axis=2, keepdims=True)) ** (1 / by**2)
        return replace(self, chances=odds / odds.sum(axis=2, keepdims=True))

    def continuous_positions(self, columns: int) -> Ints:
        return np.delete(np.arange(columns), self.positions)
