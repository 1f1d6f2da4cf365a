"""The Bayes-optimal reference: what labelling each row by its true posterior scores."""

from typing import Any

from dpgen.evaluation.contingency import Contingency
from dpgen.evaluation.scores import scores_of
from dpgen.generation.dataset import Dataset

BUDGET = 2 * 10**9
"""Rows times clusters times the work of one density. Past it, the reference is estimated on a sample."""
FEWEST_ROWS = 2000
SCORES = ("ari", "ami", "nmi", "nca", "accuracy")


def reference(data: Dataset) -> dict[str, Any]:
    """The result's ``oracle_`` fields; none where the law of the rows is unknown."""
    mixture = data.mixture
    if mixture is None:
        return {}
    # Full covariances go through BLAS, which does some eight products in the time of one elsewhere.
    work = len(mixture.weights) * (4 + mixture.dim + mixture.components.numbers_each // 8)
    rows = min(data.n, max(FEWEST_ROWS, BUDGET // work))
    batches = data.batches() if rows == data.n else [data.sample(rows)[1:]]
    table = Contingency.of((labels, mixture.classify(X)) for X, labels in batches)
    scores = scores_of(table)
    return {f"oracle_{name}": getattr(scores, name) for name in SCORES} | {"oracle_rows": rows}
