"""The Bayes-optimal reference: what labelling each row by its true posterior scores."""

import math
from typing import Any

from numpy.random import SeedSequence

from dpgen.evaluation.contingency import Contingency
from dpgen.evaluation.scores import scores_of
from dpgen.generation.dataset import Dataset
from dpgen.machine import limited_threads
from dpgen.model.difficulty import Probe, bayes_errors

BUDGET = 2 * 10**9
"""Rows times clusters times the work of one density. Past it, the reference is estimated on a sample."""
FEWEST_ROWS = 2000
SAMPLED_SCORES = ("ari", "accuracy")
"""A sample misses the small clusters, which would flatter the others."""
SCORES = ("ari", "ami", "nmi", "nca", "accuracy")


def reference(data: Dataset) -> dict[str, Any]:
    """The result's ``oracle_`` fields and ``bayes_error``; none where the law of the rows is unknown."""
    mixture = data.mixture
    if mixture is None:
        return {}
    affordable = max(FEWEST_ROWS, BUDGET // mixture.work)
    size = data.n if data.n <= affordable else min(affordable, max(FEWEST_ROWS, 2**21 // data.dim))  # held in memory
    batches = data.numbered_batches() if size == data.n else [data.sample(size)]
    with limited_threads(1):  # the products are small
        scores = scores_of(Contingency.of((labels, mixture.classify(X, rows)) for rows, X, labels in batches))
        # The standard error is about sqrt(0.3 error / size). A target deserves 1.2% of itself.
        wanted = 2100 / target if (target := data.spec["bayes_error"]) else min(max(4000, data.n), 100_000)
        probe = Probe(SeedSequence(data.spec["seed"]), int(min(wanted, affordable)), data.n)
        error = float(bayes_errors(mixture, probe).mean())
    oracle = {f"oracle_{name}": getattr(scores, name) for name in (SCORES if size == data.n else SAMPLED_SCORES)}
    return oracle | {"oracle_rows": size, "bayes_error": error if math.isfinite(error) else None}
