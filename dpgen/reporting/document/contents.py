"""The report's sections, in order."""

from collections.abc import Iterator, Sequence

from dpgen.reporting.comparison.ranking import Ranking
from dpgen.reporting.document import charts, prose, tables
from dpgen.reporting.document.blocks import Block, Commands, Heading, Paragraph
from dpgen.reporting.document.canvas import MOST_DRAWN
from dpgen.reporting.document.sweep_charts import sweep_charts
from dpgen.reporting.document.worst_cases import MOST_VALUES, POINTS, worst_cases


def summary(ranking: Ranking) -> Iterator[Block]:
    matrix = ranking.matrix
    if matrix.datasets:
        yield from (Paragraph(prose.scope(matrix) + "."), tables.leaderboard_table(ranking))
        notes = [prose.headline(ranking), *prose.legend(matrix), prose.counting_rule(matrix)]
        yield from map(Paragraph, [*notes, *prose.caveats(ranking)])
    if matrix.one_cluster:
        yield from (Paragraph(prose.one_cluster(matrix)), tables.one_cluster_table(ranking))
        yield from map(Paragraph, [] if matrix.datasets else prose.legend(matrix))
    yield from map(Paragraph, ranking.left_out)


def whole_report(
    ranking: Ranking, notes: list[str], commands: list[str], heat_map: Sequence[str], illustrated: bool = True
) -> Iterator[Block]:
    matrix = ranking.matrix
    yield from (Heading("Leaderboard"), *summary(ranking), *map(Paragraph, notes))
    if matrix.datasets:
        if len(matrix.algorithms) > 1:
            yield Heading("Are the differences real?")
            yield Paragraph(prose.units(ranking))
            yield tables.pairs_table(ranking)
            yield Paragraph(prose.reading_the_pairs(ranking))
            yield Paragraph(prose.friedman(ranking))
            yield from charts.critical_difference(ranking) if illustrated else []
        yield Heading("By scenario")
        yield Paragraph(f"Mean {matrix.metric.title}, with the best algorithm's in bold.")
        yield tables.scenario_table(ranking)
        yield from _illustrations(ranking, heat_map) if illustrated else []
    if (failures := tables.failure_table(ranking)).rows:
        yield from (Heading("Failures"), failures)
    if matrix.datasets:
        yield from (Heading("Methods"), Paragraph(prose.methods(ranking)))
    yield from (Heading("To reproduce"), Commands(commands))


def _illustrations(ranking: Ranking, heat_map: Sequence[str]) -> Iterator[Block]:
    if len(ranking.order) > MOST_DRAWN:
        yield Paragraph(f"The charts show the first {MOST_DRAWN} algorithms of the leaderboard.")
    yield from sweep_charts(ranking, heat_map)
    for chart in charts.against_time(ranking):
        yield from (Heading("Time"), chart)
    yield Heading("Clusters")
    yield charts.clusters_found(ranking)
    yield from charts.recovery(ranking)
    yield Heading("Worst cases")
    yield Paragraph(
        "Each algorithm's worst finished runs, measured from the Bayes-optimal score where there is one. Crosses are "
        f"mistakes and grey is noise. At most {POINTS:,} rows are drawn, in the plane where the clusters spread most."
    )
    if any(run.dataset.n * run.dataset.dim > MOST_VALUES for run in ranking.matrix.runs):
        yield Paragraph(
            f"Datasets of more than {MOST_VALUES:,} values are passed over here; the plot command draws them."
        )
    yield from worst_cases(ranking)
