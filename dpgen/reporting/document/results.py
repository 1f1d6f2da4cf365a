"""Tables of means for a paper: with their spread, the best in bold, and marks for significance."""

from dataclasses import dataclass
from typing import Any

from dpgen.checks import one_of, whole
from dpgen.errors import SpecError
from dpgen.reporting.comparison.metrics import Metric
from dpgen.reporting.comparison.ranking import Ranking
from dpgen.reporting.document import prose
from dpgen.reporting.document.blocks import AT_LEAST, BETTER, WORSE, TextTable
from dpgen.reporting.wording import listed, number

SPREADS = {
    "sd": " ± standard deviation over runs",
    "interval": " with its 95% confidence interval",
    "none": "",
}


@dataclass(frozen=True)
class Cell:
    text: str = "-"
    best: bool = False


@dataclass(frozen=True)
class CellFormat:
    spread: str = "sd"
    digits: int = 3

    def __post_init__(self) -> None:
        one_of("spread", self.spread, SPREADS)
        whole("digits", self.digits, high=6)

    def cells(self, ranking: Ranking) -> dict[str, Cell]:
        """By the algorithm's identity. Means that look the same as the best are as bold as it is, unless all do."""
        marks, algorithms, best = significance(ranking), ranking.matrix.algorithms, set()
        texts = {key: self._text(ranking.metric, summary) for key, summary in ranking.summaries.items()}
        for group in ranking.groups.values():
            means = {algorithms[column].identity: texts[algorithms[column].identity][0] for column in group}
            leader = means[algorithms[group[0]].identity]
            best |= {key for key, mean in means.items() if mean == leader} if len(set(means.values())) > 1 else set()
        return {key: Cell(mean + spread + marks.get(key, ""), key in best) for key, (mean, spread) in texts.items()}

    def _text(self, metric: Metric, summary: dict[str, Any]) -> tuple[str, str]:
        """The mean, and its spread with as many decimals."""
        mean = metric.shown(summary["mean"], self.digits)
        sd, low, high = (number(summary[key], len(mean.partition(".")[2])) for key in ("sd", "low", "high"))
        if summary["lower_bound"]:
            return f"{AT_LEAST} {mean}", ""
        if self.spread == "sd" and sd != "-":
            return mean, f" ± {sd}"
        return mean, f" [{low}, {high}]" if self.spread == "interval" and low != "-" else ""


def significance(ranking: Ranking) -> dict[str, str]:
    """The mark of each algorithm that differs from the focus, or else from the best of its group."""
    subjects = [algorithm for column, algorithm in ranking.ranked if column in ranking.subjects]
    real = [pair for pair in ranking.verdicts.pairs if pair.finding == "better"]
    worse = {pair.second.identity: WORSE for pair in real if pair.first in subjects}
    return worse | {pair.first.identity: BETTER for pair in real if pair.second in subjects}


def metrics_table(ranking: Ranking, metrics: list[str], form: CellFormat) -> TextTable:
    """Algorithms down, and metrics across."""
    parts = [ranking.by(name) for name in metrics]
    titled = {part.metric.title + (" (lower is better)" if part.metric.lower_is_better else ""): part for part in parts}
    subject = f"Mean {listed(titled)}{SPREADS[form.spread]}, for {prose.scope(ranking.matrix)}."
    for part in parts[1:]:
        notes = [*part.left_out, *prose.unshared(part)]
        subject += "".join(f" For {part.metric.title}: {note[0].lower()}{note[1:]}" for note in notes)
    return _table(ranking, {part.metric.title: part for part in parts}, form, subject, None)


def tracks_table(ranking: Ranking, form: CellFormat) -> TextTable:
    if not ranking.tracks:
        raise SpecError("table=tracks needs the runs of a suite with several tracks")
    subject = f"Mean {ranking.metric.title}{SPREADS[form.spread]}, by track. The tracks weigh the same overall."
    return _table(ranking, {"overall": ranking} | ranking.tracks, form, subject, "track")


def scenarios_table(ranking: Ranking, form: CellFormat) -> TextTable:
    subject = f"Mean {ranking.metric.title}{SPREADS[form.spread]}, for {prose.scope(ranking.matrix)}."
    return _table(ranking, ranking.scenarios, form, subject, "scenario")


def _table(ranking: Ranking, parts: dict[str, Ranking], form: CellFormat, subject: str, noun: str | None) -> TextTable:
    """A column for each part; or a row, where the parts are scenarios and outnumber the algorithms."""
    algorithms = [algorithm for _, algorithm in ranking.ranked]
    columns = [form.cells(part) for part in parts.values()]
    grid = [[column.get(algorithm.identity, Cell()) for column in columns] for algorithm in algorithms]
    corner, down, across = "algorithm", [algorithm.label for algorithm in algorithms], list(parts)
    if noun == "scenario" and len(across) >= len(down):
        corner, down, across, grid = noun, across, down, list(map(list, zip(*grid, strict=True)))
    rows = [[name, *(cell.text for cell in row)] for name, row in zip(down, grid, strict=True)]
    bold = {(i, 1 + j) for i, row in enumerate(grid) for j, cell in enumerate(row) if cell.best}
    records: list[dict[str, Any]] = [
        ({noun: name} if noun else {})
        | {"name": algorithm.name, "metric": part.metric.name, **part.summaries[algorithm.identity]}
        | {"significantly": {WORSE: "worse", BETTER: "better"}.get(column[algorithm.identity].text[-1])}
        for (name, part), column in zip(parts.items(), columns, strict=True)
        for algorithm in algorithms
        if algorithm.identity in column
    ]
    texts = "".join(cell.text for row in grid for cell in row)
    caption = " ".join([subject, *_key(ranking, parts, texts, noun or "metric")])
    return TextTable([corner, *across], rows, "l" + "r" * len(across), bold, caption=caption, records=records)


def _key(ranking: Ranking, parts: dict[str, Ranking], cells: str, noun: str) -> list[str]:
    apart = len(ranking.groups) > 1
    sentences = [
        "The best of those that find K, and of those given K, are in bold." if apart else "The best is in bold."
    ]
    subject = "the best" if ranking.focus is None else ranking.matrix.algorithms[ranking.focus].name
    words = {WORSE: "worse", BETTER: "better"}
    if used := [f"{mark} significantly {word} than {subject}" for mark, word in words.items() if mark in cells]:
        tests = "Wilcoxon signed-rank and paired t-tests at the 5% level"
        sentences.append(f"{'; '.join(used)} ({tests}, with Holm's correction within each {noun}).")
    elif ranking.verdicts.pairs:
        sentences.append(f"No difference from {subject} is significant.")
    tested = {name: part.verdicts for name, part in parts.items() if part.verdicts.pairs}
    if too_few := [name for name, verdicts in tested.items() if len(verdicts.units) < verdicts.fewest]:
        everywhere = "" if noun == "metric" else f" in any {noun}"
        where = everywhere if len(too_few) == len(tested) else f" in {listed(too_few)}"
        sentences.append(f"There are too few {ranking.matrix.block_noun}s for a test to pass{where}.")
    if AT_LEAST in cells:
        sentences.append(f"{AT_LEAST} a lower bound, since runs met their time limit.")
    if any(map(ranking.matrix.unfinished, ranking.matrix.algorithms)):
        sentences.append(prose.counting_rule(ranking.metric))
    return sentences
