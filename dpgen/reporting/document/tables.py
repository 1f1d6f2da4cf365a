"""The tables of the whole report."""

from collections import Counter
from typing import Any

import numpy as np

from dpgen.reporting.comparison.ranking import UNFINISHED, Ranking, defined
from dpgen.reporting.comparison.statistics import DIGITS, group_sums
from dpgen.reporting.comparison.times import Time
from dpgen.reporting.comparison.verdicts import MOST_SEEDS, Pair
from dpgen.reporting.document.blocks import AT_LEAST, TextTable
from dpgen.reporting.wording import number, p_value, shortened, significant

MOST_REASONS = 3


def _span(low: str, high: str) -> str:
    return "-" if low == "-" else f"{low} to {high}"


def _bounded(text: str, is_lower_bound: bool) -> str:
    return f"{AT_LEAST} {text}" if is_lower_bound else text


def _time(time: Time | None) -> str:
    return _bounded(significant(time.seconds), time.lower_bound) if time else "-"


def _unfinished(record: dict[str, Any]) -> str:
    return ", ".join(f"{record[status]:,} {status}" for status in UNFINISHED if record[status]) or "none"


def leaderboard_table(ranking: Ranking, columns: list[int]) -> TextTable:
    """Of some columns of the matrix. It has no column of its own that nobody has a number for."""
    by_column, shown = dict(zip(ranking.order, ranking.records, strict=True)), ranking.metric.shown
    records, algorithms = [by_column[i] for i in columns], [ranking.matrix.algorithms[i] for i in columns]
    parts = [
        ("rank", "r", [str(record["rank"] or "-") for record in records]),
        ("algorithm", "l", [algorithm.label for algorithm in algorithms]),
        (f"mean {ranking.metric.title}", "r", [_bounded(shown(r["mean"]), r["lower_bound"]) for r in records]),
        ("95% interval", "r", [_span(shown(record["low"]), shown(record["high"])) for record in records]),
        ("gap to Bayes-optimal", "r", [number(record["gap"]) for record in records]),
        ("median seconds", "r", [_time(ranking.times.medians.get(algorithm.identity)) for algorithm in algorithms]),
        ("failures", "l", list(map(_unfinished, records))),
    ]
    header, align, cells = zip(*(part for part in parts if set(part[2]) != {"-"} or part[1] == "l"), strict=True)
    rows = list(map(list, zip(*cells, strict=True)))
    return TextTable(list(header), rows, "".join(align), stubs=header.index("algorithm") + 1)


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
    pairs, shown, noun = ranking.verdicts.pairs, ranking.metric.shown, ranking.matrix.block_noun
    records: list[dict[str, Any]] = [
        {"a": pair.first.label, "b": pair.second.label, "verdict": _verdict(pair, noun), "lead": pair.difference}
        | {"low": defined(pair.difference - pair.margin), "high": defined(pair.difference + pair.margin)}
        | dict(zip(("won", "tied", "lost"), pair.record, strict=True))
        | {"p": pair.p, "p_holm": pair.p_holm}
        for pair in pairs
    ]
    rows = [
        [
            *(record["a"], record["b"], record["verdict"]),
            *(shown(record["lead"]), _span(shown(record["low"]), shown(record["high"]))),
            *("{won}/{tied}/{lost}".format(**record), p_value(record["p"]), p_value(record["p_holm"])),
        ]
        for record in records
    ]
    header = ["A", "B", "verdict", "A's lead", "95% interval", "won/tied/lost", "p", "Holm's p"]
    bold = {(i, 2) for i, pair in enumerate(pairs) if pair.finding == "better"}
    caption = (
        f"A has the better mean {ranking.metric.title}. p is from Wilcoxon's signed-rank test over "
        f"{ranking.verdicts.unit}s. The interval is over {noun}s, and is not corrected for the number of pairs."
    )
    return TextTable(header, rows, "lllrrrrr", bold, 2, caption, records)


def _verdict(pair: Pair, noun: str) -> str:
    return {
        "better": "A is better",
        "never worse": "A leads, and loses nowhere",
        "unfinished": "B left more runs unfinished",
        "depends": "depends on the scenario",
        "too few": f"too few {noun}s; about {pair.seeds_needed} would do",
        "one seed": f"too few {noun}s; try {pair.seeds_needed}",
        "alike": f"no difference seen; it would take over {MOST_SEEDS:,} {noun}s",
    }[pair.finding]


def scenario_table(ranking: Ranking) -> TextTable:
    matrix, order = ranking.matrix, ranking.scenario_order
    sizes = np.bincount(matrix.scenario_of)
    means, optimal, stopped = (
        group_sums(values, matrix.scenario_of) / sizes[:, None]
        for values in (matrix.scores, matrix.optimal, matrix.lower_bounds.astype(float))
    )
    means[:, matrix.unknown] = np.nan
    rows = [
        [matrix.scenario_names[i], f"{sizes[i]:,}"]
        + [_bounded(ranking.metric.shown(means[i, j]), stopped[i, j] > 0) for j in ranking.order]
        for i in order
    ]
    header = ["scenario", "datasets", *(algorithm.label for _, algorithm in ranking.ranked)]
    if not np.isnan(optimal).all():
        header, rows = (
            [*header, "Bayes-optimal"],
            [[*row, number(optimal[i, 0])] for i, row in zip(order, rows, strict=True)],
        )
    merits, bold = (-means if ranking.metric.lower_is_better else means)[order].round(DIGITS), set()
    merits[np.isnan(merits) | (stopped[order] > 0)] = -np.inf
    for group in ranking.groups.values():
        part = merits[:, group]
        leads = (part == part.max(axis=1, keepdims=True)) & (part > part.min(axis=1, keepdims=True))
        bold |= {(i, 2 + ranking.order.index(group[j])) for i, j in np.argwhere(leads).tolist()}
    caption = f"Mean {ranking.metric.title} in each scenario, with the best algorithm's in bold."
    return TextTable(header, rows, "l" + "r" * (len(header) - 1), bold, caption=caption)


def failure_table(ranking: Ranking) -> TextTable:
    """Each algorithm's commonest reasons, on all the datasets."""
    rows = []
    for _, algorithm in ranking.ranked:
        reasons = Counter((run.fit.status, run.fit.reason or "") for run in algorithm.runs if not run.ok)
        common = reasons.most_common(MOST_REASONS)
        rows += [[algorithm.label, status, f"{count:,}", shortened(reason, 160)] for (status, reason), count in common]
        if rest := reasons.total() - sum(count for _, count in common):
            rows.append([algorithm.label, "any", f"{rest:,}", "other reasons"])
    return TextTable(["algorithm", "status", "runs", "reason"], rows, "llrl", stubs=3)
