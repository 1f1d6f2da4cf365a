"""The report's sections, in order."""

from collections.abc import Iterator, Sequence

from dpgen.reporting.comparison.standings import Standings
from dpgen.reporting.document import charts, prose, tables
from dpgen.reporting.document.blocks import Block, Commands, Heading, Paragraph
from dpgen.reporting.document.canvas import MOST_DRAWN
from dpgen.reporting.document.sweep_charts import sweep_charts
from dpgen.reporting.document.worst_cases import MOST_VALUES, POINTS, worst_cases
from dpgen.reporting.leaderboard import Leaderboard


def contents(board: Leaderboard, commands: list[str], heat_map: Sequence[str], illustrated: bool) -> Iterator[Block]:
    standings, grid = board.standings, board.standings.grid
    yield Heading("Leaderboard")
    yield from board.blocks()
    if grid.cases:
        if len(grid.entrants) > 1:
            yield Heading("Are the differences real?")
            yield Paragraph(prose.units(standings))
            yield tables.pairs_table(standings)
            yield Paragraph(prose.reading_the_pairs(standings))
            yield Paragraph(prose.friedman(standings))
            yield from charts.critical_difference(standings) if illustrated else []
        yield Heading("By scenario")
        yield Paragraph(f"Mean {grid.metric.title}, with the best algorithm's in bold.")
        yield tables.scenario_table(standings)
        yield from _illustrations(standings, heat_map) if illustrated else []
    if (failures := tables.failure_table(standings)).rows:
        yield from (Heading("Failures"), failures)
    if grid.cases:
        yield from (Heading("Methods"), Paragraph(prose.methods(standings)))
    yield from (Heading("To reproduce"), Commands(commands))


def _illustrations(standings: Standings, heat_map: Sequence[str]) -> Iterator[Block]:
    if len(standings.order) > MOST_DRAWN:
        yield Paragraph(f"The charts show the first {MOST_DRAWN} algorithms of the leaderboard.")
    yield from sweep_charts(standings, heat_map)
    for chart in charts.against_time(standings):
        yield from (Heading("Time"), chart)
    yield Heading("Clusters")
    yield charts.clusters_found(standings)
    yield from charts.recovery(standings)
    yield Heading("Worst cases")
    yield Paragraph(
        "Each algorithm's worst finished runs, measured from the Bayes-optimal score where there is one. Crosses are "
        f"mistakes and grey is noise. At most {POINTS:,} rows are drawn, in the plane where the clusters spread most."
    )
    if any(run["n"] * run["dim"] > MOST_VALUES for run in standings.grid.runs):
        yield Paragraph(
            f"Datasets of more than {MOST_VALUES:,} values are passed over here; the plot command draws them."
        )
    yield from worst_cases(standings)
