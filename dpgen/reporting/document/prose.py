"""What the leaderboard says in words: the finding, and what limits it."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from dpgen.evaluation.records import MARKS
from dpgen.generation.origin import Twin
from dpgen.reporting.comparison.matrix import ScoreMatrix
from dpgen.reporting.comparison.metrics import Metric
from dpgen.reporting.comparison.ranking import Ranking
from dpgen.reporting.comparison.settings import by_dataset, stem_of
from dpgen.reporting.comparison.verdicts import MOST_SEEDS, Pair
from dpgen.reporting.document.blocks import AT_LEAST
from dpgen.reporting.wording import counted, listed, shortened


def scope(matrix: ScoreMatrix) -> str:
    sizes, tracks = np.bincount(matrix.scenario_of), len(set(matrix.track_of))
    text = f"{counted(len(matrix.algorithms), 'algorithm')} on {counted(len(matrix.datasets), 'dataset')}"
    if matrix.block_noun != "seed":
        return text
    seeds = counted(sizes.max(), "seed") if np.ptp(sizes) == 0 else f"{sizes.min():,} to {sizes.max():,} seeds"
    text += f" from {counted(len(sizes), 'scenario')} ({seeds}{' each' if len(sizes) > 1 else ''})"
    return f"{text} in {tracks} tracks" if tracks > 1 else text


def findings(ranking: Ranking) -> Iterator[str]:
    """How the focus, or else the best of each group, compares with the others."""
    matrix, metric = ranking.matrix, ranking.metric
    for title, group in ranking.groups.items():
        for column in (column for column in group if column in ranking.subjects):
            subject = matrix.algorithms[column]
            pairs = [pair for pair in ranking.verdicts.pairs if subject in (pair.first, pair.second)]
            summary, among = ranking.summaries[subject.identity], f" among those that {title}" if title else ""
            mean = f"{'at least ' if summary['lower_bound'] else ''}{metric.shown(summary['mean'])}"
            if not pairs:
                yield f"{subject.label} has a mean {metric.title} of {mean}, and is the only one ranked{among}."
                continue
            if summary["rank"] > 1:
                opening = f"ranks {summary['rank']} of {len(group)}{among}, with a mean {metric.title} of {mean}"
            else:
                verb = "shares" if sum(ranking.rank(other) == 1 for other in group) > 1 else "has"
                if any(pair.finding == "unfinished" for pair in pairs):
                    among += " of those with the fewest unfinished runs"
                opening = f"{verb} the best mean {metric.title}{among}: {mean}"
            yield " ".join([f"{subject.label} {opening}.", *_comparisons(ranking, column, pairs)])


def _comparisons(ranking: Ranking, column: int, pairs: list[Pair]) -> Iterator[str]:
    noun, subject = ranking.matrix.block_noun, ranking.matrix.algorithms[column]
    where = "across scenarios" if ranking.verdicts.over_scenarios else "on these scenarios"
    if len(ranking.matrix.scenarios) == 1:
        where = "on this scenario"
    either = {
        "depends": "Whether it beats {} depends on the scenario.",
        "too few": f"There are too few {noun}s to tell it from {{}}; about {{needed}} would do.",
        "one seed": f"There are too few {noun}s to tell it from {{}}; try {{needed}}.",
        "alike": f"No difference is seen from {{}}: one so small would take over {MOST_SEEDS:,} {noun}s to show.",
    }
    ahead = {
        "better": f"It is better than {{}} {where}.",
        "never worse": "It leads {}, and loses in no scenario.",
        "unfinished": "It left fewer runs unfinished than {}.",
    }
    behind = {
        "better": f"It is worse than {{}} {where}.",
        "never worse": "It is behind {}, and wins in no scenario.",
        "unfinished": "It left more runs unfinished than {}.",
    }
    rivals: dict[str, list[str]] = {form: [] for form in [*ahead.values(), *behind.values(), *either.values()]}
    for pair in pairs:
        forms, rival = (ahead, pair.second) if pair.first is subject else (behind, pair.first)
        rivals[(forms | either)[pair.finding]].append(rival.label)
    counts = [pair.seeds_needed for pair in pairs if pair.seeds_needed] or [0]
    needed = " to ".join(map(str, sorted({min(counts), max(counts)})))
    for form, names in rivals.items():
        if names:
            yield form.format(
                f"the {len(names)} others" if len(names) == len(pairs) > 3 else listed(names), needed=needed
            )


def counting_rule(metric: Metric) -> str:
    if metric.worst is not None:
        return f"A run that failed, timed out or was skipped, or whose score is undefined, counts as {metric.worst:g}."
    timeouts = f"A run that timed out counts as its limit, which gives a lower bound ({AT_LEAST}). "
    return (timeouts if metric.name == "seconds" else "") + (
        "A run without a value counts as its algorithm's worst. It might be worse still, so fewer unfinished runs "
        "rank first."
    )


def legend(matrix: ScoreMatrix) -> list[str]:
    marked = [entry for mark, entry in MARKS.items() if any(algorithm.marks[mark] for algorithm in matrix.algorithms)]
    return [f"{sign} {meaning}." for sign, meaning in marked]


def twins(ranking: Ranking) -> Iterator[str]:
    """Whose partition is the truth of the twins, and how like the real data they are."""
    origins = [each.record.origin for each in ranking.matrix.every_dataset]
    by_truth: dict[str | None, list[Twin]] = {}
    for origin in origins:
        if isinstance(origin, Twin):
            by_truth.setdefault(origin.fitted_by, []).append(origin)
    for fitted_by, found in by_truth.items():
        truth = f"the partition that {fitted_by} found in the real data" if fitted_by else "the real data's own classes"
        yield f"The truth of {counted(len(found), 'twin')} comes from {truth}. {_likeness(found)}"
    if ranking.unranked:
        names = listed(ranking.matrix.algorithms[column].label for column in ranking.unranked)
        yield f"That truth favours {names}, so there is no rank and no verdict for or against it."


def _likeness(found: list[Twin]) -> str:
    aucs = [twin.auc for twin in found if twin.auc is not None]
    if not aucs:
        return "How like the real data they are was not recorded."
    span = " to ".join(dict.fromkeys(f"{auc:.2f}" for auc in (min(aucs), max(aucs))))
    text = f"A classifier tells them from the real data with AUC {span} (0.5: not at all; 1: always)."
    if poor := sum(twin.poor for twin in found):
        text += f" That is a poor likeness for {poor:,} of them, so the ranking may not hold on the real data."
    return text


def unshared(ranking: Ranking) -> Iterator[str]:
    """What was left out so that all algorithms are ranked on the same datasets."""
    keys = {algorithm.identity for algorithm in ranking.matrix.algorithms}
    total = len(by_dataset(ranking.comparable))
    if left_out := total - len(ranking.matrix.every_dataset):
        lacking = [f"{each.label} lacks {count:,}" for each, count in ranking.missing.items() if count]
        yield (
            f"Left out, since not every algorithm was run on them: {left_out:,} of the {total:,} datasets "
            f"({listed(lacking)}). Make those runs, or exclude an algorithm, to rank on more."
        )
    if apart := [each.label for each in ranking.missing if each.identity not in keys]:
        yield f"Left out, since they were not run on the datasets that are ranked on: {listed(apart)}."


def unequal_tuning(ranking: Ranking) -> Iterator[str]:
    budgets: dict[str, int] = {}
    for _, algorithm in ranking.ranked:
        name = stem_of(algorithm.record)
        budgets[name] = max(budgets.get(name, 0), algorithm.trials)
    if len(sizes := sorted(set(budgets.values()), reverse=True)) > 1:
        parts = [
            f"{counted(size, 'trial')} for {listed(name for name in budgets if budgets[name] == size)}"
            for size in sizes
        ]
        yield f"Tuning is unequal, which favours those with more of it: {'; '.join(parts)}."


def limits(ranking: Ranking) -> Iterator[str]:
    """What a reader must know before trusting the finding."""
    yield from (*twins(ranking), *unequal_tuning(ranking), *omissions(ranking))


def omissions(ranking: Ranking) -> Iterator[str]:
    yield from (*unshared(ranking), *ranking.left_out)
    if stale := [each.label for _, each in ranking.ranked if each.identity in ranking.outdated]:
        yield f"Outdated, since a newer run under another name shows that the code has changed: {listed(stale)}."


def default_steps(matrix: ScoreMatrix) -> Iterator[str]:
    """Preprocessing that comes with a dataset, and so shows in no algorithm's name."""
    found = (max((run.algorithm.default_steps for run in each.runs), key=len) for each in matrix.datasets)
    for steps, count in Counter(map(listed, filter(None, found))).items():
        yield f"On {counted(count, 'dataset')}, {steps} came first, unless an algorithm's name shows other steps."


def small_print(ranking: Ranking) -> Iterator[str]:
    matrix, times = ranking.matrix, ranking.times
    yield from default_steps(matrix)
    if any(run.fit.status != "ok" or matrix.metric.of(run) is None for run in matrix.runs):
        yield counting_rule(matrix.metric)
    if any(time.lower_bound for time in times.medians.values()):
        yield f"A median marked {AT_LEAST} is a lower bound, since runs met their time limit."
    if matrix.blocks == 1:
        yield f"One {matrix.block_noun} gives no interval."
    if left_out := len(matrix.every_dataset) - len(matrix.datasets) - len(matrix.one_cluster):
        yield f"Left out: {counted(left_out, 'dataset')} on which {matrix.metric.title} is undefined."
    if 0 < (known := int((~np.isnan(matrix.optimal)).sum())) < len(matrix.datasets):
        yield f"The gap is over the {counted(known, 'dataset')} whose Bayes-optimal score is known."
    if known and any(run.reference.rows and run.reference.rows < run.dataset.n for run in matrix.runs):
        yield "On some datasets the Bayes-optimal score was estimated on a sample of the rows."
    if len({(run.fit.machine, run.fit.threads) for run in matrix.runs if run.fit.machine}) > 1:
        yield (
            "Times from different machines or numbers of threads are not compared: those shown are from "
            f"{shortened(str(times.machine), 80)} with {counted(times.threads or 1, 'thread')}, "
            f"on {counted(times.datasets, 'dataset')}."
        )
    if sampled := [each.label for _, each in ranking.ranked if any(run.fit.fit_rows for run in each.runs)]:
        yield f"Fitted on a sample of the rows, on some datasets or all: {listed(sampled)}."
    stalled = {each.label: sum(run.fit.converged is False for run in each.runs) for _, each in ranking.ranked}
    if counts := [f"{count:,} of {label}" for label, count in stalled.items() if count]:
        yield f"Runs that did not converge are scored as they stand: {listed(counts)}."


def one_cluster(matrix: ScoreMatrix) -> str:
    return (
        f"Counted apart: {counted(len(matrix.one_cluster), 'dataset')} with one true cluster, "
        "where one stray row takes ARI from 1 to 0."
    )
