"""A task is one run that is still to do. Small ones share the machine, and large ones have it to themselves."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby
from pathlib import Path
from typing import Protocol, TypeVar

from dpgen.evaluation.concurrency import process_count
from dpgen.evaluation.isolation import stop_servers
from dpgen.evaluation.pipeline import Pipeline
from dpgen.evaluation.records import Run
from dpgen.evaluation.runner import SMALL_FIT, reusable_run, run_stored
from dpgen.generation.spec import Spec
from dpgen.machine import core_count, limited_threads, memory_shortfall
from dpgen.storage.points import Progress
from dpgen.storage.reading import StoredDataset
from dpgen.storage.writing import folder_name, write_shard, write_spec

Item = TypeVar("Item")
Made = TypeVar("Made")

MOST_AHEAD = 1000
"""Results that may wait for a slow task before them."""


class DatasetPlan(Protocol):
    """A dataset that may not be stored yet."""

    @property
    def shape(self) -> tuple[int, int]:
        """Rows and columns."""
        ...

    def open(self, workers: int | None, progress: Progress | None = None) -> StoredDataset: ...


@dataclass(frozen=True)
class ToGenerate:
    spec: Spec
    out: Path
    shards: int | None = None

    @property
    def shape(self) -> tuple[int, int]:
        return self.spec.n, self.spec.columns

    @cached_property
    def folder(self) -> Path:
        return self.out.expanduser() / folder_name(self.spec.describe())

    def open(self, workers: int | None, progress: Progress | None = None) -> StoredDataset:
        if self.shards is not None:
            write_shard(self.out, self.spec, None, self.shards, workers, progress)
        return write_spec(self.out, self.spec, workers, progress)


@dataclass(frozen=True)
class ToLoad:
    folder: Path
    shape: tuple[int, int]

    @classmethod
    def of(cls, data: StoredDataset) -> "ToLoad":
        return cls(data.folder, (data.n, data.dim))

    def open(self, workers: int | None, progress: Progress | None = None) -> StoredDataset:
        return StoredDataset(self.folder)


@dataclass(frozen=True)
class RunTask:
    dataset: DatasetPlan
    pipeline: Pipeline
    seed: int | None = None
    """The algorithm's; the dataset's when unset."""
    timeout: float | None = None
    workers: int | None = None
    scenario: str | None = None
    track: str | None = None

    def run(self) -> Run:
        data = self.dataset.open(self.workers)
        run = run_stored(data, self.pipeline, self.seed, self.timeout, self.workers)
        return replace(run, scenario=self.scenario, track=self.track)

    def stored(self) -> Run | None:
        """The run that would be reused. Nothing is written."""
        if not (isinstance(self.dataset, ToGenerate | ToLoad) and self.dataset.folder.exists()):
            return None
        return reusable_run(StoredDataset(self.dataset.folder), self.pipeline, self.seed, self.timeout, self.workers)

    @property
    def at_once(self) -> int:
        """How many such tasks may run side by side: one a core, if each is small and all fit in memory."""
        (n, dim), count = self.dataset.shape, core_count(self.workers)
        if self.workers is None:  # a launcher's processes share the cores
            count = max(1, count // process_count())
        if n * dim > SMALL_FIT or isinstance(self.pipeline.package, str):
            return 1
        needed = self.pipeline.algorithm.memory(self.pipeline.algorithm.rows_to_fit(n), dim)
        while count > 1 and memory_shortfall(count * needed):
            count //= 2
        return count


def side_by_side(call: Callable[[Item], Made], items: Iterable[Item], at_once: Callable[[Item], int]) -> Iterator[Made]:
    """``map``, in order. The fits themselves are other processes, so threads suffice to wait for them."""
    for count, group in groupby(items, at_once):
        alike = list(group)
        yield from map(call, alike) if min(count, len(alike)) == 1 else _on_threads(call, alike, count)


def _on_threads(call: Callable[[Item], Made], items: Iterable[Item], count: int) -> Iterator[Made]:
    pending: deque[Future[Made]] = deque()
    # The limit is the whole process's, so it is set here, where no thread can lift it under another.
    with limited_threads(1), ThreadPoolExecutor(count) as pool:
        try:
            for item in items:
                pending.append(pool.submit(call, item))
                yield from _results(pending, leaving=MOST_AHEAD)
            yield from _results(pending, leaving=0)
        except BaseException:
            pool.shutdown(wait=False, cancel_futures=True)
            while running := [future for future in pending if not future.done()]:
                stop_servers()  # again and again: a task that was still writing its dataset starts a new one
                wait(running, timeout=0.1)
            raise


def _results(pending: deque[Future[Made]], leaving: int) -> Iterator[Made]:
    while len(pending) > leaving:
        yield pending[0].result()
        pending.popleft()


def run_tasks(tasks: Iterable[RunTask]) -> Iterator[Run]:
    return side_by_side(lambda task: task.run(), tasks, lambda task: task.at_once)
