"""What the report says in words."""

from collections.abc import Iterator

import numpy as np

import dpgen
from dpgen.evaluation.records import MARKS
from dpgen.reporting.comparison.matrix import ScoreMatrix
from dpgen.reporting.comparison.ranking import Ranking
from dpgen.reporting.comparison.statistics import LEVEL
from dpgen.reporting.comparison.verdicts import Pair
from dpgen.reporting.wording import counted, listed, number, p_value, shortened


def scope(matrix: ScoreMatrix) -> str:
    sizes = np.bincount(matrix.scenario_of)
    seeds = counted(sizes.max(), "seed") if np.ptp(sizes) == 0 else f"{sizes.min():,} to {sizes.max():,} seeds"
    each = f" ({seeds}{' each' if len(sizes) > 1 else ''})" if matrix.block_noun == "seed" else ""
    return (
        f"{counted(len(matrix.algorithms), 'algorithm')} on {counted(len(matrix.datasets), 'dataset')} "
        f"from {counted(len(sizes), 'scenario')}{each}"
    )


def headline(ranking: Ranking) -> str:
    """Whether the leader's lead is real."""
    verdicts, noun, (_, leader) = ranking.verdicts, ranking.matrix.block_noun, ranking.ranked[0]
    pairs = [pair for pair in verdicts.pairs if pair.first is leader]
    if not pairs:
        return f"Only {leader.label} was run, so there is nothing to compare it with."
    where = "across scenarios" if verdicts.over_scenarios else "on these scenarios"
    if len(ranking.matrix.scenarios) == 1:
        where = "on this scenario"
    sentences = {
        "better": ("It is better than ", f" {where}."),
        "never worse": ("It leads ", ", and loses in no scenario."),
        "unfinished": ("It left fewer runs unfinished than ", "."),
        "depends": ("Whether it beats ", " depends on the scenario."),
        "too few": (f"There are too few {noun}s to tell it from ", "."),
        "alike": ("No difference is seen from ", "."),
    }
    shared = ranking.records[1]["rank"] == 1
    text = f"{leader.label} {'shares' if shared else 'has'} the best mean {ranking.metric.title}"
    text += " of those with the fewest unfinished runs." if any(p.finding == "unfinished" for p in pairs) else "."
    for finding, (before, after) in sentences.items():
        if names := [_rival(pair) for pair in pairs if pair.finding.removeprefix("far ") == finding]:
            text += f" {before}{listed(names)}{after}"
    if any(outcomes["missing"] for outcomes in ranking.matrix.outcomes.values()):
        text += " Some runs are missing, and count against their algorithms: make them, or filter their datasets out."
    return text


def _rival(pair: Pair) -> str:
    advice = {"too few": f" (about {pair.seeds_needed} would do)", "far too few": f" (try {pair.seeds_needed})"}
    return pair.second.label + advice.get(pair.finding, "")


def counting_rule(matrix: ScoreMatrix) -> str:
    worst = "0, or as the lowest score on its dataset where that is negative"
    if matrix.metric.worst == 1:
        worst = "1"
    elif matrix.metric.worst is None:
        worst = f"{number(matrix.worst[0])}, the worst of any run; as it might be worse, fewer such runs rank first"
    return f"A run that failed, timed out, was skipped or is missing, or whose score is undefined, counts as {worst}."


def legend(matrix: ScoreMatrix) -> list[str]:
    marked = [entry for mark, entry in MARKS.items() if any(algorithm.marks[mark] for algorithm in matrix.algorithms)]
    return [f"{sign} {meaning}." for sign, meaning in marked]


def caveats(ranking: Ranking) -> Iterator[str]:
    """What a reader must know before trusting the leaderboard."""
    matrix, times = ranking.matrix, ranking.times
    if matrix.blocks == 1:
        yield f"One {matrix.block_noun} gives no interval."
    if stale := [each.label for _, each in ranking.ranked if each.record.identity in ranking.outdated]:
        yield f"Outdated, since a newer run under another name shows that the code has changed: {listed(stale)}."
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
    if sampled := [e.label for _, e in ranking.ranked if any(run.fit.fit_rows for run in e.runs)]:
        yield f"Fitted on a sample of the rows, on some datasets or all: {listed(sampled)}."
    stalled = {e.label: sum(run.fit.converged is False for run in e.runs) for _, e in ranking.ranked}
    if counts := [f"{count:,} of {label}" for label, count in stalled.items() if count]:
        yield f"Runs that did not converge are scored as they stand: {listed(counts)}."


def one_cluster(matrix: ScoreMatrix) -> str:
    return (
        f"Counted apart: {counted(len(matrix.one_cluster), 'dataset')} with one true cluster, "
        "where one stray row takes ARI from 1 to 0."
    )


def units(ranking: Ranking) -> str:
    """What the tests count as one observation, and so what they speak for."""
    matrix, verdicts = ranking.matrix, ranking.verdicts
    if verdicts.over_scenarios:
        return f"The tests count each of the {len(matrix.scenarios):,} scenarios once, by its mean over its datasets."
    noun, several = matrix.block_noun, len(matrix.scenarios) > 1
    text = f"A test across scenarios needs {verdicts.fewest} of them, and these runs have {len(matrix.scenarios)}."
    if noun == "seed":
        text += (
            f" So the tests count each seed once{', by its mean over the scenarios' if several else ''}, "
            f"and speak only for {'these scenarios' if several else 'this scenario'}."
        )
    if matrix.blocks < verdicts.fewest:
        text += f" With {counted(matrix.blocks, noun)} no difference can be shown: that takes {verdicts.fewest}."
    return text


def reading_the_pairs(ranking: Ranking) -> str:
    noun = ranking.matrix.block_noun
    text = (
        f"A ranks higher. p is Wilcoxon's, and the interval, which is over {noun}s, is not corrected for the "
        f"number of pairs. A is called better when Holm's p is below {LEVEL} and its lead also holds from "
        f"{noun} to {noun}."
    )
    if ranking.verdicts.over_scenarios:
        text += (
            f" A lead that holds from {noun} to {noun} but fails Wilcoxon's test depends on the scenario: it is real "
            f"on average here, and is not shown to be general. More {noun}s settle only that average."
        )
    return text


def friedman(ranking: Ranking) -> str:
    verdicts = ranking.verdicts
    if not (test := verdicts.friedman):
        return f"Friedman's test needs three algorithms and two {verdicts.unit}s."
    verdict = "differ" if test.differ else "are not shown to differ"
    if test.p < LEVEL and not test.steady:
        verdict += ", since scenarios share their seeds' luck and the same test over seeds does not pass"
    return (
        f"Friedman's test over {counted(len(verdicts.units), verdicts.unit)} gives chi-squared {test.statistic:.2f} "
        f"on {len(test.ranks) - 1} degrees of freedom, with a p of {p_value(test.p)}: the mean ranks "
        f"{verdict}. "
        f"Nemenyi's critical difference is {test.critical_difference:.2f}."
    )


def methods(ranking: Ranking) -> str:
    matrix, noun = ranking.matrix, ranking.matrix.block_noun
    parts = [
        f"We compared {scope(matrix)} by {matrix.metric.title}, with dpgen {dpgen.__version__}.",
        "A scenario is one choice of the data's settings, and each weighs the same in a mean. Repeats of an "
        "algorithm on one dataset were averaged, and runs with different parameters were kept apart.",
        counting_rule(matrix),
        "Datasets with one true cluster were counted apart.",
        f"Intervals are 95% t intervals over {noun}s"
        + (", with all the datasets of one seed taken together, since they share draws." if noun == "seed" else "."),
    ]
    if not np.isnan(matrix.optimal).all():
        parts.append("The Bayes-optimal labels put each row in its most probable cluster under the true parameters.")
    if ranking.verdicts.pairs:
        parts += [
            "Scores were paired by dataset and compared by two-sided Wilcoxon signed-rank tests, with zero "
            f"differences dropped and Holm's correction over {counted(len(ranking.verdicts.pairs), 'pair')}.",
            units(ranking),
            f"An algorithm is called better when that test and a paired t-test over {noun}s, corrected likewise, "
            f"both favour it at the 5% level. The {noun}s that would do are those that give 80% power, "
            "were the difference and its spread as observed.",
        ]
    if ranking.verdicts.friedman:
        parts.append("Mean ranks were compared by Friedman's test (tie-corrected, and over seeds too) and Nemenyi's.")
    if ranking.times.seconds:
        parts.append(
            f"Times are medians over datasets on {shortened(ranking.times.machine or 'one machine', 80)}, with "
            "unfinished runs as the slowest; there is none where half did not finish."
        )
    return " ".join(parts)
