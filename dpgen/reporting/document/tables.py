"""The report's tables."""

import math
from collections import Counter
from typing import Any

import numpy as np

from dpgen.reporting.comparison.settings import sort_key
from dpgen.reporting.comparison.standings import UNFINISHED, Standings
from dpgen.reporting.comparison.statistics import DIGITS
from dpgen.reporting.comparison.verdicts import Pair
from dpgen.reporting.document.blocks import Table
from dpgen.reporting.pictures.view import shortened

MOST_REASONS = 3


def number(value: float | None) -> str:
    return "-" if value is None or math.isnan(value) else f"{value:z.3f}"


def p_value(p: float) -> str:
    return f"{p:.4f}" if p >= 1e-4 else f"{p:.0e}" if p > 1e-99 else "<1e-99"


def _span(low: float | None, high: float | None) -> str:
    return "-" if number(low) == "-" else f"{number(low)} to {number(high)}"


def _unfinished(record: dict[str, Any]) -> str:
    return ", ".join(f"{record[status]:,} {status}" for status in UNFINISHED if record[status]) or "none"


def leaderboard_table(standings: Standings) -> Table:
    """Without the columns that nobody has a figure for."""
    records = standings.records
    columns = [
        ("rank", "r", [str(record["rank"]) for record in records]),
        ("algorithm", "l", [entrant.label for _, entrant in standings.ranked]),
        (f"mean {standings.metric.title}", "r", [number(record["mean"]) for record in records]),
        ("95% interval", "r", [_span(record["low"], record["high"]) for record in records]),
        ("gap to Bayes-optimal", "r", [number(record["gap"]) for record in records]),
        ("median seconds", "r", [number(record["seconds"]) for record in records]),
        ("failures", "l", list(map(_unfinished, records))),
    ]
    header, align, cells = zip(
        *(column for column in columns if set(column[2]) != {"-"} or column[1] == "l"), strict=True
    )
    return Table(list(header), list(map(list, zip(*cells, strict=True))), "".join(align))


def one_cluster_table(standings: Standings) -> Table:
    cases = standings.grid.one_cluster
    rows = [
        [
            entrant.label,
            f"{standings.found_one_cluster(entrant):,} of {len(cases):,}",
            f"{sum(not case.finished(entrant) for case in cases):,}",
        ]
        for _, entrant in standings.ranked
    ]
    return Table(["algorithm", "found one cluster", "no finished run"], rows, "lrr")


def pairs_table(standings: Standings) -> Table:
    verdicts = standings.verdicts
    missing = {entrant for entrant, outcomes in standings.grid.outcomes.items() if outcomes["missing"]}
    rows = [
        [
            pair.first.label,
            pair.second.label,
            _verdict(pair, standings.grid.block_noun)
            + " (runs are missing)" * bool({pair.first, pair.second} & missing),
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
    return Table(header, rows, "lllrrrrr", bold)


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


def scenario_table(standings: Standings) -> Table:
    grid = standings.grid
    means, oracle = standings.by_scenario(grid.scores[:, standings.order]), standings.by_scenario(grid.oracle)
    merits = (-means if grid.metric.cost else means).round(DIGITS)
    has_oracle = not np.isnan(oracle).all()
    values, sizes = np.hstack([means, oracle]) if has_oracle else means, np.bincount(grid.scenario_of)
    order = sorted(range(len(sizes)), key=lambda i: [sort_key(value) for value in grid.scenarios[i].values()])
    rows = [[grid.scenario_names[i], f"{sizes[i]:,}", *map(number, values[i])] for i in order]
    header = ["scenario", "datasets", *(entrant.label for _, entrant in standings.ranked)]
    header += ["Bayes-optimal"] * has_oracle
    leads = (merits == merits.max(axis=1, keepdims=True)) & (merits > merits.min(axis=1, keepdims=True))
    best = np.argwhere(leads[order]).tolist()
    return Table(header, rows, "l" + "r" * (len(header) - 1), {(i, 2 + j) for i, j in best})


def failure_table(standings: Standings) -> Table:
    """Each algorithm's commonest reasons, on all the datasets."""
    rows = []
    for _, entrant in standings.ranked:
        reasons = Counter((run["status"], run.get("reason") or "") for run in entrant.runs if run["status"] != "ok")
        listed = reasons.most_common(MOST_REASONS)
        rows += [[entrant.label, status, f"{count:,}", shortened(reason, 160)] for (status, reason), count in listed]
        if rest := reasons.total() - sum(count for _, count in listed):
            rows.append([entrant.label, "any", f"{rest:,}", "other reasons"])
    return Table(["algorithm", "status", "runs", "reason"], rows, "llrl")
