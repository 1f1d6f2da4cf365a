"""What the report says in words."""

from collections.abc import Iterator

import numpy as np

import dpgen
from dpgen.evaluation.results import MARKS
from dpgen.reporting.comparison.grid import Grid
from dpgen.reporting.comparison.standings import Standings
from dpgen.reporting.comparison.statistics import LEVEL
from dpgen.reporting.comparison.verdicts import Pair
from dpgen.reporting.document.tables import number, p_value
from dpgen.reporting.pictures.marks import counted
from dpgen.reporting.pictures.view import shortened


def scope(grid: Grid) -> str:
    sizes = np.bincount(grid.scenario_of)
    seeds = counted(sizes.max(), "seed") if np.ptp(sizes) == 0 else f"{sizes.min():,} to {sizes.max():,} seeds"
    each = f" ({seeds}{' each' * (len(sizes) > 1)})" if grid.block_noun == "seed" else ""
    return (
        f"{counted(len(grid.entrants), 'algorithm')} on {counted(len(grid.cases), 'dataset')} "
        f"from {counted(len(sizes), 'scenario')}{each}"
    )


def headline(standings: Standings) -> str:
    """Whether the leader's lead is real."""
    verdicts, noun, (_, leader) = standings.verdicts, standings.grid.block_noun, standings.ranked[0]
    pairs = [pair for pair in verdicts.pairs if pair.first is leader]
    if not pairs:
        return f"Only {leader.label} was run, so there is nothing to compare it with."
    where = "across scenarios" if verdicts.over_scenarios else "on these scenarios"
    if len(standings.grid.scenarios) == 1:
        where = "on this scenario"
    sentences = {
        "better": ("It is better than ", f" {where}."),
        "never worse": ("It leads ", ", and loses in no scenario."),
        "unfinished": ("It left fewer runs unfinished than ", "."),
        "depends": ("Whether it beats ", " depends on the scenario."),
        "too few": (f"There are too few {noun}s to tell it from ", "."),
        "alike": ("No difference is seen from ", "."),
    }
    shared = standings.records[1]["rank"] == 1
    text = f"{leader.label} {'shares' if shared else 'has'} the best mean {standings.metric.title}"
    text += " of those with the fewest unfinished runs." if any(p.finding == "unfinished" for p in pairs) else "."
    for finding, (before, after) in sentences.items():
        if names := [_rival(pair) for pair in pairs if pair.finding.removeprefix("far ") == finding]:
            text += f" {before}{_listed(names)}{after}"
    if any(outcomes["missing"] for outcomes in standings.grid.outcomes.values()):
        text += " Some runs are missing, and count against their algorithms: make them, or filter their datasets out."
    return text


def _rival(pair: Pair) -> str:
    advice = {"too few": f" (about {pair.seeds_needed} would do)", "far too few": f" (try {pair.seeds_needed})"}
    return pair.second.label + advice.get(pair.finding, "")


def _listed(names: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def counting_rule(grid: Grid) -> str:
    worst = "0, or as the lowest score on its dataset where that is negative"
    if grid.metric.cost:
        worst = f"{number(grid.worst[0])}, the worst of any run; as it might have cost more, fewer such runs rank first"
    return f"A run that failed, timed out, was skipped or is missing, or whose score is undefined, counts as {worst}."


def legend(grid: Grid) -> list[str]:
    marked = [entry for mark, entry in MARKS.items() if any(entrant.has(mark) for entrant in grid.entrants)]
    return [f"{sign} {meaning}." for sign, meaning in marked]


def caveats(standings: Standings) -> Iterator[str]:
    """What a reader must know before trusting the leaderboard."""
    grid, times = standings.grid, standings.times
    if grid.blocks == 1:
        yield f"One {grid.block_noun} gives no interval."
    if grid.unmeasured:
        yield f"Left out, since their cost was never measured: the scored labels of {_listed(grid.unmeasured)}."
    if left_out := len(grid.every_case) - len(grid.cases) - len(grid.one_cluster):
        yield f"Left out: {counted(left_out, 'dataset')} on which {grid.metric.title} is undefined."
    if 0 < (known := int((~np.isnan(grid.oracle)).sum())) < len(grid.cases):
        yield f"The gap is over the {counted(known, 'dataset')} whose Bayes-optimal score is known."
    if known and any(run.get("oracle_rows") and run["oracle_rows"] < run["n"] for run in grid.runs):
        yield "On some datasets the Bayes-optimal score was estimated on a sample of the rows."
    if len(grid.machines) > 1:
        yield (
            f"The runs come from {len(grid.machines)} kinds of machine, whose times are not compared: those shown "
            f"are from {shortened(str(times.machine), 80)}, on {counted(times.datasets, 'dataset')}."
        )
    if sampled := [e.label for _, e in standings.ranked if any(run.get("fit_rows") for run in e.runs)]:
        yield f"Fitted on a sample of the rows, on some datasets or all: {_listed(sampled)}."
    stalled = {e.label: sum(run.get("converged") is False for run in e.runs) for _, e in standings.ranked}
    if counts := [f"{count:,} of {label}" for label, count in stalled.items() if count]:
        yield f"Runs that did not converge are scored as they stand: {_listed(counts)}."


def one_cluster(grid: Grid) -> str:
    return (
        f"Counted apart: {counted(len(grid.one_cluster), 'dataset')} with one true cluster, "
        "where one stray row takes ARI from 1 to 0."
    )


def units(standings: Standings) -> str:
    """What the tests count as one observation, and so what they speak for."""
    grid, verdicts = standings.grid, standings.verdicts
    if verdicts.over_scenarios:
        return f"The tests count each of the {len(grid.scenarios):,} scenarios once, by its mean over its datasets."
    noun, several = grid.block_noun, len(grid.scenarios) > 1
    text = f"A test across scenarios needs {verdicts.fewest} of them, and these runs have {len(grid.scenarios)}."
    if noun == "seed":
        text += (
            f" So the tests count each seed once{', by its mean over the scenarios' * several}, and speak only for "
            f"{'these scenarios' if several else 'this scenario'}."
        )
    if grid.blocks < verdicts.fewest:
        text += f" With {counted(grid.blocks, noun)} no difference can be shown: that takes at least {verdicts.fewest}."
    return text


def reading_the_pairs(standings: Standings) -> str:
    noun = standings.grid.block_noun
    text = (
        f"A ranks higher. p is Wilcoxon's, and the interval, which is over {noun}s, is not corrected for the "
        f"number of pairs. A is called better when Holm's p is below {LEVEL} and its lead also holds from "
        f"{noun} to {noun}."
    )
    if standings.verdicts.over_scenarios:
        text += (
            f" A lead that holds from {noun} to {noun} but fails Wilcoxon's test depends on the scenario: it is real "
            f"on average here, and is not shown to be general. More {noun}s settle only that average."
        )
    return text


def friedman(standings: Standings) -> str:
    verdicts = standings.verdicts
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


def methods(standings: Standings) -> str:
    grid, noun = standings.grid, standings.grid.block_noun
    parts = [
        f"We compared {scope(grid)} by {grid.metric.title}, with dpgen {dpgen.__version__}.",
        "A scenario is one choice of the data's settings, and each weighs the same in a mean. Repeats of an "
        "algorithm on one dataset were averaged, and runs with different parameters were kept apart.",
        counting_rule(grid),
        "Datasets with one true cluster were counted apart.",
        f"Intervals are 95% t intervals over {noun}s"
        + ", with all the datasets of one seed taken together, since they share random draws." * (noun == "seed")
        + "." * (noun != "seed"),
    ]
    if not np.isnan(grid.oracle).all():
        parts.append("The Bayes-optimal labels put each row in its most probable cluster under the true parameters.")
    if standings.verdicts.pairs:
        parts += [
            "Scores were paired by dataset and compared by two-sided Wilcoxon signed-rank tests, with zero "
            f"differences dropped and Holm's correction over {counted(len(standings.verdicts.pairs), 'pair')}.",
            units(standings),
            f"An algorithm is called better when that test and a paired t-test over {noun}s, corrected likewise, "
            f"both favour it at the 5% level. The {noun}s that would do are those that give 80% power, "
            "were the difference and its spread as observed.",
        ]
    if standings.verdicts.friedman:
        parts.append("Mean ranks were compared by Friedman's test (tie-corrected, and over seeds too) and Nemenyi's.")
    if standings.times.seconds:
        parts.append(
            f"Times are medians over datasets on {shortened(standings.times.machine or 'one machine', 80)}, with "
            "unfinished runs as the slowest; there is none where half did not finish."
        )
    return " ".join(parts)
