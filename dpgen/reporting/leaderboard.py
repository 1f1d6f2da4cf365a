"""Algorithms ranked by their runs."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

from dpgen.evaluation.records import Run
from dpgen.reporting.comparison.ranking import Ranking
from dpgen.reporting.document import contents, tables
from dpgen.reporting.document.blocks import Block, Paragraph
from dpgen.reporting.document.canvas import Figures
from dpgen.reporting.document.page import as_html
from dpgen.reporting.document.plain import as_markdown, as_text
from dpgen.reporting.document.sweep_charts import heat_map_keys


class Leaderboard:
    """Ranks each algorithm's latest version. ``notes`` are sentences to add to the small print."""

    def __init__(
        self, runs: Iterable[Run], metric: str = "ari", heat_map: Sequence[str] | None = None, notes: Iterable[str] = ()
    ) -> None:
        self.ranking, self.notes = Ranking(runs, metric), list(notes)
        self.heat_map = heat_map_keys(self.ranking.matrix, heat_map)

    @property
    def runs(self) -> list[Run]:
        return [run for algorithm in self.ranking.matrix.algorithms for run in algorithm.runs]

    @property
    def records(self) -> list[dict[str, Any]]:
        """One for each algorithm, the best first."""
        return self.ranking.records

    @cached_property
    def figures(self) -> Figures:
        """The report's matplotlib figures by name, such as ``board.figures["ranks"]``."""
        return Figures(contents.whole_report(self.ranking, [], [], self.heat_map))

    def blocks(self) -> list[Block]:
        return [*contents.summary(self.ranking), *map(Paragraph, self.notes)]

    def text(self) -> str:
        return as_text(self.blocks())

    def markdown(self, scenarios: bool = False) -> str:
        """With ``scenarios``, also the table of each scenario's means."""
        return as_markdown(self.blocks() + ([tables.scenario_table(self.ranking)] if scenarios else []))

    def __repr__(self) -> str:
        return self.text()

    def _repr_html_(self) -> str:
        return as_html(self.blocks(), "blocks.html")
