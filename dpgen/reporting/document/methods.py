"""How the numbers were made, in words that can go into a paper."""

import numpy as np

import dpgen
from dpgen.reporting.comparison.ranking import Ranking
from dpgen.reporting.comparison.statistics import LEVEL, PERMUTATIONS
from dpgen.reporting.document import prose, tuning
from dpgen.reporting.wording import counted, p_value, shortened


def units(ranking: Ranking) -> str:
    """What the tests count as one observation, and so what they speak for."""
    matrix, verdicts = ranking.matrix, ranking.verdicts
    if verdicts.over_scenarios:
        return f"The tests count each of the {len(matrix.scenarios):,} scenarios once, by its mean over its datasets."
    noun = matrix.block_noun
    if noun == "dataset":
        return f"With {counted(matrix.blocks, noun)} no difference can be shown: that takes {verdicts.fewest}."
    text = f"A test across scenarios needs {verdicts.fewest} of them, and these runs have {len(matrix.scenarios)}."
    if len(matrix.scenarios) > 1:
        text += (
            " So the tests count each seed once, by its mean over the scenarios, and speak only for these scenarios."
        )
    else:
        text += " So the tests count each seed once, and speak only for this scenario."
    if matrix.blocks < verdicts.fewest:
        text += f" With {counted(matrix.blocks, noun)} no difference can be shown: that takes {verdicts.fewest}."
    return text


def reading_the_pairs(ranking: Ranking) -> str:
    noun = ranking.matrix.block_noun
    text = f"A is called better when Holm's p is below {LEVEL} and its lead also holds from {noun} to {noun}."
    if ranking.verdicts.over_scenarios:
        text += (
            f" A lead that holds from {noun} to {noun} but fails Wilcoxon's test depends on the scenario: it is real "
            f"on average here, and is not shown to be general. More {noun}s settle only that average."
        )
    return text


def friedman(ranking: Ranking, title: str, group: list[int]) -> str:
    verdicts = ranking.verdicts
    if not (test := verdicts.friedman(group)):
        return f"Friedman's test needs three algorithms and two {verdicts.unit}s."
    source = f"chi-squared distribution on {len(group) - 1} degrees of freedom"
    if test.by_permutation:
        source = f"permutation test ({PERMUTATIONS:,} permutations of the ranks)"
    verdict = f"differ, and Nemenyi's critical difference is {test.critical_difference:.2f}"
    if not test.differ:
        verdict = "are not shown to differ"
    if test.p < LEVEL and not test.steady:
        verdict += ", since the scenarios share their seeds and the same test over seeds does not pass"
    among = f" of those that {title}" if title else ""
    return (
        f"Friedman's statistic over {counted(len(verdicts.units), verdicts.unit)} is {test.statistic:.2f}, and the "
        f"{source} gives a p of {p_value(test.p)}: the mean ranks{among} {verdict}."
    )


def methods(ranking: Ranking) -> str:
    matrix, noun, times = ranking.matrix, ranking.matrix.block_noun, ranking.times
    weights = "each weighs the same in its track, as each track does" if ranking.tracks else "each weighs the same"
    parts = [
        f"We compared {prose.scope(matrix)} by {matrix.metric.title}, with dpgen {dpgen.__version__}.",
        f"A scenario is one choice of the data's settings or one imported dataset, and {weights} in the mean.",
        "Every algorithm was run on every dataset, and its repeats on one dataset were averaged.",
        *prose.default_steps(matrix),
        prose.counting_rule(matrix.metric),
        *prose.twins(ranking),
        *tuning.protocol(ranking),
        *prose.unequal_tuning(ranking),
        f"Intervals are 95% t intervals over {noun}s"
        + (", with all the datasets of one seed taken together, since they share draws." if noun == "seed" else "."),
    ]
    if matrix.one_cluster:
        parts.append("Datasets with one true cluster were counted apart.")
    if len(ranking.groups) > 1:
        parts.append("Algorithms that were given the true number of clusters were ranked apart from the others.")
    if not np.isnan(matrix.optimal).all():
        parts.append("The Bayes-optimal labels put each row in its most probable cluster under the true parameters.")
    if pairs := ranking.verdicts.pairs:
        tested = counted(len(pairs), "pair")
        if ranking.focus is not None:
            tested = f"the {counted(len(pairs), 'comparison')} of {matrix.algorithms[ranking.focus].name} with another"
        parts += [
            "Scores were paired by dataset and compared by two-sided Wilcoxon signed-rank tests, with zero "
            f"differences dropped and Holm's correction over {tested}.",
            units(ranking),
            f"An algorithm is called better when that test and a paired t-test over {noun}s, corrected likewise, "
            f"both favour it at the 5% level. The {noun}s that would do are those that give 80% power, "
            "were the difference and its spread as observed.",
        ]
    if any(map(ranking.verdicts.friedman, ranking.groups.values())):
        parts.append("Mean ranks were compared by Friedman's test (tie-corrected, and over seeds too) and Nemenyi's.")
    if times.medians:
        parts.append(
            f"Times are medians over datasets, on {shortened(times.machine or 'one machine', 80)} with "
            f"{counted(times.threads or 1, 'thread')}. A failed run counts as the slowest, and a timeout as its limit."
        )
    return " ".join(parts)
