"""Run an algorithm on a dataset: reuse what is stored, else fit, score and store."""

from collections.abc import Iterator
from typing import Any

from dpgen.arrays import Ints
from dpgen.checks import number, whole
from dpgen.errors import SpecError
from dpgen.evaluation.algorithms import Algorithm, CannotRun, Given
from dpgen.evaluation.algorithms.bgm import BGM
from dpgen.evaluation.algorithms.dpmm import DPMM
from dpgen.evaluation.algorithms.foreign import as_algorithm
from dpgen.evaluation.scores.contingency import Contingency
from dpgen.evaluation.fitting import Answer, Fitting, failure
from dpgen.evaluation.isolation import run_isolated
from dpgen.evaluation.oracle import reference
from dpgen.evaluation.results import Result
from dpgen.evaluation.scores import scores_of
from dpgen.generation.dataset import Dataset, require_dataset
from dpgen.machine import machine_name, memory_shortfall, thread_count
from dpgen.plugins import fields_of, name_of
from dpgen.storage.atomic import remove_leftovers
from dpgen.storage.reading import StoredDataset
from dpgen.storage.runs import read_run, run_folder, write_run

SMALL_FIT = 10**5
"""Below so many values, threads cost more than they give."""


def evaluate(
    data: Dataset,
    algorithm: Any = None,
    *,
    name: str | None = None,
    seed: int | None = None,
    timeout: float | None = None,
    workers: int | None = None,
    isolate: bool = False,
) -> Result:
    """Cluster ``data`` and score the answer.

    ``algorithm`` is ``BGM()`` when unset, or any scikit-learn-style estimator, or a function from X to labels;
    ``name`` is what tables call it. ``seed`` is the algorithm's, and the dataset's when unset.
    With ``timeout`` (seconds) or ``isolate``, the fit runs in another process, where even a crash is a result.
    A dataset that was loaded from a folder keeps its runs there, and a finished run is returned as stored.
    """
    require_dataset(data)
    _require_truth(data)
    data.require_unchanged()
    algorithm = as_algorithm(BGM() if algorithm is None else algorithm, name)
    seed = data.spec.get("seed", 0) if seed is None else whole("seed", seed, low=0)
    timeout, threads, name = check_timeout(timeout), thread_count(workers), name_of(algorithm)
    identity: dict[str, Any] = {"parameters": fields_of(algorithm), "algorithm_seed": seed}
    folder = run_folder(data.folder, name, identity) if data.folder else None
    if folder and (record := read_run(folder)) and record["result"]["status"] == "ok":
        remove_leftovers(folder.parent)
        return Result.from_record(folder, record)

    rows = min(data.n, getattr(algorithm, "fit_rows", None) or data.n)
    threads = threads if data.n * data.dim > SMALL_FIT else 1
    given = Given(seed % 2**31, threads, (data.k_true or 1) if algorithm.given_k else None)  # R's seeds end at 2**31
    labels, outcome = _attempt(Fitting(data, algorithm, given, rows), timeout, isolate)
    outcome["machine"] = machine_name()
    if labels is not None:
        outcome |= vars(scores_of(Contingency.of(_paired(data, labels))))
    at_home = "mixture.fit" in data.spec and _is_our_estimator(algorithm)
    result = Result(
        algorithm=name, given_k=algorithm.given_k, at_home=at_home, **identity, **outcome, **reference(data)
    )
    return Result.from_record(folder, write_run(folder, vars(result), labels)) if folder else result


def _is_our_estimator(algorithm: Algorithm) -> bool:
    target = getattr(algorithm, "target", algorithm)
    return isinstance(target, DPMM) or getattr(target, "__module__", "").startswith("dpgen.inference")


def check_timeout(timeout: Any) -> float | None:
    return None if timeout is None else number("timeout", timeout, high=1e9)


def score_labels(data: StoredDataset, labels: Ints, name: str) -> Result:
    """Score labels that were made elsewhere, and store them as the run ``name``, in place of any before it."""
    _require_truth(data)
    folder = run_folder(data.folder, name, None)
    result = Result(algorithm=name, **vars(scores_of(Contingency.of(_paired(data, labels)))), **reference(data))
    return Result.from_record(folder, write_run(folder, vars(result), labels, replace=True))


def _require_truth(data: Dataset) -> None:
    if data.k_true is None:
        raise SpecError(f"{data.folder} has no labels to score against; import it with some, or make a twin of it")


def _attempt(fitting: Fitting, timeout: float | None, isolate: bool) -> Answer:
    try:
        if shortfall := memory_shortfall(8 * fitting.rows * fitting.data.dim):
            raise CannotRun(f"holding {fitting.rows:,} rows {shortfall}")
        fitting.algorithm.check_size(fitting.rows, fitting.data.dim)
    except CannotRun as reason:
        return failure("skipped", str(reason))
    return run_isolated(fitting, timeout) if isolate or timeout else fitting.run()


def _paired(data: Dataset, predicted: Ints) -> Iterator[tuple[Ints, Ints]]:
    return ((truth, predicted[rows.start : rows.stop]) for rows, _, truth in data.numbered_batches())
