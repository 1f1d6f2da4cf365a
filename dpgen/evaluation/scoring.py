"""Scoring an answer on a dataset, and the Bayes-optimal reference beside it."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.random import SeedSequence

from dpgen.arrays import Floats, Ints
from dpgen.evaluation.records import Reference
from dpgen.evaluation.scores import Scores, all_scores, best_scores, scores_of
from dpgen.evaluation.scores.contingency import Contingency
from dpgen.fingerprint import digest
from dpgen.generation.dataset import Dataset
from dpgen.machine import limited_threads
from dpgen.model.difficulty import Probe, bayes_errors
from dpgen.storage.reading import StoredDataset

BUDGET = 2 * 10**9
"""Rows times clusters times the work of one density. Past it, the reference is estimated on a sample."""
FEWEST_ROWS = 2000
SAMPLED_ROWS = 4000
"""Rows behind a silhouette, or a score of probabilities."""
_REFERENCES: dict[str, Reference] = {}


def score_answer(
    data: Dataset, labels: Ints, probabilities: Floats | None = None, k: int | None = None
) -> dict[str, Any]:
    """``probabilities`` are those of the rows of ``data.sample(soft_rows(data))``.

    An answer that was asked for ``k`` clusters is scored by the labellings with so many classes, as in clustbench.
    """
    if data.k_true is None:
        return dict(Scores(_without_truth(data, labels)))
    table = Contingency.of(_paired(data, labels))
    if probabilities is not None and data.mixture:
        rows, X, _ = data.sample(len(probabilities))
        table = replace(table, probabilities=(np.concatenate(list(data.mixture.posteriors(X, rows))), probabilities))
    tables = [(data.k_true, table), *((it.max() + 1, Contingency.of([(it, labels)])) for it in data.other_labels)]
    return best_scores([it for classes, it in tables if classes == k] or [it for _, it in tables])


def soft_rows(data: Dataset) -> int:
    """How many rows an answer's probabilities are scored on; none without a soft truth."""
    if data.mixture is None:
        return 0
    return min(data.n, SAMPLED_ROWS, BUDGET // data.mixture.work, 2**24 // (data.k_true or 1))


def _paired(data: Dataset, predicted: Ints) -> Iterator[tuple[Ints, Ints]]:
    return ((truth, predicted[rows.start : rows.stop]) for rows, _, truth in data.numbered_batches())


def _without_truth(data: Dataset, labels: Ints) -> dict[str, Any]:
    """What can be said of an answer by itself: its clusters' sizes, the largest first, and their silhouette."""
    from sklearn.metrics import silhouette_score

    table = Contingency.of([(labels, labels)])
    scores = scores_of(table, [name for name, score in all_scores().items() if score.needs is None])
    rows, X, _ = data.sample(SAMPLED_ROWS)
    X, found = X[labels[rows] >= 0], labels[rows][labels[rows] >= 0]
    defined = 1 < len(np.unique(found)) < len(found)
    silhouette = float(silhouette_score(X - X.mean(axis=0), found)) if defined else None
    return scores | {"cluster_sizes": sorted(table.found_sizes.tolist(), reverse=True), "silhouette": silhouette}


def reference(data: Dataset) -> Reference:
    """What labelling each row by its true posterior scores. A sweep works it out once for each dataset."""
    if not isinstance(data, StoredDataset) or data.mixture is None:
        return _reference(data)
    key = digest(data.manifest)
    if (known := _REFERENCES.get(key)) is None:
        known = _REFERENCES[key] = _reference(data)
    return known


def _reference(data: Dataset) -> Reference:
    mixture = data.mixture
    if mixture is None:
        return Reference()
    affordable = max(FEWEST_ROWS, BUDGET // mixture.work)
    size = data.n if data.n <= affordable else min(affordable, max(FEWEST_ROWS, 2**21 // data.dim))  # held in memory
    batches = data.numbered_batches() if size == data.n else [data.sample(size)]
    usable = ("sample", "all rows") if size == data.n else ("sample",)
    with limited_threads(1):  # the products are small
        table = Contingency.of((labels, mixture.classify(X, rows)) for rows, X, labels in batches)
        scores = scores_of(table, [name for name, score in all_scores().items() if score.reference in usable])
        # The standard error is about sqrt(0.3 error / size). A target deserves 1.2% of itself.
        wanted = 2100 / target if (target := data.spec.get("bayes_error")) else min(max(4000, data.n), 100_000)
        probe = Probe(SeedSequence(data.spec["seed"]), int(min(wanted, affordable)), data.n)
        error = float(bayes_errors(mixture, probe).mean())
    return Reference(scores=Scores(scores), rows=size, bayes_error=error if math.isfinite(error) else None)
