"""What algorithms can be ranked by: the table of scores, and the two costs of a fit."""

from dataclasses import dataclass
from typing import Any

from dpgen.checks import one_of
from dpgen.evaluation.records import Run
from dpgen.evaluation.scores import all_scores
from dpgen.reporting.wording import number, significant

COSTS = {"seconds": "seconds", "peak_memory_mb": "peak memory in MB"}


@dataclass(frozen=True)
class Metric:
    """The fields mean what those of a ``Score`` do."""

    name: str
    title: str
    lower_is_better: bool
    bounded: bool = False
    needs: str | None = None
    fair_given_k: bool = True

    @property
    def worst(self) -> float | None:
        """What a run without a value counts as. None if there is no limit to how bad a value can be."""
        if self.lower_is_better:
            return 1.0 if self.bounded else None
        return 0.0

    def of(self, run: Run) -> float | None:
        if not run.ok:
            return None
        return vars(run.fit)[self.name] if self.name in COSTS else run.scores[self.name]

    def is_cut_short(self, run: Run) -> bool:
        return self.name == "seconds" and run.fit.status == "timeout"

    def at_least(self, run: Run) -> float | None:
        """The value, or the lower bound on it that a time limit gives."""
        return run.fit.timeout if self.is_cut_short(run) else self.of(run)

    def shown(self, value: float | None, digits: int = 3) -> str:
        """Costs range over many powers of ten, so their digits are significant ones."""
        return significant(value, digits) if self.name in COSTS else number(value, digits)

    def optimal(self, run: Run) -> float | None:
        """What the Bayes-optimal labels score on the run's dataset."""
        return run.reference.scores.get(self.name)

    def applies(self, runs: list[Run]) -> bool:
        """To the dataset of these runs. One on which they all failed stays in, to count against them."""
        finished = [run for run in runs if run.ok]
        if self.needs == "outliers":
            if not finished:  # only generated data are known to have no outliers
                return bool(runs[0].dataset.origin.spec.get("outliers") != 0)
            return any(run.scores["outlier_recall"] is not None for run in finished)
        return not finished or any(self.of(run) is not None for run in finished)


def all_metrics() -> dict[str, Metric]:
    scores = [
        Metric(name, score.title, score.better == "lower", score.bounded, score.needs, score.fair_given_k)
        for name, score in all_scores().items()
        if score.better
    ]
    costs = [Metric(name, title, lower_is_better=True) for name, title in COSTS.items()]
    return {metric.name: metric for metric in scores + costs}


def metric_named(name: Any) -> Metric:
    return all_metrics()[one_of("metric", name, all_metrics())]


def metric_names(given: Any) -> list[str]:
    """One name, or a list of them."""
    names = list(given) if isinstance(given, list | tuple) and given else [given]
    return list(dict.fromkeys(metric_named(name).name for name in names))
