"""One algorithm's random search: running its trials, and choosing among them."""

import random
import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from dpgen.evaluation.pipeline import Pipeline
from dpgen.evaluation.records import Run, Search, Tuning
from dpgen.fingerprint import digest
from dpgen.plugins import plain
from dpgen.studies.search_space import described, draw, space_of
from dpgen.studies.tasks import DatasetPlan, RunTask, run_tasks

DRAWS_PER_TRIAL = 20
"""Draws that repeat an earlier setting are passed over. With so many, a small grid is tried in full."""

Shape = tuple[int, int]


class _Trial(NamedTuple):
    score: float
    """0 for a fit that failed, as in a report."""
    dataset: str
    k_true: int
    fault: str | None


class Tuner:
    """One algorithm's trials on some datasets. Each trial is run once, when a tuned task first needs it."""

    def __init__(
        self, pipeline: Pipeline, search: Search, datasets: Sequence[DatasetPlan], seeds: Sequence[int] = ()
    ) -> None:
        self.pipeline, self.search, self.datasets, self.seeds = pipeline, search, datasets, tuple(seeds)
        self._draws: dict[Shape, list[dict[str, Any]]] = {}
        self._pipelines: dict[Shape, dict[int, Pipeline]] = {}
        self._runs: dict[tuple[int, int], _Trial] = {}
        self._chosen: dict[tuple[Shape, tuple[int, ...]], Pipeline] = {}

    def task(self, default: RunTask, among: Sequence[int] | None = None) -> "TunedTask":
        """The tuned counterpart of a task. ``among`` picks the datasets to tune on; all of them when unset."""
        self._pipelines_at(default.dataset.shape)  # so that a bad search space is refused before anything runs
        return TunedTask(**vars(default), tuner=self, among=tuple(among or range(len(self.datasets))))

    @cached_property
    def trials(self) -> list[int]:
        """The numbers of the draws that differ from all before them. Draw 0 changes nothing."""
        shapes, start = dict.fromkeys(plan.shape for plan in self.datasets), self.pipeline.record.parameters
        distinct: dict[str, int] = {}
        for number, changes in enumerate(zip(*map(self._drawn, shapes), strict=True)):
            distinct.setdefault(digest([{**start, **plain(each)} for each in changes]), number)
            if len(distinct) == self.search.trials:
                break
        if len(distinct) == 1 < self.search.trials and self.pipeline.record.kind != "builtin":
            warnings.warn(
                f"{self.pipeline.record.name} has no search_space, so tuning leaves it as it is", stacklevel=2
            )
        return list(distinct.values())

    def _drawn(self, shape: Shape) -> list[dict[str, Any]]:
        if shape not in self._draws:
            self._draws[shape] = [{}, *draw(space_of(self.pipeline, *shape), DRAWS_PER_TRIAL * self.search.trials)]
        return self._draws[shape]

    def _pipelines_at(self, shape: Shape) -> dict[int, Pipeline]:
        if shape not in self._pipelines:
            start, draws = self.pipeline.algorithm, self._drawn(shape)
            algorithms = {trial: start.with_settings(draws[trial]) if trial else start for trial in self.trials}
            self._pipelines[shape] = {
                trial: replace(self.pipeline, algorithm=each, is_trial=True) for trial, each in algorithms.items()
            }
        return self._pipelines[shape]

    def trial_keys(self, among: Iterable[int]) -> list[tuple[int, int]]:
        """Pairs of a trial and a dataset. With one setting there is nothing to compare, so nothing to run."""
        return [(trial, index) for index in among for trial in self.trials] if len(self.trials) > 1 else []

    def trial_task(self, key: tuple[int, int], like: RunTask) -> RunTask:
        plan = self.datasets[key[1]]
        return RunTask(plan, self._pipelines_at(plan.shape)[key[0]], None, like.timeout, like.workers)

    def tuned(self, task: "TunedTask") -> Pipeline:
        if (key := (task.dataset.shape, task.among)) not in self._chosen:
            self._chosen[key] = self._choose(task)
        return self._chosen[key]

    def _choose(self, task: "TunedTask") -> Pipeline:
        """The trial with the best mean score; the earliest of equals."""
        shape, curve, names, best = task.dataset.shape, np.empty(0), [], 0
        if keys := self.trial_keys(task.among):
            self._run_trials([key for key in keys if key not in self._runs], task)
            # ARI is 0 or 1 on a dataset of one cluster, and would drown the others.
            used = [index for index in task.among if self._runs[0, index].k_true > 1] or task.among
            means = np.array([[self._runs[trial, index].score for index in used] for trial in self.trials]).mean(axis=1)
            curve, best = np.maximum.accumulate(means), self.trials[int(means.argmax())]
            names = [self._runs[0, index].dataset for index in used]
        space = described(space_of(self.pipeline, *shape))
        tuning = Tuning(
            parameters=plain(self._drawn(shape)[best]),
            seeds=self.seeds,
            datasets=tuple(names),
            curve=tuple(curve.tolist()),
            space=space,
            unfinished=sum(self._runs[key].fault is not None for key in keys),
        )
        start = replace(self.pipeline.record, search=replace(self.search, space=self._given_space))
        return replace(self._pipelines_at(shape)[best], is_trial=False, tuning=tuning, tuned_from=start)

    @cached_property
    def _given_space(self) -> dict[str, Any] | None:
        given = self.pipeline.search_space
        if callable(given):
            return {"function": plain(given)}
        return None if given is None else described(space_of(self.pipeline, 1, 1))

    def _run_trials(self, keys: list[tuple[int, int]], like: RunTask) -> None:
        # Jobs that need the same trials take them in different orders, and so share the work through the stored runs.
        random.Random().shuffle(keys)
        tasks = sorted(((self.trial_task(key, like), key) for key in keys), key=lambda pair: pair[0].at_once)
        for (_, key), run in zip(tasks, run_tasks(task for task, _ in tasks), strict=True):
            self._keep(key, run)
        # A baseline whose trials fail has had less tuning than the others, which its score would not show.
        if faults := [fault for key in sorted(keys) if (fault := self._runs[key].fault)]:
            count = f"{len(faults):,} of {len(keys):,} tuning fits of {self.pipeline.record.name}"
            warnings.warn(f"{count} gave no answer, and count as 0. The first: {faults[0]}", stacklevel=2)

    def has_stored_trials(self, task: "TunedTask") -> bool:
        for key in self.trial_keys(task.among):
            if key not in self._runs:
                if not (run := self.trial_task(key, task).stored()):
                    return False
                self._keep(key, run)
        return True

    def _keep(self, key: tuple[int, int], run: Run) -> None:
        assert run.dataset.folder
        score, fault = run.scores[self.search.metric] or 0, None if run.ok else f"{run.fit.status}: {run.fit.reason}"
        self._runs[key] = _Trial(score, run.dataset.folder.name, run.dataset.k_true or 0, fault)


@dataclass(frozen=True, kw_only=True)
class TunedTask(RunTask):
    tuner: Tuner
    among: tuple[int, ...]

    def run(self) -> Run:
        return RunTask.run(replace(self, pipeline=self.tuner.tuned(self)))

    def stored(self) -> Run | None:
        is_chosen = self.tuner.has_stored_trials(self)
        return RunTask.stored(replace(self, pipeline=self.tuner.tuned(self))) if is_chosen else None

    @property
    def at_once(self) -> int:
        """Its trials share the machine among themselves."""
        return 1
