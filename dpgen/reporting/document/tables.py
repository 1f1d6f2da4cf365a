"""The report's tables."""

from collections import Counter
from typing import Any

import numpy as np

from dpgen.reporting.comparison.ranking import UNFINISHED, Ranking
from dpgen.reporting.comparison.settings import sort_key
from dpgen.reporting.comparison.statistics import DIGITS
from dpgen.reporting.comparison.verdicts import Pair
from dpgen.reporting.document.blocks import TextTable
from dpgen.reporting.wording import number, p_value, shortened

MOST_REASONS = 3


def _span(low: float | None, high: float | None) -> str:
    return "-" if number(low) == "-" else f"{number(low)} to {number(high)}"


def _unfinished(record: dict[str, Any]) -> str:
    return ", ".join(f"{record[status]:,} {status}" for status in UNFINISHED if record[status]) or "none"


def leaderboard_table(ranking: Ranking) -> TextTable:
    """Without the columns that nobody has a figure for."""
    records = ranking.records
    columns = [
        ("rank", "r", [str(record["rank"]) for record in records]),
        ("algorithm", "l", [algorithm.label for _, algorithm in ranking.ranked]),
        (f"mean {ranking.metric.title}", "r", [number(record["mean"]) for record in records]),
        ("95% interval", "r", [_span(record["low"], record["high"]) for record in records]),
        ("gap to Bayes-optimal", "r", [number(record["gap"]) for record in records]),
        ("median seconds", "r", [number(record["seconds"]) for record in records]),
        ("failures", "l", list(map(_unfinished, records))),
    ]
    header, align, cells = zip(
        *(column for column in columns if set(column[2]) != {"-"} or column[1] == "l"), strict=True
    )
    return TextTable(list(header), list(map(list, zip(*cells, strict=True))), "".join(align))


def one_cluster_table(ranking: Ranking) -> TextTable:
    datasets = ranking.matrix.one_cluster
    rows = [
        [
            algorithm.label,
            f"{ranking.found_one_cluster(algorithm):,} of {len(datasets):,}",
            f"{sum(not dataset.finished(algorithm) for dataset in datasets):,}",
        ]
        for _, algorithm in ranking.ranked
    ]
    return TextTable(["algorithm", "found one cluster", "no finished run"], rows, "lrr")


def pairs_table(ranking: Ranking) -> TextTable:
    verdicts = ranking.verdicts
    missing = {algorithm for algorithm, outcomes in ranking.matrix.outcomes.items() if outcomes["missing"]}
    rows = [
        [
            pair.first.label,
            pair.second.label,
            _verdict(pair, ranking.matrix.block_noun)
            + (" (runs are missing)" if {pair.first, pair.second} & missing else ""),
            number(pair.difference),
            _span(pair.difference - pair.margin, pair.difference + pair.margin),
            "/".join(map(str, pair.record)),
            p_value(pair.p),
            p_value(pair.p_holm),
        ]
        for pair in verdicts.pairs
    ]
    header = ["A", "B", "verdict", "A's lead", "95% interval", "won/tied/lost", "p", "Holm's p"]
    bold = {(i, 2) for i, pair in enumerate(verdicts.pairs) if pair.finding == "better"}
    return TextTable(header, rows, "lllrrrrr", bold)


def _verdict(pair: Pair, noun: str) -> str:
    return {
        "better": "A is better",
        "never worse": "A leads, and loses nowhere",
        "unfinished": "B left more runs unfinished",
        "depends": "depends on the scenario",
        "too few": f"too few {noun}s; about {pair.seeds_needed} would do",
        "far too few": f"too few {noun}s; try {pair.seeds_needed}",
        "alike": "no difference seen",
    }[pair.finding]


def scenario_table(ranking: Ranking) -> TextTable:
    matrix = ranking.matrix
    means, optimal = ranking.by_scenario(matrix.scores[:, ranking.order]), ranking.by_scenario(matrix.optimal)
    merits = (-means if matrix.metric.lower_is_better else means).round(DIGITS)
    has_optimal = not np.isnan(optimal).all()
    values, sizes = np.hstack([means, optimal]) if has_optimal else means, np.bincount(matrix.scenario_of)
    order = sorted(range(len(sizes)), key=lambda i: [sort_key(value) for value in matrix.scenarios[i].values()])
    rows = [[matrix.scenario_names[i], f"{sizes[i]:,}", *map(number, values[i])] for i in order]
    header = ["scenario", "datasets", *(algorithm.label for _, algorithm in ranking.ranked)]
    header += ["Bayes-optimal"] if has_optimal else []
    leads = (merits == merits.max(axis=1, keepdims=True)) & (merits > merits.min(axis=1, keepdims=True))
    best = np.argwhere(leads[order]).tolist()
    return TextTable(header, rows, "l" + "r" * (len(header) - 1), {(i, 2 + j) for i, j in best})


def failure_table(ranking: Ranking) -> TextTable:
    """Each algorithm's commonest reasons, on all the datasets."""
    rows = []
    for _, algorithm in ranking.ranked:
        reasons = Counter((run.fit.status, run.fit.reason or "") for run in algorithm.runs if not run.ok)
        listed = reasons.most_common(MOST_REASONS)
        rows += [[algorithm.label, status, f"{count:,}", shortened(reason, 160)] for (status, reason), count in listed]
        if rest := reasons.total() - sum(count for _, count in listed):
            rows.append([algorithm.label, "any", f"{rest:,}", "other reasons"])
    return TextTable(["algorithm", "status", "runs", "reason"], rows, "llrl")
