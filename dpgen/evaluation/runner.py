"""Run an algorithm on a dataset: reuse what is stored, else fit, score and store."""

import contextlib
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from dpgen.arrays import Ints
from dpgen.checks import number, whole
from dpgen.errors import DamagedError, SpecError
from dpgen.evaluation.algorithms import CannotRun, Given
from dpgen.evaluation.concurrency import process_count
from dpgen.evaluation.dependencies import distributions_of, package_versions
from dpgen.evaluation.isolation import fit_isolated
from dpgen.evaluation.measurement import Answer, Measurement
from dpgen.evaluation.pipeline import Pipeline, as_pipeline
from dpgen.evaluation.records import AlgorithmRecord, Run, now
from dpgen.evaluation.results import load_run, save_run
from dpgen.evaluation.rows import Result
from dpgen.evaluation.scores import Scores
from dpgen.evaluation.scoring import reference, score_answer, soft_rows
from dpgen.generation.dataset import Dataset, require_dataset
from dpgen.machine import machine_name, memory_shortfall, thread_count
from dpgen.storage.atomic import remove_leftovers
from dpgen.storage.reading import StoredDataset
from dpgen.storage.runs import RUNS, TRIALS, read_labels, records_of_version, run_folder

SMALL_FIT = 10**5
"""Up to so many values, threads cost more than they give."""


def evaluate(
    data: Dataset,
    algorithm: Any = None,
    *,
    name: str | None = None,
    preprocess: Any = None,
    version: str | None = None,
    seed: int | None = None,
    timeout: float | None = None,
    workers: int | None = None,
    isolate: bool = False,
) -> Result:
    """Cluster ``data`` and score the answer.

    ``algorithm`` is a built-in's name ("bgm" when unset), a scikit-learn-style estimator, or a function from X to
    labels; ``name`` is what tables call it, and ``preprocess`` lists the steps before it. ``seed`` is the
    algorithm's, and the dataset's when unset.

    A dataset that was loaded from a folder keeps its runs there, and a run is reused while nothing that made it has
    changed; ``version`` vouches for what dpgen cannot see. Its fits run in a clean process, where even a crash is
    a result, and so does any fit with ``timeout`` (seconds) or ``isolate``.
    """
    require_dataset(data)
    pipeline = as_pipeline(algorithm, name=name, preprocess=preprocess, version=version)
    seed = None if seed is None else whole("seed", seed, low=0)
    if isinstance(data, StoredDataset):
        run = run_stored(data, pipeline, seed, check_timeout(timeout), workers, isolate)
        return Result(run, read_labels(run.predictions.parent) if run.predictions else None)
    return Result(*_run(data, pipeline.on(data), seed, check_timeout(timeout), workers, isolate))


def check_timeout(timeout: Any) -> float | None:
    return None if timeout is None else number("timeout", timeout, high=1e9)


def run_stored(
    data: StoredDataset,
    pipeline: Pipeline,
    seed: int | None,
    timeout: float | None,
    workers: int | None,
    isolate: bool = False,
) -> Run:
    """Only code that cannot be pickled is fitted in this process, and then not if ``isolate`` forbids it."""
    data.require_unchanged()
    pipeline = pipeline.on(data)
    folder = _folder(data, pipeline, seed, workers)
    earlier = _stored_run(data, folder)
    is_current = earlier is not None and _is_current(earlier, pipeline)
    if earlier and is_current and _suits(earlier, timeout, workers):
        return _reuse(earlier, folder, pipeline)
    run, labels = _run(data, pipeline, seed, timeout, workers, isolate or not isinstance(pipeline.package, str))
    if is_current and not run.ok:
        return run  # a tighter limit, or a mishap, does not cost the finished run
    if earlier and run.algorithm.unseen and run.algorithm.version is None:
        changed = _answers_otherwise(run, labels, earlier)
        run = replace(run, changed_at=_change_time(earlier, folder, pipeline) if changed else earlier.changed_at)
    return save_run(folder, run, labels)


def reusable_run(
    data: StoredDataset, pipeline: Pipeline, seed: int | None, timeout: float | None, workers: int | None
) -> Run | None:
    """The run that ``run_stored`` would return without a fit."""
    pipeline = pipeline.on(data)
    pipeline = pipeline.on(data)
    run = _stored_run(data, _folder(data, pipeline, seed, workers))
    return run if run and _is_current(run, pipeline) and _suits(run, timeout, workers) else None


def _folder(data: StoredDataset, pipeline: Pipeline, seed: int | None, workers: int | None) -> Path:
    record, seed = pipeline.record, _seed(data, seed)
    threads = _threads(data, workers) if workers and data.n * data.dim > SMALL_FIT else None
    under = TRIALS if pipeline.is_trial else RUNS
    return run_folder(data.folder, record.name, [record.identity, seed, threads], record.depends_on, under)


def _stored_run(data: StoredDataset, folder: Path) -> Run | None:
    with contextlib.suppress(DamagedError):  # another job may be replacing it, so it gets a second try
        return load_run(data, folder) if folder.exists() else None
    return load_run(data, folder) if folder.exists() else None


def _answers_otherwise(run: Run, labels: Ints | None, earlier: Run) -> bool:
    """A failure is an answer too: an edit often breaks a program before it mends it."""
    if labels is None or earlier.predictions is None:
        return {run.fit.status, earlier.fit.status} == {"ok", "failed"}
    try:
        return not np.array_equal(labels, read_labels(earlier.predictions.parent))
    except DamagedError:  # another job is replacing it
        return False


def _change_time(earlier: Run, folder: Path, pipeline: Pipeline) -> str:
    """A loop meets one change on each dataset. It keeps its first date, or each run would supersede the last."""
    known = (record.get("changed_at") or "" for record in records_of_version(folder))
    return next((time for time in known if time > (earlier.created or "")), pipeline.created)


def _is_current(run: Run, pipeline: Pipeline) -> bool:
    algorithm = run.algorithm
    is_seen = algorithm.unseen is None or algorithm.version is not None
    return run.ok and is_seen and run.tuning == pipeline.tuning and pipeline.is_current(algorithm.depends_on)


def _suits(run: Run, timeout: float | None, workers: int | None) -> bool:
    """Whether the fit kept the limits that are set now."""
    in_time = timeout is None or (run.fit.seconds or 0) <= timeout
    return in_time and (workers is None or (run.fit.concurrent_fits or 1) <= workers * process_count())


def _reuse(run: Run, folder: Path, pipeline: Pipeline) -> Run:
    remove_leftovers(folder.parent)
    # A report must know that the user has come back to this version. Folders' names tell of code, but not of data.
    read = run.algorithm.depends_on.keys() - pipeline.record.depends_on.keys()
    if any(key.startswith("file ") and not key.endswith(".py") for key in read) or pipeline.has_other_versions(folder):
        with contextlib.suppress(SpecError, OSError):  # the folder is read-only
            run = save_run(folder, replace(run, confirmed=now()), read_labels(folder))
    return replace(run, reused=True)


def _seed(data: Dataset, seed: int | None) -> int:
    return (data.record.origin.seed or 0) if seed is None else seed


def _threads(data: Dataset, workers: int | None) -> int:
    available = thread_count(workers)
    return available if data.n * data.dim > SMALL_FIT else 1


def _run(
    data: Dataset, pipeline: Pipeline, seed: int | None, timeout: float | None, workers: int | None, isolate: bool
) -> tuple[Run, Ints | None]:
    data.require_unchanged()
    seed, threads, attempts = _seed(data, seed), _threads(data, workers), []
    # With several reference labellings, an algorithm that is told K is told each of theirs in turn.
    counts = dict.fromkeys([data.k_true or 1, *(int(labels.max()) + 1 for labels in data.other_labels)])
    for k in counts if pipeline.record.given_k else [None]:
        given = Given(seed % 2**31, threads, k)  # R's seeds end at 2**31
        answer = _fit(data, pipeline, given, timeout, isolate)
        values = {} if answer.labels is None else score_answer(data, answer.labels, answer.probabilities, k)
        attempts.append((answer, Scores(values)))
    answer, scores = max(attempts, key=lambda attempt: (attempt[1].ari is not None, attempt[1].ari))
    run = Run(
        dataset=data.record,
        algorithm=_with_what_it_read(pipeline.record, answer),
        seed=seed,
        fit=replace(answer.fit, machine=machine_name(), threads=threads),
        scores=scores,
        reference=reference(data),
        tuning=pipeline.tuning,
        created=now(),
    )
    return run, answer.labels


def _fit(data: Dataset, pipeline: Pipeline, given: Given, timeout: float | None, isolate: bool) -> Answer:
    if data.k_true is None and pipeline.record.given_k:
        raise SpecError(
            f"{pipeline.record.name} is to be told the true number of clusters, and the data have no labels; "
            "give it a number, such as algorithm.n_clusters=5"
        )
    rows = pipeline.algorithm.rows_to_fit(data.n)
    try:
        if shortfall := memory_shortfall(8 * rows * data.dim):
            raise CannotRun(f"holding {rows:,} rows {shortfall}")
        pipeline.check_size(rows, data.dim)
    except CannotRun as reason:
        return Answer.of_error(reason)
    measurement = Measurement(data, given, rows, soft_rows(data), is_builtin=pipeline.record.kind == "builtin")
    if isolate or timeout:
        return fit_isolated(pipeline, replace(measurement, data=data.features()), timeout)
    answer = measurement.take(pipeline.algorithm, pipeline.steps)
    unseen = None if measurement.is_builtin else "it ran in dpgen's own process, which is not watched"
    return replace(answer, fit=replace(answer.fit, concurrent_fits=1), unseen=unseen)


def _with_what_it_read(record: AlgorithmRecord, answer: Answer) -> AlgorithmRecord:
    modules = [key.removeprefix("module ") for key in answer.read if key.startswith("module ")]
    depends_on = {**answer.read, **package_versions(*distributions_of(modules)), **record.depends_on}
    return replace(record, depends_on=depends_on, unseen=record.unseen or answer.unseen)


def labels_folder(data: StoredDataset, name: str) -> Path:
    """Of the run that ``score_labels`` stores under this name."""
    return run_folder(data.folder, name, None)


def score_labels(data: Dataset, labels: Ints, name: str, source: Path | None = None, k: int | None = None) -> Run:
    """Score labels that were made elsewhere. A stored dataset keeps them as the run ``name``, in place of any other."""
    if data.k_true is None:
        raise SpecError(f"{data.folder or 'the dataset'} has no labels to score against; import it with some")
    run = Run(
        dataset=data.record,
        algorithm=AlgorithmRecord(
            name=name, kind="labels", arguments=None if source is None else {"labels": str(source)}
        ),
        scores=Scores(score_answer(data, labels, k=k)),
        reference=reference(data),
        created=now(),
    )
    return save_run(labels_folder(data, name), run, labels) if isinstance(data, StoredDataset) else run
