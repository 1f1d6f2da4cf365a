"""Algorithms ranked by their runs."""

import csv
import io
import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from dpgen.checks import one_of
from dpgen.errors import SpecError
from dpgen.evaluation.records import Run
from dpgen.exchange.spreadsheet import escape_formula
from dpgen.reporting.charts.canvas import Figures
from dpgen.reporting.charts.sweeps import heat_map_keys
from dpgen.reporting.comparison.metrics import metric_names
from dpgen.reporting.comparison.ranking import Ranking
from dpgen.reporting.document import contents, prose, results, tables, tuning
from dpgen.reporting.document.blocks import Block, TextTable
from dpgen.reporting.document.latex import as_float
from dpgen.reporting.document.page import as_html
from dpgen.reporting.document.plain import as_markdown, as_text


class Leaderboard:
    """Ranks each algorithm's latest version, on the datasets that all were run on.

    Of several metrics, the first ranks. ``focus`` names the algorithm that each other one is tested against.
    ``notes`` are sentences to add to the small print.
    """

    def __init__(
        self,
        runs: Iterable[Run],
        metric: str | Sequence[str] = "ari",
        *,
        focus: str | None = None,
        heat_map: Sequence[str] | None = None,
        notes: Iterable[str] = (),
    ) -> None:
        self.metrics, self.notes = metric_names(metric), list(notes)
        self.ranking = Ranking.of(runs, self.metrics[0], focus)
        self.heat_map = heat_map_keys(self.ranking.matrix, heat_map)

    @property
    def runs(self) -> list[Run]:
        return self.ranking.comparable

    @property
    def records(self) -> list[dict[str, Any]]:
        """One for each algorithm, the best first."""
        return self.ranking.records

    @cached_property
    def tracks(self) -> dict[str, "Leaderboard"]:
        """The leaderboard of each of a suite's tracks."""
        ranking = self.ranking
        focus = None if ranking.focus is None else ranking.matrix.algorithms[ranking.focus].identity
        return {name: Leaderboard(part.comparable, self.metrics, focus=focus) for name, part in ranking.tracks.items()}

    @cached_property
    def figures(self) -> Figures:
        """The report's matplotlib figures by name, such as ``board.figures["ranks"]``."""
        return Figures(self.sections())

    def table(self, name: str = "leaderboard", *, spread: str = "sd", digits: int = 3) -> "PaperTable":
        """One table for a paper. ``spread`` is sd, interval or none."""
        form, ranking = results.CellFormat(spread, digits), self.ranking
        if not ranking.matrix.datasets:
            raise SpecError("every dataset has one cluster, so there is no table of means")
        makers = {
            "leaderboard": lambda: results.metrics_table(ranking, self.metrics, form),
            "scenarios": lambda: results.scenarios_table(ranking, form),
            "tracks": lambda: results.tracks_table(ranking, form),
            "pairs": lambda: tables.pairs_table(ranking),
            "tuning": lambda: tuning.tuning_table(ranking, form),
            "settings": lambda: tuning.settings_table(ranking),
        }
        table = makers[one_of("table", name, makers)]()
        if not table.rows:
            needs = "two algorithms that can be compared" if name == "pairs" else "runs that were made with tune="
            raise SpecError(f"table={name} needs {needs}")
        # It stands alone, so its caption must say what the report says elsewhere.
        context = [*prose.legend(ranking.matrix), *prose.twins(ranking), *prose.unequal_tuning(ranking)]
        return PaperTable(name, replace(table, caption=" ".join([table.caption, *context])))

    def omissions(self) -> list[str]:
        """Sentences on the runs that were left out or are outdated."""
        return [*prose.omissions(self.ranking), *self.notes]

    def summary(self) -> list[Block]:
        return contents.summary(self.ranking, self.metrics, self.notes)

    def sections(self) -> list[Block]:
        return contents.whole_report(self.ranking, self.metrics, self.notes, self.heat_map)

    def text(self) -> str:
        return as_text(self.summary())

    def markdown(self, scenarios: bool = False) -> str:
        """With ``scenarios``, also each track's leaderboard and the table of each scenario's means."""
        more = [*contents.track_leaderboards(self.ranking), tables.scenario_table(self.ranking)] if scenarios else []
        return as_markdown(self.summary() + more)

    def __repr__(self) -> str:
        return self.text()

    def _repr_html_(self) -> str:
        return as_html(self.summary(), "blocks.html")


@dataclass(frozen=True, repr=False)
class PaperTable:
    name: str
    block: TextTable

    @property
    def records(self) -> list[dict[str, Any]]:
        """Its numbers, unrounded."""
        return self.block.records

    def latex(self, label: str | None = None) -> str:
        """A float with a caption, whose label is ``tab:`` and then ``label`` or the table's name."""
        return as_float(self.block, label or self.name)

    def markdown(self) -> str:
        return as_markdown([self.block])

    def csv(self) -> str:
        return as_csv(self.records)

    def __repr__(self) -> str:
        return as_text([self.block])

    def _repr_html_(self) -> str:
        return as_html([self.block], "blocks.html")


def as_csv(records: list[dict[str, Any]]) -> str:
    rows = [list(records[0]), *(map(_cell, record.values()) for record in records)]
    csv.writer(text := io.StringIO(), lineterminator="\n").writerows(rows)
    return text.getvalue()


def _cell(value: Any) -> Any:
    if isinstance(value, dict):
        return json.dumps(value, ensure_ascii=False)
    return escape_formula(value) if isinstance(value, str) else value
