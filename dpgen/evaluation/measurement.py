"""One fit, with its time, memory, warnings and errors."""

import contextlib
import pickle
import time
import traceback
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from dpgen.arrays import Floats, Ints
from dpgen.errors import SpecError
from dpgen.evaluation.algorithms import Algorithm, CannotRun, Fit, Given
from dpgen.evaluation.memory_meter import MemoryMeter
from dpgen.evaluation.records import FitRecord, Status
from dpgen.evaluation.steps import Step, Transform
from dpgen.fingerprint import is_library
from dpgen.generation.dataset import Dataset
from dpgen.labels import encode_labels
from dpgen.machine import limited_threads

MOST_WARNINGS = 10


@dataclass(frozen=True)
class Package:
    """A pipeline as another process gets it."""

    pickled: bytes
    modules: tuple[str, ...]
    """Those to import first."""
    builtins: bytes
    """Its built-in parts, pickled, which can be warmed up once for many fits."""
    texts: frozenset[str] | None
    """The strings in the user's code, or None if there is no such code to watch."""

    def unpack(self) -> tuple[Algorithm, tuple[Step, ...]]:
        algorithm, steps, bindings = pickle.loads(self.pickled)
        for owner, name, value in bindings:
            with contextlib.suppress(AttributeError):  # it is read-only, so it is as the import made it
                setattr(owner, name, value)
        return algorithm, steps


@dataclass(frozen=True)
class Answer:
    fit: FitRecord
    labels: Ints | None = None
    probabilities: Floats | None = None
    read: Mapping[str, str] = field(default_factory=dict)
    """What the fit was seen to read, where it was watched."""
    unseen: str | None = None

    @classmethod
    def failure(cls, status: Status, reason: str, **more: Any) -> "Answer":
        return cls(FitRecord(status=status, reason=reason, **more))

    @classmethod
    def of_error(cls, error: BaseException) -> "Answer":
        """It points at the last line of the user's own code, or else at the one that raised."""
        if isinstance(error, CannotRun | SpecError):
            return cls.failure("skipped" if isinstance(error, CannotRun) else "failed", str(error))
        frames = list(traceback.walk_tb(error.__traceback__))
        own = [entry for entry in frames if not is_library(entry[0].f_globals.get("__name__", "__main__"))]
        frame, line = (own or frames)[-1]
        file = frame.f_globals.get("__file__", frame.f_code.co_filename)  # pickled code has lost its file's name
        reason = f"{type(error).__name__}: {error} ({file}, line {line})"
        return cls.failure("failed", reason, traceback="".join(traceback.format_exception(error)))


@dataclass(frozen=True)
class Measurement:
    data: Dataset
    given: Given
    rows: int
    """How many to fit; the rest are predicted."""
    soft_rows: int
    """How many to give probabilities for, if the algorithm has them."""
    is_builtin: bool

    def take(
        self,
        algorithm: Algorithm,
        steps: Sequence[Step],
        fitting: contextlib.AbstractContextManager[Any] | None = None,
    ) -> Answer:
        """An algorithm's own error is a failed run. ``fitting`` is entered as the clock starts."""
        X = self.data.sample(self.rows, self.given.seed)[1]
        if not self.is_builtin:
            X = X.copy()  # a user's code may write to it
        with warnings.catch_warnings(record=True) as caught:
            try:
                for step in steps:
                    step.warm_up()
                algorithm.warm_up()
                caught.clear()
                warnings.simplefilter("default")
                if self.is_builtin:  # an adapter tries and discards fits, and tells itself whether the last converged
                    warnings.filterwarnings("ignore", module="sklearn")
                with limited_threads(self.given.threads), fitting or contextlib.nullcontext():
                    answer = self._timed(algorithm, steps, X)
            except (Exception, SystemExit) as error:
                answer = Answer.of_error(error)
        texts = tuple(dict.fromkeys(f"{each.category.__name__}: {each.message}" for each in caught))
        converged = False if any(text.startswith("ConvergenceWarning") for text in texts) else None
        converged = converged if answer.fit.converged is None else answer.fit.converged
        return replace(answer, fit=replace(answer.fit, warnings=texts[:MOST_WARNINGS], converged=converged))

    def _timed(self, algorithm: Algorithm, steps: Sequence[Step], X: Floats) -> Answer:
        transforms: list[Transform] = []

        def prepared(rows: Floats) -> Floats:
            for transform in transforms:
                rows = transform(rows)
            return rows

        with MemoryMeter() as memory:
            start = time.perf_counter()
            for step in steps:
                X, transform = step.fit_transform(X, self.given)
                transforms.append(transform)
            prepared_at = time.perf_counter()
            fit = algorithm.cluster(X, self.given)
            seconds = prepared_at - start + (fit.seconds or time.perf_counter() - prepared_at)
            labels, sampled = fit.labels, self.rows < self.data.n
            if sampled and fit.predict:
                labels = np.empty(self.data.n, dtype=np.int32)
                for rows, batch, _ in self.data.numbered_batches():
                    start, parts = time.perf_counter(), np.array_split(batch, 1 + len(batch) // 2**15)
                    labels[rows.start : rows.stop] = np.concatenate([fit.predict(prepared(part)) for part in parts])
                    seconds += time.perf_counter() - start
        labels = encode_labels(labels, "the answer")
        if len(labels) != self.data.n:
            raise SpecError(f"the answer has {len(labels):,} labels for {self.data.n:,} rows")
        record = FitRecord(
            note=fit.note,
            converged=fit.converged,
            seconds=seconds,
            peak_memory_mb=memory.megabytes,
            fit_rows=self.rows if sampled else None,
        )
        return Answer(record, labels, self._probabilities(fit, prepared))

    def _probabilities(self, fit: Fit, prepared: Callable[[Floats], Floats]) -> Floats | None:
        """They are an extra, so a method whose ``predict_proba`` does not work keeps its other scores."""
        if not (fit.probabilities and self.soft_rows):
            return None
        try:
            found = np.asarray(fit.probabilities(prepared(self.data.sample(self.soft_rows)[1].copy())), dtype=float)
            if found.ndim != 2 or len(found) != self.soft_rows or not (abs(found - 0.5) <= 0.5 + 1e-6).all():
                raise ValueError("they must be (rows, clusters) numbers from 0 to 1")
        except Exception as error:
            warnings.warn(f"its probabilities are not scored: {error}", stacklevel=1)
            return None
        return found
