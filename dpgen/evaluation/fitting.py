"""One timed fit."""

import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from dpgen.arrays import Floats, Ints
from dpgen.errors import SpecError
from dpgen.evaluation.algorithms import Algorithm, CannotRun, Given
from dpgen.evaluation.algorithms.foreign import Foreign
from dpgen.evaluation.memory_meter import MemoryMeter
from dpgen.generation.dataset import Dataset
from dpgen.machine import limited_threads
from dpgen.labels import encode_labels

Answer = tuple[Ints | None, dict[str, Any]]
"""The labels, unless the run failed, and the result's fields that describe the fit."""


def failure(status: str, reason: str, **more: Any) -> Answer:
    return None, {"status": status, "reason": reason} | more


@dataclass(frozen=True)
class Fitting:
    data: Dataset
    algorithm: Algorithm
    given: Given
    rows: int
    """How many to fit; the rest are predicted."""

    def run(self, on_start: Callable[[], None] = lambda: None) -> Answer:
        """An algorithm's own error is a failed run. ``on_start`` is called as the clock starts."""
        X = self.data.sample(self.rows, self.given.seed)[1]
        if isinstance(self.algorithm, Foreign):
            X = X.copy()  # a user's code may write to it
        try:
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", module="sklearn")  # convergence is in the result
                self.algorithm.warm_up()
                on_start()
                return self._timed(X)
        except CannotRun as reason:
            return failure("skipped", str(reason))
        except (Exception, SystemExit) as error:
            return failure("failed", str(error) if isinstance(error, SpecError) else f"{type(error).__name__}: {error}")

    def _timed(self, X: Floats) -> Answer:
        with limited_threads(self.given.threads), MemoryMeter() as memory:
            start = time.perf_counter()
            fit = self.algorithm.cluster(X, self.given)
            seconds, answer = fit.seconds or time.perf_counter() - start, fit.labels
            if self.rows < self.data.n and fit.predict:
                answer = np.empty(self.data.n, dtype=np.int32)
                for rows, batch, _ in self.data.numbered_batches():
                    start, parts = time.perf_counter(), np.array_split(batch, 1 + len(batch) // 2**15)
                    answer[rows.start : rows.stop] = np.concatenate([fit.predict(part) for part in parts])
                    seconds += time.perf_counter() - start
        labels = encode_labels(answer, "the answer")
        if len(labels) != self.data.n:
            raise SpecError(f"the answer has {len(labels):,} labels for {self.data.n:,} rows")
        cost = {"seconds": seconds, "peak_memory_mb": memory.megabytes}
        sampled = self.rows if self.rows < self.data.n else None
        return labels, cost | {"converged": fit.converged, "note": fit.note, "fit_rows": sampled}
