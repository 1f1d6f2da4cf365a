"""Scores that count clusters."""

from dataclasses import dataclass

import numpy as np

from dpgen.arrays import Ints
from dpgen.evaluation.scores import Score
from dpgen.evaluation.scores.contingency import Contingency

SIZE_BANDS = {"1-9": 1, "10-99": 10, "100-999": 100, "1000+": 1000}


@dataclass(frozen=True)
class ClustersFound(Score):
    name = "k_found"
    title = "clusters found"
    better = None
    bounded = False
    needs = None

    def of(self, table: Contingency) -> int:
        return len(table.found_labels)


@dataclass(frozen=True)
class ClusterCountError(Score):
    name = "k_error"
    title = "error in K"
    better = "lower"
    bounded = False
    fair_given_k = False

    def of(self, table: Contingency) -> int:
        return abs(len(table.found_labels) - len(table.true_labels))


@dataclass(frozen=True)
class ClustersRecovered(Score):
    """True clusters that share more than half of their union with a predicted one."""

    name = "k_recovered"
    title = "clusters recovered"
    bounded = False

    def of(self, table: Contingency) -> int:
        return len(_recovered(table))


@dataclass(frozen=True)
class Recovery(Score):
    """``[recovered, all]`` true clusters in each band of sizes that has any."""

    name = "recovery"
    title = "recovery by size"
    better = None

    def of(self, table: Contingency) -> dict[str, list[int]]:
        bands = np.searchsorted(list(SIZE_BANDS.values()), table.true_sizes, side="right") - 1
        tallies = [np.bincount(part, minlength=len(SIZE_BANDS)).tolist() for part in (bands[_recovered(table)], bands)]
        return {band: [found, true] for band, found, true in zip(SIZE_BANDS, *tallies, strict=True) if true}


def _recovered(table: Contingency) -> Ints:
    rows, columns, counts = table.cells
    return rows[3 * counts > table.true_sizes[rows] + table.found_sizes[columns]]
