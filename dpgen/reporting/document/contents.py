"""The report's sections, in order."""

from collections.abc import Iterator, Sequence

from dpgen.reporting.charts import overall, sweeps, times
from dpgen.reporting.charts.canvas import MOST_DRAWN
from dpgen.reporting.charts.worst_cases import worst_cases
from dpgen.reporting.comparison.ranking import Ranking
from dpgen.reporting.document import methods, prose, tables
from dpgen.reporting.document.blocks import Block, Heading, Paragraph
from dpgen.reporting.document.results import CellFormat, metrics_table, tracks_table


def leaderboards(ranking: Ranking) -> Iterator[Block]:
    """A table for each group that is ranked apart. Those without a rank end the last."""
    groups = list(ranking.groups.items()) or [("", [])]
    for title, group in groups:
        yield from [Paragraph(f"Algorithms that {title}:")] if title else []
        yield tables.leaderboard_table(ranking, group + ranking.unranked if title == groups[-1][0] else group)


def summary(ranking: Ranking, metrics: list[str], notes: list[str]) -> Iterator[Block]:
    """What is printed. ``metrics`` are shown side by side, if there are several."""
    matrix = ranking.matrix
    if matrix.datasets:
        yield from [Paragraph(prose.scope(matrix) + "."), *leaderboards(ranking)]
        yield from map(Paragraph, [*prose.findings(ranking), *prose.legend(matrix), *prose.small_print(ranking)])
        yield from [metrics_table(ranking, metrics, CellFormat())] if len(metrics) > 1 else []
        yield from [tracks_table(ranking, CellFormat("none"))] if ranking.tracks else []
    yield from _one_cluster(ranking)
    yield from map(Paragraph, [*prose.limits(ranking), *notes])


def _one_cluster(ranking: Ranking) -> Iterator[Block]:
    matrix = ranking.matrix
    if matrix.one_cluster:
        yield from [Paragraph(prose.one_cluster(matrix)), tables.one_cluster_table(ranking)]
        yield from map(Paragraph, [] if matrix.datasets else prose.legend(matrix))


def track_leaderboards(ranking: Ranking) -> Iterator[Block]:
    for track, part in ranking.tracks.items():
        yield from [Heading(f"Track {track}"), *map(Paragraph, prose.findings(part)), *leaderboards(part)]


def whole_report(ranking: Ranking, metrics: list[str], notes: list[str], heat_map: Sequence[str]) -> Iterator[Block]:
    """A format without figures passes over the charts, and the headings that have nothing else under them."""
    matrix = ranking.matrix
    if not matrix.datasets:
        yield from [Heading("Leaderboard"), *summary(ranking, metrics, notes)]
    else:
        yield from (Paragraph(finding, prominent=True) for finding in prose.findings(ranking))
        yield from [overall.leaderboard(ranking), *map(Paragraph, [*prose.limits(ranking), *notes])]
        yield from [Heading("Leaderboard"), Paragraph(prose.scope(matrix) + "."), *leaderboards(ranking)]
        yield from map(Paragraph, prose.legend(matrix))
        yield from [metrics_table(ranking, metrics, CellFormat())] if len(metrics) > 1 else []
        yield from [tracks_table(ranking, CellFormat("none"))] if ranking.tracks else []
        yield from track_leaderboards(ranking)
        yield from [Heading("By scenario"), *sweeps.by_setting(ranking, heat_map), tables.scenario_table(ranking)]
        yield from [Heading("By parameter"), *sweeps.by_parameter(ranking)]
        yield from [Heading("Time"), *times.against_score(ranking), *times.against_size(ranking)]
        yield from [Heading("Are the differences real?"), *_tests(ranking)]
        yield from [Heading("Clusters"), overall.clusters_found(ranking), *overall.recovery(ranking)]
        yield from [Heading("Worst cases"), *worst_cases(ranking)]
        yield from [Heading("Notes"), *map(Paragraph, prose.small_print(ranking)), *_one_cluster(ranking)]
        if len(ranking.order) > MOST_DRAWN:
            yield Paragraph(f"Charts show {MOST_DRAWN} algorithms at most, from the top of the leaderboard.")
    if (failures := tables.failure_table(ranking)).rows:
        yield from [Heading("Failures"), failures]
    if matrix.datasets:
        yield from [Heading("Methods"), Paragraph(methods.methods(ranking))]


def _tests(ranking: Ranking) -> Iterator[Block]:
    if ranking.verdicts.pairs:
        yield Paragraph(f"{methods.units(ranking)} {methods.reading_the_pairs(ranking)}")
        yield tables.pairs_table(ranking)
        for title, group in ranking.groups.items():
            yield Paragraph(methods.friedman(ranking, title, group))
            yield from overall.critical_difference(ranking, title, group)
