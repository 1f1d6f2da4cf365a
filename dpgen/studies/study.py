"""A study: every algorithm on every dataset, at its defaults and, if asked, tuned."""

import tempfile
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from dpgen.checks import whole
from dpgen.errors import SpecError
from dpgen.evaluation.pipeline import Pipeline
from dpgen.evaluation.records import Search
from dpgen.evaluation.rows import frame_of
from dpgen.evaluation.runner import check_timeout
from dpgen.machine import thread_count
from dpgen.studies.grid import MAX_JOBS
from dpgen.studies.sweep import DatasetEntry, listed, pipelines_of
from dpgen.studies.tasks import RunTask, ToGenerate, ToLoad, run_tasks
from dpgen.studies.trials import TunedTask, Tuner
from dpgen.studies.tuning import Collection, Tuners, search_from

if TYPE_CHECKING:
    import pandas as pd

Plans = list[tuple[ToGenerate | ToLoad, int]]


@dataclass(frozen=True)
class Workload:
    """What a dry run counts. ``fits`` is the sum of the default runs, the trials and the tuned runs."""

    datasets: int
    algorithms: int
    default_runs: int
    trials: int
    """One trial on one tuning dataset counts once."""
    tuned_runs: int
    fits: int
    stored: int
    """Of those fits, which will be reused."""


@dataclass(frozen=True)
class Study:
    datasets: Sequence[DatasetEntry]
    pipelines: Sequence[Pipeline]
    search: Search | None
    out: Path
    timeout: float | None
    workers: int | None

    @classmethod
    def of(
        cls,
        datasets: Any,
        algorithms: Any,
        *,
        out: Path,
        seeds: Any = 1,
        preprocess: Any = None,
        tune: Any = None,
        timeout: Any = None,
        workers: int | None = None,
    ) -> "Study":
        """Checks what it is given, and writes nothing."""
        thread_count(workers)
        entries = [DatasetEntry.of(entry, seeds, out) for entry in listed(datasets)]
        return cls(
            entries, pipelines_of(algorithms, preprocess), search_from(tune), out, check_timeout(timeout), workers
        )

    def tasks(self) -> list[RunTask]:
        """The default runs, and then the tuned ones. Real data are imported now."""
        return self._tasks([entry.plans(self.out) for entry in self.datasets])

    def _tasks(self, entries: list[Plans]) -> list[RunTask]:
        # A dataset that is listed twice is run once, or it would count twice in every mean.
        distinct = {(plan.folder.resolve(), seed): (plan, seed) for plans in entries for plan, seed in plans}
        if len(distinct) * len(self.pipelines) > 10 * MAX_JOBS:
            raise SpecError(f"a study may have at most {10 * MAX_JOBS:,} runs; list fewer values")
        pairs = [(plan, seed, pipeline) for plan, seed in distinct.values() for pipeline in self.pipelines]
        tasks = [RunTask(plan, pipeline, seed, self.timeout, self.workers) for plan, seed, pipeline in pairs]
        if not self.search:
            return tasks
        tuners, collections = Tuners(), _collections(entries)
        homes = (collections[plan.folder] for plan, _, _ in pairs)
        return tasks + [tuners.task(task, self.search, home) for task, home in zip(tasks, homes, strict=True)]

    def workload(self) -> Workload:
        """Counts the fits. It reads and checks the real data, and leaves nothing behind."""
        with tempfile.TemporaryDirectory() as scratch:
            entries = [
                [(self._kept(plan, Path(scratch)), seed) for plan, seed in entry.plans(Path(scratch))]
                for entry in self.datasets
            ]
            tasks = self._tasks(entries)
            tuned = [task for task in tasks if isinstance(task, TunedTask)]
            needed: dict[Tuner, dict[int, TunedTask]] = defaultdict(dict)
            for task in tuned:
                needed[task.tuner] |= dict.fromkeys(task.among, task)
            trials = [
                tuner.trial_task(key, among[key[1]])
                for tuner, among in needed.items()
                for key in tuner.trial_keys(among)
            ]
            return Workload(
                datasets=len({plan.folder.resolve() for plans in entries for plan, _ in plans}),
                algorithms=len(self.pipelines),
                default_runs=len(tasks) - len(tuned),
                trials=len(trials),
                tuned_runs=len(tuned),
                fits=len(tasks) + len(trials),
                stored=sum(task.stored() is not None for task in [*tasks, *trials]),
            )

    def _kept(self, plan: ToGenerate | ToLoad, scratch: Path) -> ToGenerate | ToLoad:
        """The copy under ``out`` of a dataset that was imported for the count, if there is one: it has the runs."""
        if isinstance(plan, ToLoad) and plan.folder.parent == scratch and (self.out / plan.folder.name).exists():
            return replace(plan, folder=self.out / plan.folder.name)
        return plan


def _collections(entries: list[Plans]) -> dict[Path, Collection]:
    """By dataset. An entry with several stored datasets is a collection, and the single ones together are another."""
    stored = [dict.fromkeys(plan.folder for plan, _ in plans if isinstance(plan, ToLoad)) for plans in entries]
    singles = Collection(folder for folders in stored if len(folders) == 1 for folder in folders)
    collections: dict[Path, Collection] = defaultdict(lambda: singles)
    for folders in stored:
        if len(folders) > 1:
            collections |= dict.fromkeys(folders, Collection(folders))
    return collections


def benchmark(
    datasets: Any,
    algorithms: Any = None,
    *,
    repeats: int = 1,
    preprocess: Any = None,
    tune: Any = None,
    out: str | PathLike[str] = "datasets",
    timeout: float | None = None,
    workers: int | None = None,
) -> "pd.DataFrame":
    """Run every algorithm on every dataset, and return the runs as ``load_results`` would.

    ``datasets`` is a dict of dataset keys, whose lists are swept; a ``Dataset``; ``Twins``; the folder of a dataset,
    or of several; or a list of those. ``algorithms`` is what ``evaluate`` takes, a list of such, or a dict from the
    names that tables are to show. ``repeats`` counts seeds: the dataset's, or the algorithm's where the data are
    given. All is stored under ``out``, and what is stored already is not run again.

    ``tune`` adds a tuned run beside each default one, from so many trials on other seeds, or on the other datasets.
    """
    seeds, folder = whole("repeats", repeats), Path(out).expanduser()
    study = Study.of(
        datasets,
        algorithms,
        out=folder,
        seeds=seeds,
        preprocess=preprocess,
        tune=tune,
        timeout=timeout,
        workers=workers,
    )
    return frame_of(run_tasks(study.tasks()))
