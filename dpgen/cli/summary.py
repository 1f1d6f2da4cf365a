"""Runs as a person reads them: one in full, or a sweep by setting."""

import statistics
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable

from dpgen.cli.job import Outcome
from dpgen.cli.terminal import table
from dpgen.evaluation.records import MARKS, Run, Tuning
from dpgen.evaluation.scores import all_scores

Column = Callable[[Run], float | None]
REFERENCE = "Bayes-optimal"
MOST_SIZES = 20


def show_scores(outcomes: list[Outcome]) -> str:
    runs = [outcome.run for outcome in outcomes if outcome.run]
    algorithms = {(outcome.row["algorithm"], outcome.row["tuned"] is None) for outcome in outcomes}
    if outcomes[0].job.swept or len(algorithms) < len(outcomes):
        return "\n".join([*_sweep(outcomes, runs), *_legend(runs), *reuse_notes(runs)])
    if not runs:
        return f"failed: {outcomes[0].row['reason']}"
    columns, dataset, error = _columns(runs), runs[0].dataset, runs[0].reference.bayes_error
    counts = ["clusters found"] if dataset.k_true is None else ["clusters found/true", "recovered"]
    lines = [["algorithm", *columns, *counts, "seconds", "converged"], *(_cells(run, columns) for run in runs)]
    remarks = dict.fromkeys(remark for outcome in outcomes for remark in _remarks(outcome))
    return "\n".join(
        [
            table(lines[0], lines[1:]),
            *_legend(runs),
            *remarks,
            *reuse_notes(runs),
            *(line for run in runs if dataset.k_true is None and run.ok for line in _sizes(run)),
            *(f"picture: {outcome.row['picture']}" for outcome in outcomes if outcome.row.get("picture")),
            *([] if error is None else [f"Bayes error: {error:.2%}"]),
            f"dataset: {dataset.folder}",
        ]
    )


def _columns(runs: list[Run]) -> dict[str, Column]:
    """By title: the scores that mean something for these runs."""

    def column(name: str) -> Column:
        return lambda run: run.scores.get(name)

    columns: dict[str, Column] = {}
    if not runs or any(run.dataset.k_true is not None for run in runs):
        columns = {"ARI": column("ari"), REFERENCE: lambda run: run.reference.scores.ari, "NCA": column("nca")}
    if any(run.dataset.k_true is None for run in runs):
        columns["silhouette"] = column("silhouette")
    if any(run.scores.outlier_recall is not None for run in runs):
        names = ["noise_share", "outlier_precision", "outlier_recall"]
    else:
        names = ["noise_share"] if any(run.scores.noise_share for run in runs) else []
    return columns | {all_scores()[name].title: column(name) for name in names}


def _cells(run: Run, columns: dict[str, Column]) -> list[str]:
    found, k_true = _number(run.scores.k_found, 0), run.dataset.k_true
    return [
        _name([run]),
        *(_estimate_mark([run], title) + _number(column(run)) for title, column in columns.items()),
        *([found] if k_true is None else [f"{found}/{k_true}", _number(run.scores.k_recovered, 0)]),
        _number(run.fit.seconds, 2),
        {True: "yes", False: "no", None: "-"}[run.fit.converged],
    ]


def _sizes(run: Run) -> list[str]:
    sizes = run.scores.get("cluster_sizes") or []
    more = f" and {len(sizes) - MOST_SIZES:,} more" if len(sizes) > MOST_SIZES else ""
    return [f"cluster sizes: {', '.join(map(str, sizes[:MOST_SIZES])) or 'none'}{more}", f"labels: {run.predictions}"]


def _number(value: float | None, digits: int = 3) -> str:
    return "-" if value is None else f"{value:z.{digits}f}"


def _marks(runs: list[Run]) -> list[tuple[str, str]]:
    return [mark for key, mark in MARKS.items() if any(getattr(run, key) for run in runs)]


def _name(runs: list[Run]) -> str:
    tuned = " (tuned)" if runs[0].tuning else ""
    return runs[0].algorithm.name + tuned + "".join(sign for sign, _ in _marks(runs))


def _legend(runs: list[Run]) -> list[str]:
    return [f"{sign} {meaning}" for sign, meaning in _marks(runs)]


def _estimate_mark(runs: list[Run], title: str = REFERENCE) -> str:
    return "~" if title == REFERENCE and any(run.reference.rows not in (None, run.dataset.n) for run in runs) else ""


def _remarks(outcome: Outcome) -> list[str]:
    """What a reader must know before trusting the run."""
    row, run = outcome.row, outcome.run
    notes = [row["note"]] if row["note"] else []
    if run and run.dataset.k_true == 1:
        notes.append("the dataset has one cluster, where ARI means little: one stray row takes it from 1 to 0")
    if run and (steps := run.algorithm.default_steps):
        notes.append(f"the rows first went through {' and '.join(steps)}, as is usual; preprocess= chooses otherwise")
    if run and run.fit.fit_rows:
        notes.append(f"fitted on a sample of {run.fit.fit_rows:,} rows; the rest were predicted")
    if run and _estimate_mark([run]):
        notes.append("~ marks a Bayes-optimal ARI that was estimated on a sample of the rows")
    warned = [f"warning: {text.splitlines()[0]}" for text in run.fit.warnings] if run else []
    fault = [] if row["status"] == "ok" else [f"{row['status']}: {row['reason']}"]
    return [
        *fault,
        *(f"note: {note}" for note in notes),
        *warned,
        *([_choice(run.tuning)] if run and run.tuning else []),
    ]


def _choice(tuning: Tuning) -> str:
    if not tuning.curve:
        return "there was nothing to tune"
    chosen = " ".join(f"{key}={value}" for key, value in tuning.parameters.items()) or "the defaults"
    data = f"{len(tuning.seeds)} other seeds" if tuning.seeds else f"{len(tuning.datasets):,} other datasets"
    return f"{len(tuning.curve):,} trials on {data} chose {chosen}"


def reuse_notes(runs: list[Run]) -> list[str]:
    """Which runs were stored already, and which algorithms' never will be reused."""
    return [*_reused(runs), *unseen_notes(runs)]


def _reused(runs: list[Run]) -> list[str]:
    reused = [run for run in runs if run.reused]
    if len(runs) == 1 and reused:
        return [f"reused the run that was stored on {(runs[0].created or '')[:10]}: nothing that made it has changed"]
    return [f"reused {len(reused):,} of {len(runs):,} runs, which were stored already"] if reused else []


def unseen_notes(runs: Iterable[Run]) -> list[str]:
    unseen = {run.algorithm.name: run.algorithm.unseen for run in runs if run.algorithm.version is None}
    return [
        f"note: {name} runs again every time, since {reason}. To reuse its runs, add algorithm.version=1, "
        "and change that whenever its code or files change"
        for name, reason in unseen.items()
        if reason
    ]


def _sweep(outcomes: list[Outcome], runs: list[Run]) -> list[str]:
    keys = [key for key in outcomes[0].job.swept if key not in ("seed", "algorithm")]
    columns, lines, remarks = _columns(runs), [], []
    for (*setting, choice, _), group in _by_setting(outcomes, keys).items():
        its = [outcome.run for outcome in group if outcome.run]
        name, done = _name(its) if its else choice, [run for run in its if run.ok]
        lines.append([*setting, name, f"{len(done)}/{len(group)}", *_mean_cells(done, columns)])
        counted = Counter(remark for outcome in group for remark in _remarks(outcome))
        counted["note: the fit did not converge"] = sum(run.fit.converged is False for run in its)
        where = "".join(f"{key}={value} " for key, value in zip(keys, setting, strict=True)) + name
        remarks += [f"{where} ({count} of {len(group)}) {remark}" for remark, count in counted.most_common(6) if count]
    header = [*keys, "algorithm", "ok", *columns, "found/true", "seconds"]
    return [table(header, lines), "mean ± standard deviation over the runs that are ok", *remarks]


def _by_setting(outcomes: list[Outcome], keys: list[str]) -> dict[tuple[str, ...], list[Outcome]]:
    settings: dict[tuple[str, ...], dict[object, Outcome]] = defaultdict(dict)
    for index, outcome in enumerate(outcomes):
        job, run = outcome.job, outcome.run
        # A job that runs no algorithm scores labels, under one name for each column.
        choice = job.typed.get("algorithm", "-") if "algorithm" in job.config else outcome.row["algorithm"] or "-"
        # Overlapping seeds, as in seed=0,1 repeats=2, name one run twice; it counts once.
        which = (run.dataset.folder, run.seed) if run else index
        settings[*(str(job.swept[key]) for key in keys), choice, "tuned" if run and run.tuning else ""][which] = outcome
    return {setting: list(group.values()) for setting, group in settings.items()}


def _mean_cells(runs: list[Run], columns: dict[str, Column]) -> list[str]:
    def values(column: Column) -> list[float]:
        return [value for value in map(column, runs) if value is not None]

    def mean(column: Column, digits: int = 3) -> str:
        return _number(statistics.fmean(found) if (found := values(column)) else None, digits)

    def spread(column: Column) -> str:
        return f" ± {statistics.stdev(found):.3f}" if len(found := values(column)) > 1 else ""

    return [
        *(_estimate_mark(runs, title) + mean(column) + spread(column) for title, column in columns.items()),
        f"{mean(lambda run: run.scores.k_found, 1)}/{mean(lambda run: run.dataset.k_true, 1)}",
        mean(lambda run: run.fit.seconds, 2),
    ]
