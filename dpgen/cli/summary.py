"""Scored rows as a person reads them: one run in full, or a sweep by setting."""

import statistics
from collections import Counter, defaultdict
from typing import Any

from dpgen.cli.job import Outcome, Row
from dpgen.cli.terminal import table


def show_scores(outcomes: list[Outcome]) -> str:
    if len(outcomes) > 1:
        return _sweep(outcomes)
    row = outcomes[0].row
    if row["dataset"] is None:
        return f"failed: {row['reason']}"
    header = ["algorithm", "ARI", "Bayes-optimal", "NCA", "clusters found/true", "seconds", "converged"]
    cells = [
        row["algorithm"],
        _number(row["ari"]),
        _estimated([row]) + _number(row["oracle_ari"]),
        _number(row["nca"]),
        f"{_number(row['k_found'], 0)}/{row['k_true']}",
        _number(row["seconds"], 2),
        {True: "yes", False: "no", None: "-"}[row["converged"]],
    ]
    return "\n".join([table(header, [cells]), *_remarks(row), f"dataset: {row['dataset']}"])


def _number(value: float | None, digits: int = 3) -> str:
    return "-" if value is None else f"{value:z.{digits}f}"


def _estimated(rows: list[Row]) -> str:
    return "~" * any(row.get("oracle_rows") and row["oracle_rows"] < row["n"] for row in rows)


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
    return remarks


def _sweep(outcomes: list[Outcome]) -> str:
    keys = [key for key in outcomes[0].job.swept if key != "seed"]
    settings: dict[tuple[str, ...], dict[Any, Row]] = defaultdict(dict)
    for index, outcome in enumerate(outcomes):
        row = outcome.row
        # Overlapping seeds, as in seed=0,1 repeats=2, name one run twice; it counts once.
        run = (row["dataset"], row["algorithm_seed"]) if row["dataset"] else index
        settings[tuple(str(outcome.job.swept[key]) for key in keys)][run] = row
    named = "algorithm" in keys
    header = [
        *keys,
        *["algorithm"] * (not named),
        "ok",
        "ARI",
        "Bayes-optimal",
        "NCA",
        "found/true",
        "seconds",
    ]
    lines, remarks = [], []
    for setting, runs in settings.items():
        rows = list(runs.values())
        name = next((row["algorithm"] for row in rows if row["algorithm"]), "-")
        lines.append([*setting, *[name] * (not named), *_setting_cells(rows)])
        counted = Counter(remark for row in rows for remark in _remarks(row))
        counted["note: the fit did not converge"] = sum(row.get("converged") is False for row in rows)
        where = "".join(f"{key}={value} " for key, value in zip(keys, setting, strict=True))
        remarks += [f"{where}({count} of {len(rows)}) {remark}" for remark, count in counted.items() if count]
    footer = f"mean ± standard deviation over the runs that are ok; stored in {outcomes[0].job['out']}"
    return "\n".join([table(header, lines), footer, *remarks])


def _setting_cells(rows: list[Row]) -> list[str]:
    done = [row for row in rows if row["status"] == "ok"]

    def mean(key: str, digits: int = 3, spread: bool = False) -> str:
        values = [row[key] for row in done if row[key] is not None]
        text = _number(statistics.fmean(values) if values else None, digits)
        return f"{text} ± {statistics.stdev(values):.3f}" if spread and len(values) > 1 else text

    return [
        f"{len(done)}/{len(rows)}",
        mean("ari", spread=True),
        _estimated(done) + mean("oracle_ari", spread=True),
        mean("nca", spread=True),
        f"{mean('k_found', 1)}/{mean('k_true', 1)}",
        mean("seconds", 2),
    ]
