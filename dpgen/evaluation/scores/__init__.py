"""How close predicted labels come to the truth: the one table of scores, which every output reads.

Rows that are outliers in truth are left out of partition scores. Rows that an algorithm calls noise
count as clusters of one row in pair and information scores, and are never matched with a true cluster.
"""

import functools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, ClassVar, Literal, Protocol, runtime_checkable

from numpy.typing import ArrayLike

from dpgen.errors import SpecError
from dpgen.evaluation.scores.contingency import Contingency
from dpgen.labels import encode_labels
from dpgen.plugins import registered

HEADLINE = ("ari", "ami", "nca", "accuracy")
"""These come first in every row."""


@runtime_checkable
class Score(Protocol):
    name: ClassVar[str]
    title: ClassVar[str]
    better: ClassVar[Literal["higher", "lower"] | None] = "higher"
    """None if algorithms cannot be ranked by it."""
    bounded: ClassVar[bool] = True
    """It is never above 1."""
    needs: ClassVar[Literal["clusters", "outliers", "probabilities"] | None] = "clusters"
    """What it means nothing without: true clusters, true outliers, or a soft answer and a soft truth."""
    reference: ClassVar[Literal["sample", "all rows"] | None] = None
    """Whether the Bayes-optimal labels are scored by it too. A sample of rows misses the small clusters."""
    fair_given_k: ClassVar[bool] = True
    """False if an algorithm that is told the true number of clusters gets it for free."""

    def of(self, table: Contingency) -> Any:
        """A JSON value, or None where the score is undefined."""
        ...


@functools.cache
def all_scores() -> dict[str, Score]:
    kinds = registered("score")
    return {name: kinds[name]() for name in dict.fromkeys([*HEADLINE, *kinds])}


class Scores(Mapping[str, Any]):
    """Read them as ``scores.ari`` or ``scores["ari"]``. A score that is undefined is None."""

    def __init__(self, values: Mapping[str, Any] | None = None) -> None:
        vars(self).update(dict.fromkeys(all_scores()) | dict(values or {}))

    def __getitem__(self, name: str) -> Any:
        return vars(self)[name]

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(f"there is no score called {name}")

    def __setattr__(self, name: str, value: Any) -> None:
        raise AttributeError("scores cannot be changed")

    def __iter__(self) -> Iterator[str]:
        return iter(vars(self))

    def __hash__(self) -> int:
        return hash(tuple(self[name] for name in HEADLINE))

    def __len__(self) -> int:
        return len(vars(self))

    def __repr__(self) -> str:
        return f"Scores({', '.join(f'{name}={value!r}' for name, value in self.items())})"


def score(truth: ArrayLike, predicted: ArrayLike) -> Scores:
    """Compare two labellings of the same rows. Labels are numbers or text; negative numbers mean noise."""
    true_codes, predicted_codes = encode_labels(truth, "truth"), encode_labels(predicted, "predicted")
    if len(true_codes) != len(predicted_codes):
        raise SpecError(f"truth has {len(true_codes):,} labels and predicted has {len(predicted_codes):,}")
    return Scores(scores_of(Contingency.of([(true_codes, predicted_codes)])))


def scores_of(table: Contingency, names: Iterable[str] | None = None) -> dict[str, Any]:
    chosen = all_scores().values() if names is None else [all_scores()[name] for name in names]
    has_clusters = len(table.true_labels) > 0
    return {each.name: each.of(table) if has_clusters or each.needs != "clusters" else None for each in chosen}


def best_scores(tables: Sequence[Contingency]) -> dict[str, Any]:
    """Against several reference labellings: each score's best, and the counts of the labelling with the best ARI."""
    each = [scores_of(table) for table in tables]
    best = dict(max(each, key=lambda scores: scores["ari"] or 0))
    for name, kind in all_scores().items():
        if kind.better and (values := [scores[name] for scores in each if scores[name] is not None]):
            best[name] = max(values) if kind.better == "higher" else min(values)
    return best
