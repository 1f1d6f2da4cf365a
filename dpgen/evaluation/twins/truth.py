"""Where a twin's classes come from: the real data's labels, or an algorithm."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from dpgen.arrays import Ints
from dpgen.errors import RunError, SpecError
from dpgen.evaluation.pipeline import Pipeline, as_pipeline
from dpgen.evaluation.runner import evaluate
from dpgen.generation.dataset import Dataset
from dpgen.generation.origin import LABELS, Twin

DEFAULT_ALGORITHM = "dpmm"


@dataclass(frozen=True)
class Partition:
    labels: Ints | None
    """None stands for the dataset's own, which need not fit in memory."""
    settings: dict[str, Any]
    """What a twin's spec says of it."""
    made_by: tuple[str, ...] = ()
    """Hashes of the algorithm's settings and code."""


def truth_pipeline(real: Dataset, truth: Any) -> Pipeline | None:
    """The algorithm that ``truth`` names, or None for the labels. A dict may list its steps under ``preprocess``."""
    if truth is None:
        truth = LABELS if real.k_true else DEFAULT_ALGORITHM
    if isinstance(truth, str) and truth == LABELS:
        if not real.k_true:
            raise SpecError("truth=labels needs data with labels; import them with label=, or name an algorithm")
        return None
    steps = None
    if isinstance(truth, Mapping):
        truth = dict(truth)
        steps = truth.pop("preprocess", None)
    try:
        pipeline = as_pipeline(truth, preprocess=steps)
    except SpecError as error:
        raise SpecError(f"truth must be labels or an algorithm: {str(error).replace('algorithm.', 'truth.')}") from None
    if pipeline.record.name == LABELS:
        raise SpecError("an algorithm for truth cannot be named labels, which stands for the data's own")
    if pipeline.record.given_k and not real.k_true:
        raise SpecError(
            f"truth={pipeline.record.name} needs a number of clusters, as the data have no labels; "
            "give it one, such as truth.n_clusters=5"
        )
    return pipeline


def partition_of(real: Dataset, truth: Any, workers: int | None, timeout: float | None) -> Partition:
    pipeline = truth_pipeline(real, truth)
    if pipeline is None:
        origin = real.record.origin
        if isinstance(origin, Twin) and origin.fitted_by:  # its labels are still that algorithm's
            return Partition(None, {"truth": origin.fitted_by, "truth_target": origin.fitted_by_target})
        return Partition(None, {"truth": LABELS})
    result = evaluate(real, pipeline, seed=0, workers=workers, timeout=timeout)
    record = result.run.algorithm
    if not result.run.ok:
        raise RunError(f"truth={record.name} gave no partition: {result.run.fit.reason}")
    if result.labels.max() < 0:
        raise RunError(f"truth={record.name} calls every row noise; choose other settings or another algorithm")
    settings = {"truth": record.name, "truth_target": record.target}
    if changed := dict(record.arguments or {}) | ({"preprocess": record.preprocess} if record.preprocess else {}):
        settings["truth_settings"] = json.dumps(changed, default=str)
    return Partition(result.labels, settings, (record.identity, record.code))
