"""Algorithms ranked by their runs."""

from collections.abc import Iterable
from typing import Any

from dpgen.reporting.comparison.metrics import Run
from dpgen.reporting.comparison.standings import Standings
from dpgen.reporting.document import prose, tables
from dpgen.reporting.document.blocks import Block, Paragraph
from dpgen.reporting.document.plain import as_markdown, as_text


class Leaderboard:
    """Ranks flat records of runs, such as ``stored_rows`` yields. It reads nothing from disk.

    A record needs ``dataset``, the spec's keys, ``k_true``, ``algorithm``, ``parameters``, ``status``, ``k_found``
    and the metric. A key ``scenario`` names the record's scenario.
    """

    def __init__(self, runs: Iterable[Run], metric: str = "ari") -> None:
        self.standings = Standings(runs, metric)

    @property
    def records(self) -> list[dict[str, Any]]:
        """One for each algorithm, the best first."""
        return self.standings.records

    def blocks(self) -> list[Block]:
        standings, grid = self.standings, self.standings.grid
        blocks: list[Block] = []
        if grid.cases:
            notes = [prose.headline(standings), *prose.legend(grid), prose.counting_rule(grid)]
            blocks += [Paragraph(prose.scope(grid) + "."), tables.leaderboard_table(standings)]
            blocks += map(Paragraph, [*notes, *prose.caveats(standings)])
        if grid.one_cluster:
            blocks += [Paragraph(prose.one_cluster(grid)), tables.one_cluster_table(standings)]
            blocks += map(Paragraph, [] if grid.cases else prose.legend(grid))
        return blocks

    def text(self) -> str:
        return as_text(self.blocks())

    def markdown(self, scenarios: bool = False) -> str:
        """With ``scenarios``, also the table of each scenario's means."""
        return as_markdown(self.blocks() + ([tables.scenario_table(self.standings)] if scenarios else []))

    def __repr__(self) -> str:
        return self.text()
