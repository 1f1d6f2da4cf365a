"""Run an algorithm on a dataset: reuse what is stored, else fit, score and store."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from dpgen.arrays import Ints
from dpgen.checks import whole
from dpgen.errors import SpecError
from dpgen.evaluation.algorithms import Algorithm
from dpgen.evaluation.contingency import Contingency
from dpgen.evaluation.fitting import rows_to_fit, timed_fit
from dpgen.evaluation.oracle import reference
from dpgen.evaluation.results import Result
from dpgen.evaluation.scores import scores_of
from dpgen.generation.dataset import Dataset
from dpgen.machine import memory_shortfall, thread_count
from dpgen.plugins import fields_of, name_of
from dpgen.storage.reading import StoredDataset
from dpgen.storage.runs import read_run, run_folder, write_run


def evaluate(
    data: Dataset, algorithm: Algorithm | None = None, *, seed: int | None = None, workers: int | None = None
) -> Result:
    """Cluster ``data`` and score the answer. The default algorithm is ``BGM()``.

    ``seed`` is the algorithm's, and is the dataset's when unset. A dataset that was loaded from a folder
    keeps its runs there, and a finished run is returned as it was stored.
    """
    if not isinstance(data, Dataset):
        raise SpecError(f"data must come from dpgen.generate or dpgen.load, got {type(data).__name__}")
    _require_truth(data)
    if algorithm is None:
        from dpgen.evaluation.algorithms.bgm import BGM

        algorithm = BGM()
    seed = data.spec.get("seed", 0) if seed is None else whole("seed", seed, low=0)
    threads, name = thread_count(workers), name_of(algorithm)
    identity: dict[str, Any] = {"parameters": fields_of(algorithm), "algorithm_seed": seed}
    folder = run_folder(data.folder, name, identity) if data.folder else None
    if folder and (record := read_run(folder)) and record["result"]["status"] == "ok":
        return Result.from_record(folder, record)

    labels, outcome = _attempt(data, algorithm, seed, threads)
    if labels is not None:
        outcome |= asdict(scores_of(Contingency.of(_paired(data, labels))))
    result = Result(algorithm=name, **identity, **outcome, **reference(data))
    return Result.from_record(folder, write_run(folder, asdict(result), labels)) if folder else result


def score_labels(data: StoredDataset, labels: Ints, name: str) -> Result:
    """Score labels that were made elsewhere, and store them as the run ``name``, in place of any before it."""
    _require_truth(data)
    folder = run_folder(data.folder, name, None)
    result = Result(algorithm=name, **asdict(scores_of(Contingency.of(_paired(data, labels)))), **reference(data))
    return Result.from_record(folder, write_run(folder, asdict(result), labels, replace=True))


def _require_truth(data: Dataset) -> None:
    if data.k_true is None:
        raise SpecError(f"{data.folder} has no labels to score against; import it with some, or make a twin of it")


def _attempt(data: Dataset, algorithm: Algorithm, seed: int, threads: int) -> tuple[Ints | None, dict[str, Any]]:
    rows = rows_to_fit(data, algorithm)
    if shortfall := memory_shortfall(8 * rows * data.dim + algorithm.memory(rows, data.dim)):
        advice = "; algorithm.fit_rows=5000 fits a sample and predicts the rest"
        reason = f"a fit of {rows:,} rows {shortfall}" + advice * hasattr(algorithm, "fit_rows")
        return None, {"status": "skipped", "reason": reason}
    return timed_fit(data, algorithm, seed, threads)


def _paired(data: Dataset, predicted: Ints) -> Iterator[tuple[Ints, Ints]]:
    start = 0
    for _, truth in data.batches():
        yield truth, predicted[start : start + len(truth)]
        start += len(truth)
