"""Scores under the best one-to-one matching of true with predicted clusters."""

from dataclasses import dataclass

import numpy as np

from dpgen.arrays import Floats, Ints
from dpgen.evaluation.scores import Score
from dpgen.evaluation.scores.contingency import Contingency

DENSE_CELLS = 2**24


@dataclass(frozen=True)
class Accuracy(Score):
    """The share of rows that the matching gets right."""

    name = "accuracy"
    title = "accuracy"
    reference = "sample"

    def of(self, table: Contingency) -> float:
        rows, columns, counts = table.cells
        return _matched_sum(rows, columns, counts.astype(float)) / int(table.true_sizes.sum())


@dataclass(frozen=True)
class NormalisedAccuracy(Score):
    """Normalised clustering accuracy: every true cluster counts alike, however small."""

    name = "nca"
    title = "NCA"
    reference = "all rows"

    def of(self, table: Contingency) -> float | None:
        rows, columns, counts = table.cells
        k = len(table.true_sizes)
        return (_matched_sum(rows, columns, counts / table.true_sizes[rows]) - 1) / (k - 1) if k > 1 else None


@dataclass(frozen=True)
class Brier(Score):
    """Half the mean squared distance from a row's predicted probabilities to its true ones (Brier, 1950).

    It is a proper score: 0 for the true probabilities alone, and at most 1. An unmatched cluster is compared with 0.
    """

    name = "brier"
    title = "Brier score"
    better = "lower"
    needs = "probabilities"

    def of(self, table: Contingency) -> float | None:
        if table.probabilities is None:
            return None
        true, found = table.probabilities
        products = true.T @ found
        rows, columns = np.nonzero(products)
        squares = float((true**2).sum() + (found**2).sum())
        return max(0.0, squares / 2 - _matched_sum(rows, columns, products[rows, columns])) / len(true)


def _matched_sum(rows: Ints, columns: Ints, weights: Floats) -> float:
    return float(weights[best_matching(rows, columns, weights)].sum())


def best_matching(rows: Ints, columns: Ints, weights: Floats) -> Ints:
    """Indices of the cells, no two in one row or column, whose positive weights sum highest."""
    chosen, open_cells = [np.empty(0, dtype=np.intp)], np.arange(len(weights))
    # The solvers are quadratic at best, so a large table first gives up its plain choices.
    while len(open_cells) > 2000:
        sure = open_cells[_dominant(rows[open_cells], columns[open_cells], weights[open_cells])]
        chosen.append(sure)
        before = len(open_cells)
        taken = np.isin(rows[open_cells], rows[sure]) | np.isin(columns[open_cells], columns[sure])
        open_cells = open_cells[~taken]
        if len(open_cells) > 0.9 * before:
            break
    if len(open_cells):
        chosen.append(open_cells[_solve(rows[open_cells], columns[open_cells], weights[open_cells])])
    return np.concatenate(chosen)


def _dominant(rows: Ints, columns: Ints, weights: Floats) -> Ints:
    """Cells that outweigh the best rivals in their row and column together. A best matching has them all."""
    leads_row, row_rival = _leaders(rows, weights)
    leads_column, column_rival = _leaders(columns, weights)
    return np.flatnonzero(leads_row & leads_column & (weights >= row_rival + column_rival))


def _leaders(lines: Ints, weights: Floats) -> tuple[np.ndarray, Floats]:
    """For each cell: whether it is its line's one heaviest, and the weight of that line's runner-up."""
    best, second = np.zeros((2, lines.max() + 1))
    np.maximum.at(best, lines, weights)
    tied = np.flatnonzero(weights == best[lines])
    leads = np.zeros(len(lines), dtype=bool)
    leads[tied[np.unique(lines[tied], return_index=True)[1]]] = True
    np.maximum.at(second, lines[~leads], weights[~leads])
    return leads, second[lines]


def _solve(rows: Ints, columns: Ints, weights: Floats) -> Ints:
    from scipy.optimize import linear_sum_assignment
    from scipy.sparse import coo_array, eye_array, hstack
    from scipy.sparse.csgraph import min_weight_full_bipartite_matching

    rows, columns = (np.unique(index, return_inverse=True)[1].astype(np.int32) for index in (rows, columns))
    if rows.max() > columns.max():
        rows, columns = columns, rows
    height, width = int(rows.max()) + 1, int(columns.max()) + 1
    if height * width <= DENSE_CELLS:
        dense = np.zeros((height, width))
        dense[rows, columns] = weights
        _, partners = linear_sum_assignment(dense, maximize=True)
    else:
        # Every row must be matched, so each gets a spare column. Whole weights keep the solver from
        # trading rounding errors for ever; the 1 tells a spare cell from an absent one.
        whole = np.round(weights * 2.0 ** (40 - np.ceil(np.log2(weights.max())))) + 1
        graph = hstack([coo_array((whole, (rows, columns))), eye_array(height)], format="csr")
        _, partners = min_weight_full_bipartite_matching(graph, maximize=True)
    return np.flatnonzero(partners[rows] == columns)
