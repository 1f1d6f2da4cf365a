"""The report's sections, in order."""

from collections.abc import Iterator, Sequence

from dpgen.reporting.charts import overall, sweeps, times
from dpgen.reporting.charts.canvas import MOST_DRAWN
from dpgen.reporting.charts.tuning import against_budget
from dpgen.reporting.charts.worst_cases import worst_cases
from dpgen.reporting.comparison.ranking import Ranking
from dpgen.reporting.document import methods, prose, tables, tuning
from dpgen.reporting.document.blocks import Block, Heading, Paragraph
from dpgen.reporting.document.results import CellFormat, metrics_table, tracks_table


def leaderboards(ranking: Ranking) -> Iterator[Block]:
    """A table for each group that is ranked apart. Those without a rank end the last."""
    groups = list(ranking.groups.items()) or [("", [])]
    for title, group in groups:
        yield from [Paragraph(f"Algorithms that {title}:")] if title else []
        yield tables.leaderboard_table(ranking, group + ranking.unranked if title == groups[-1][0] else group)


def summary(ranking: Ranking, metrics: list[str], notes: list[str]) -> list[Block]:
    """What is printed. ``metrics`` are shown side by side, if there are several."""
    matrix = ranking.matrix
    blocks: list[Block] = []
    if matrix.datasets:
        blocks += [Paragraph(prose.scope(matrix) + "."), *leaderboards(ranking)]
        blocks += map(Paragraph, [*prose.findings(ranking), *prose.legend(matrix), *prose.small_print(ranking)])
        blocks += _side_by_side(ranking, metrics)
    return [*blocks, *_one_cluster(ranking), *map(Paragraph, [*prose.limits(ranking), *notes])]


def _side_by_side(ranking: Ranking, metrics: list[str]) -> Iterator[Block]:
    if len(metrics) > 1:
        yield metrics_table(ranking, metrics, CellFormat())
    if ranking.tracks:
        yield tracks_table(ranking, CellFormat("none"))


def _one_cluster(ranking: Ranking) -> Iterator[Block]:
    matrix = ranking.matrix
    if matrix.one_cluster:
        yield Paragraph(prose.one_cluster(matrix))
        yield tables.one_cluster_table(ranking)
        yield from map(Paragraph, [] if matrix.datasets else prose.legend(matrix))


def track_leaderboards(ranking: Ranking) -> list[Block]:
    blocks: list[Block] = []
    for track, part in ranking.tracks.items():
        blocks += [Heading(f"Track {track}"), *map(Paragraph, prose.findings(part)), *leaderboards(part)]
    return blocks


def whole_report(ranking: Ranking, metrics: list[str], notes: list[str], heat_map: Sequence[str]) -> list[Block]:
    """Some headings may have nothing under them."""
    matrix, failures = ranking.matrix, tables.failure_table(ranking)
    failed: list[Block] = [Heading("Failures"), failures] if failures.rows else []
    if not matrix.datasets:
        return [Heading("Leaderboard"), *summary(ranking, metrics, notes), *failed]
    blocks: list[Block] = [Paragraph(finding, prominent=True) for finding in prose.findings(ranking)]
    blocks += [overall.leaderboard(ranking), *map(Paragraph, [*prose.limits(ranking), *notes])]
    blocks += [Heading("Leaderboard"), Paragraph(prose.scope(matrix) + "."), *leaderboards(ranking)]
    blocks += [*map(Paragraph, prose.legend(matrix)), *_side_by_side(ranking, metrics), *track_leaderboards(ranking)]
    if ranking.tuned:
        blocks += [Heading("Tuning"), tuning.tuning_table(ranking, CellFormat())]
        blocks += [*against_budget(ranking), tuning.settings_table(ranking)]
    blocks += [Heading("By scenario"), *sweeps.by_setting(ranking, heat_map), tables.scenario_table(ranking)]
    blocks += [Heading("By parameter"), *sweeps.by_parameter(ranking)]
    blocks += [Heading("Time"), *times.against_score(ranking), *times.against_size(ranking)]
    blocks += [Heading("Are the differences real?"), *_tests(ranking)]
    blocks += [Heading("Clusters"), overall.clusters_found(ranking), *overall.recovery(ranking)]
    blocks += [Heading("Worst cases"), *worst_cases(ranking)]
    blocks += [Heading("Notes"), *map(Paragraph, prose.small_print(ranking)), *_one_cluster(ranking)]
    if len(ranking.order) > MOST_DRAWN:
        blocks.append(Paragraph(f"Charts show {MOST_DRAWN} algorithms at most, from the top of the leaderboard."))
    return [*blocks, *failed, Heading("Methods"), Paragraph(methods.methods(ranking))]


def _tests(ranking: Ranking) -> Iterator[Block]:
    if ranking.verdicts.pairs:
        yield Paragraph(f"{methods.units(ranking)} {methods.reading_the_pairs(ranking)}")
        yield tables.pairs_table(ranking)
        for title, group in ranking.groups.items():
            yield Paragraph(methods.friedman(ranking, title, group))
            yield from overall.critical_difference(ranking, title, group)
