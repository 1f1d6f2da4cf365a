"""A prediction, renamed so that each of its clusters has the label of the true one that it matches."""

from dataclasses import dataclass

import numpy as np

from dpgen.arrays import Floats, Ints
from dpgen.evaluation.scores import scores_of
from dpgen.evaluation.scores.contingency import Contingency
from dpgen.evaluation.scores.matching import best_matching
from dpgen.labels import NOISE

BATCH = 2**20


@dataclass(frozen=True, eq=False)
class MatchedLabels:
    """The matching is that of the accuracy score, over all the rows."""

    table: Contingency
    partners: Ints
    """For each found cluster: its true label, or a label that no true cluster has."""
    mistakes: int
    """Rows outside their true cluster's partner. As in the scores, true outliers do not count."""

    @classmethod
    def of(cls, truth: Ints, predicted: Ints) -> "MatchedLabels":
        table = Contingency.of((truth[i : i + BATCH], predicted[i : i + BATCH]) for i in range(0, len(truth), BATCH))
        rows, columns, counts = table.cells
        matched = best_matching(rows, columns, counts.astype(float))
        partners = np.full(len(table.found_labels), NOISE)
        partners[columns[matched]] = table.true_labels[rows[matched]]
        spare = np.flatnonzero(partners == NOISE)
        partners[spare] = table.true_labels.max(initial=NOISE) + 1 + np.arange(len(spare))
        return cls(table, partners, int(table.true_sizes.sum() - counts[matched].sum()))

    @property
    def ari(self) -> float | None:
        return scores_of(self.table, ["ari"])["ari"]

    def renamed(self, predicted: Ints) -> Ints:
        labels = np.full(len(predicted), NOISE)
        clustered = predicted >= 0
        labels[clustered] = self.partners[np.searchsorted(self.table.found_labels, predicted[clustered])]
        return labels

    def shares(self) -> tuple[Floats, Ints]:
        """Each found cluster's share of the rows and its new label, in the order of the true stick."""
        labels, index = np.unique(self.renamed(self.table.predicted), return_inverse=True)
        shares = np.bincount(index, self.table.counts) / self.table.counts.sum()
        return shares[labels >= 0], labels[labels >= 0]
