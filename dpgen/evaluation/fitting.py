"""One timed fit."""

import time
import warnings
from typing import Any

import numpy as np

from dpgen.arrays import Ints
from dpgen.errors import SpecError
from dpgen.evaluation.algorithms import Algorithm
from dpgen.evaluation.scores import encode_labels
from dpgen.generation.dataset import Dataset
from dpgen.machine import limited_threads

SMALL_FIT = 10**5
"""Below so many values, threads cost more than they give."""


def rows_to_fit(data: Dataset, algorithm: Algorithm) -> int:
    return min(data.n, getattr(algorithm, "fit_rows", None) or data.n)


def timed_fit(data: Dataset, algorithm: Algorithm, seed: int, threads: int) -> tuple[Ints | None, dict[str, Any]]:
    """The labels, and the result's fields that describe the fit. An algorithm's own error is a failed run."""
    rows = rows_to_fit(data, algorithm)
    X = data.sample(rows, seed)[1]
    try:
        with limited_threads(threads if X.size > SMALL_FIT else 1), warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="sklearn")  # convergence is in the result
            start = time.perf_counter()
            fit = algorithm.cluster(X, seed % 2**32)
            seconds, answer = time.perf_counter() - start, fit.labels
            if rows < data.n and fit.predict:
                parts = []
                for batch, _ in data.batches():
                    start = time.perf_counter()
                    parts += [fit.predict(batch[i : i + 2**15]) for i in range(0, len(batch), 2**15)]
                    seconds += time.perf_counter() - start
                answer = np.concatenate(parts)
        labels = encode_labels(answer, "the answer")
        if len(labels) != data.n:
            raise SpecError(f"the answer has {len(labels):,} labels for {data.n:,} rows")
    except Exception as error:
        cause = str(error) if isinstance(error, SpecError) else f"{type(error).__name__}: {error}"
        return None, {"status": "failed", "reason": cause}
    sampled = rows if rows < data.n else None
    return labels, {"seconds": seconds, "converged": fit.converged, "note": fit.note, "fit_rows": sampled}
