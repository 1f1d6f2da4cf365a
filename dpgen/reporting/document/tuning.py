"""What tuning gained, what it chose, and how it was done."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from dpgen.reporting.comparison.metrics import metric_named
from dpgen.reporting.comparison.ranking import Ranking, defined
from dpgen.reporting.comparison.settings import as_json, shown, stem_of
from dpgen.reporting.document.blocks import BETTER, WORSE, TextTable
from dpgen.reporting.document.results import SPREADS, CellFormat
from dpgen.reporting.wording import counted, listed

MOST_CHOICES = 6


def tuning_table(ranking: Ranking, form: CellFormat) -> TextTable:
    """Each tuned algorithm beside its defaults, with the paired difference."""
    matrix, metric, cells = ranking.matrix, ranking.metric, form.cells(ranking)
    columns = {algorithm.identity: column for column, algorithm in enumerate(matrix.algorithms)}
    rows, records = [], []
    for column, algorithm in ranking.tuned:
        keys = algorithm.record.untuned_identity, algorithm.identity
        before = matrix.merits[:, [columns[keys[0]]]] if keys[0] in columns else np.nan
        gain = matrix.estimate(matrix.merits[:, [column]] - before)
        values = [
            defined(gain.mean[0] + side * gain.margin[0]) if side else defined(gain.mean[0]) for side in (0, -1, 1)
        ]
        mean, low, high = (metric.shown(value, form.digits) for value in values)
        means = [cells[key].text.rstrip(WORSE + BETTER) if key in cells else "-" for key in keys]
        name = algorithm.label.replace(" (tuned)", "")
        rows.append([name, *means, mean if low == "-" else f"{mean} [{low}, {high}]"])
        default, tuned = (ranking.summaries.get(key, {}).get("mean") for key in keys)
        numbers = dict(zip(("gain", "low", "high"), values, strict=True))
        records.append({"name": algorithm.name, "metric": metric.name, "default": default, "tuned": tuned} | numbers)
    caption = (
        f"Mean {metric.title}{SPREADS[form.spread]}, at the default settings and after tuning on other data. "
        "The gain is paired by dataset, and has its 95% confidence interval."
    )
    return TextTable(["algorithm", "default", "tuned", "gain"], rows, "lrrr", caption=caption, records=records)


def settings_table(ranking: Ranking) -> TextTable:
    """The commonest choices of each tuned algorithm. The records hold them all."""
    matrix, rows, records = ranking.matrix, [], []
    for _, algorithm in ranking.tuned:
        chosen = {
            (matrix.scenario_names[scenario], as_json(run.tuning.parameters)): dict(run.tuning.parameters)
            for scenario, dataset in zip(matrix.scenario_of, matrix.datasets, strict=True)
            for run in dataset.cells[algorithm]
            if run.tuning
        }
        where = defaultdict(list)
        for (scenario, _), parameters in chosen.items():
            where[_spelt(parameters)].append(scenario)
            records.append({"name": algorithm.name, "scenario": scenario, "parameters": parameters})
        choices, name = sorted(where.items(), key=lambda item: -len(item[1])), algorithm.label.replace(" (tuned)", "")
        if len(choices) > MOST_CHOICES:
            rest = [scenario for _, scenarios in choices[MOST_CHOICES - 1 :] for scenario in scenarios]
            choices = [*choices[: MOST_CHOICES - 1], ("other settings", rest)]
        rows += [[name, each[0] if len(each) == 1 else counted(len(each), "scenario"), text] for text, each in choices]
    caption = "The settings that tuning chose. All other parameters keep their defaults."
    return TextTable(["algorithm", "scenario", "settings"], rows, "lll", stubs=3, caption=caption, records=records)


def _spelt(parameters: Mapping[str, Any]) -> str:
    words = [
        f"{key}={value:.3g}" if type(value) is float else f"{key}={shown(value)}" for key, value in parameters.items()
    ]
    return ", ".join(words) or "the defaults"


def protocol(ranking: Ranking) -> Iterator[str]:
    """Sentences for the methods paragraph."""
    by_search = defaultdict(list)
    for _, algorithm in ranking.tuned:
        if algorithm.record.search and algorithm.trials:
            by_search[algorithm.trials, algorithm.record.search.metric].append(stem_of(algorithm.record))
    for (trials, metric), names in by_search.items():
        yield (
            f"We tuned {listed(dict.fromkeys(names))} by seeded random search, with a budget of "
            f"{counted(trials, 'trial')} for each, of which the first was the defaults. The trial with the best "
            f"mean {metric_named(metric).title} was chosen."
        )
    tunings = {algorithm: [run.tuning for run in algorithm.runs if run.tuning] for _, algorithm in ranking.tuned}
    every = [tuning for each in tunings.values() for tuning in each]
    if counts := sorted({len(tuning.seeds) for tuning in every} - {0}):
        yield f"Trials ran on data generated from {' or '.join(map(str, counts))} seeds that are never reported."
    if any(tuning.datasets and not tuning.seeds for tuning in every):
        yield "For each stored dataset, trials ran on the other datasets only (leave-one-out)."
    spaces = {
        stem_of(algorithm.record): dict.fromkeys(key for tuning in each for key in tuning.space)
        for algorithm, each in tunings.items()
    }
    if searched := [f"{listed(keys)} of {name}" for name, keys in spaces.items() if keys]:
        yield f"The search covered {'; '.join(searched)}."
    if fixed := [name for name, keys in spaces.items() if not keys]:
        yield f"There was no search space for {listed(fixed)}, so the defaults were kept."
