"""What algorithms can be ranked by."""

from dataclasses import dataclass
from typing import Any

from dpgen.checks import one_of

Run = dict[str, Any]
"""A flat record, as ``stored_rows`` yields it."""


@dataclass(frozen=True)
class Metric:
    key: str
    title: str
    cost: bool = False
    """Less is better."""
    bounded: bool = True
    """It is never above 1."""
    needs: str | None = None
    """It means something only on a dataset where a run has this key."""

    def of(self, run: Run) -> float | None:
        if run["status"] != "ok":
            return None
        return abs(run["k_found"] - run["k_true"]) if self.key == "k_error" else run.get(self.key)

    def applies(self, runs: list[Run]) -> bool:
        """To the dataset of these runs. One on which they all failed stays in, to count against them."""
        finished = [run for run in runs if run["status"] == "ok"]
        if not finished:  # only generated data are known to have no outliers
            return not self.needs or runs[0].get("outliers") != 0
        if self.needs:
            return any(run.get(self.needs) is not None for run in finished)
        return any(self.of(run) is not None for run in finished)


METRICS = {
    metric.key: metric
    for metric in (
        Metric("ari", "ARI"),
        Metric("ami", "AMI"),
        Metric("nmi", "NMI"),
        Metric("nca", "NCA"),
        Metric("accuracy", "accuracy"),
        Metric("pair_precision", "pair precision"),
        Metric("pair_recall", "pair recall"),
        Metric("outlier_precision", "outlier precision", needs="outlier_recall"),
        Metric("outlier_recall", "outlier recall", needs="outlier_recall"),
        Metric("k_recovered", "clusters recovered", bounded=False),
        Metric("k_error", "error in K", cost=True, bounded=False),
        Metric("seconds", "seconds", cost=True, bounded=False),
        Metric("peak_memory_mb", "peak memory in MB", cost=True, bounded=False),
    )
}


def metric_named(key: Any) -> Metric:
    return METRICS[one_of("metric", key, METRICS)]
