"""Scores of the rows that an algorithm calls noise."""

from dataclasses import dataclass

from dpgen.evaluation.scores import Score
from dpgen.evaluation.scores.contingency import Contingency
from dpgen.labels import NOISE


@dataclass(frozen=True)
class NoiseShare(Score):
    name = "noise_share"
    title = "noise share"
    better = None
    needs = None

    def of(self, table: Contingency) -> float | None:
        return table.share(table.predicted == NOISE, among=table.counts > 0)


@dataclass(frozen=True)
class OutlierPrecision(Score):
    name = "outlier_precision"
    title = "outlier precision"
    needs = "outliers"

    def of(self, table: Contingency) -> float | None:
        return table.share(table.truth == NOISE, among=table.predicted == NOISE)


@dataclass(frozen=True)
class OutlierRecall(Score):
    name = "outlier_recall"
    title = "outlier recall"
    needs = "outliers"

    def of(self, table: Contingency) -> float | None:
        return table.share(table.predicted == NOISE, among=table.truth == NOISE)
