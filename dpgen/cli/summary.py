"""Scored rows as a person reads them: one run in full, or a sweep by setting."""

import statistics
from collections import Counter, defaultdict
from collections.abc import Callable
from typing import Any

from dpgen.cli.job import Outcome, Row
from dpgen.cli.terminal import table
from dpgen.evaluation.results import MARKS

COLUMNS = {"ari": "ARI", "oracle_ari": "Bayes-optimal", "nca": "NCA"}
OCCASIONAL_COLUMNS = {
    "noise_share": "noise share",
    "outlier_precision": "outlier precision",
    "outlier_recall": "recall",
}


def show_scores(outcomes: list[Outcome]) -> str:
    rows = [outcome.row for outcome in outcomes]
    if outcomes[0].job.swept or len({row["algorithm"] for row in rows}) < len(rows):
        return _sweep(outcomes)
    if rows[0]["dataset"] is None:
        return f"failed: {rows[0]['reason']}"
    columns = _columns(rows)
    header = ["algorithm", *columns.values(), "clusters found/true", "recovered", "seconds", "converged"]
    lines = [
        [
            _name([row]),
            *(_estimated([row], key) + _number(row[key]) for key in columns),
            f"{_number(row['k_found'], 0)}/{row['k_true']}",
            _number(row["k_recovered"], 0),
            _number(row["seconds"], 2),
            {True: "yes", False: "no", None: "-"}[row["converged"]],
        ]
        for row in rows
    ]
    remarks = dict.fromkeys(remark for row in rows for remark in _remarks(row))
    error = [f"Bayes error: {rows[0]['bayes_error']:.2%}"] if rows[0]["bayes_error"] is not None else []
    return "\n".join([table(header, lines), *_legend(rows), *remarks, *error, f"dataset: {rows[0]['dataset']}"])


def _columns(rows: list[Row]) -> dict[str, str]:
    has_outliers = any(row.get("outlier_recall") is not None for row in rows)
    has_noise = any(row.get("noise_share") for row in rows)
    return COLUMNS | dict(list(OCCASIONAL_COLUMNS.items())[: 3 if has_outliers else int(has_noise)])


def _number(value: float | None, digits: int = 3) -> str:
    return "-" if value is None else f"{value:z.{digits}f}"


def _name(rows: list[Row]) -> str:
    name = next((row["algorithm"] for row in rows if row["algorithm"]), "-")
    return name + "".join(mark for key, (mark, _) in MARKS.items() if any(row.get(key) for row in rows))


def _legend(rows: list[Row]) -> list[str]:
    return [f"{mark} {meaning}" for key, (mark, meaning) in MARKS.items() if any(row.get(key) for row in rows)]


def _estimated(rows: list[Row], key: str = "oracle_ari") -> str:
    return "~" * (key == "oracle_ari" and any((row.get("oracle_rows") or row["n"]) != row["n"] for row in rows))


def _remarks(row: Row) -> list[str]:
    """What a reader must know before trusting the row."""
    remarks = [f"{row['status']}: {row['reason']}"] if row["status"] != "ok" else []
    if row["k_true"] == 1:
        remarks.append("note: the dataset has one cluster, where ARI means little: one stray row takes it from 1 to 0")
    if row.get("fit_rows"):
        remarks.append(f"note: fitted on a sample of {row['fit_rows']:,} rows; the rest were predicted")
    if _estimated([row]):
        remarks.append("note: ~ marks a Bayes-optimal ARI that was estimated on a sample of the rows")
    if row.get("note"):
        remarks.append(f"note: {row['note']}")
    if row.get("picture"):
        remarks.append(f"picture: {row['picture']}")
    return remarks


def _sweep(outcomes: list[Outcome]) -> str:
    keys = [key for key in outcomes[0].job.swept if key not in ("seed", "algorithm")]
    everything = [outcome.row for outcome in outcomes]
    columns = _columns(everything)
    lines, remarks = [], []
    for (*setting, choice), rows in _by_setting(outcomes, keys):
        name = _name(rows) if any(row["algorithm"] for row in rows) else choice
        lines.append([*setting, name, *_setting_cells(rows, columns)])
        counted = Counter(remark for row in rows for remark in _remarks(row | {"picture": None}))
        counted["note: the fit did not converge"] = sum(row.get("converged") is False for row in rows)
        where = "".join(f"{key}={value} " for key, value in zip(keys, setting, strict=True)) + name
        remarks += [f"{where} ({count} of {len(rows)}) {remark}" for remark, count in counted.items() if count]
    header = [*keys, "algorithm", "ok", *columns.values(), "found/true", "seconds"]
    footer = "mean ± standard deviation over the runs that are ok"
    return "\n".join([table(header, lines), footer, *_legend(everything), *remarks])


def _by_setting(outcomes: list[Outcome], keys: list[str]) -> list[tuple[tuple[str, ...], list[Row]]]:
    settings: dict[tuple[str, ...], dict[Any, Row]] = defaultdict(dict)
    for index, outcome in enumerate(outcomes):
        row, job = outcome.row, outcome.job
        # A job that runs no algorithm scores labels, under one name for each column.
        choice = job.typed.get("algorithm", "-") if "algorithm" in job.config else row["algorithm"] or "-"
        # Overlapping seeds, as in seed=0,1 repeats=2, name one run twice; it counts once.
        run = (row["dataset"], row["algorithm_seed"]) if row["dataset"] else index
        settings[*(str(job.swept[key]) for key in keys), choice][run] = row
    return [(setting, list(runs.values())) for setting, runs in settings.items()]


def _setting_cells(rows: list[Row], columns: dict[str, str]) -> list[str]:
    done = [row for row in rows if row["status"] == "ok"]

    def over(key: str, statistic: Callable[[list[float]], float] = statistics.fmean, fewest: int = 1) -> float | None:
        values = [row[key] for row in done if row[key] is not None]
        return statistic(values) if len(values) >= fewest else None

    def mean_and_spread(key: str) -> str:
        spread = over(key, statistics.stdev, 2) if key in COLUMNS else None
        return _estimated(done, key) + _number(over(key)) + ("" if spread is None else f" ± {spread:.3f}")

    counts = f"{_number(over('k_found'), 1)}/{_number(over('k_true'), 1)}"
    return [f"{len(done)}/{len(rows)}", *map(mean_and_spread, columns), counts, _number(over("seconds"), 2)]
