"""Generating a dataset in memory."""

from functools import cached_property
from typing import Any

import numpy as np

from dpgen.arrays import Columns, Floats
from dpgen.generation.dataset import Dataset
from dpgen.generation.source import Source
from dpgen.generation.spec import Spec, spec_from_keywords
from dpgen.generation.streams import blocks
from dpgen.machine import require_memory, single_threaded_blas, thread_count, threaded


class GeneratedDataset(Dataset):
    """The rows of a spec, in memory."""

    def __init__(self, source: Source, X: Floats, truth: Columns) -> None:
        self.source, labels, self.subclusters = source, truth["label"], truth.get("subcluster")
        self.X, self.labels, self.mixture = X, labels, source.mixture if source.k else None
        self.column_names = source.facts().get("column_names")
        self.default_preprocess = source.spec.shape.default_preprocess
        (self.n, self.dim), self.k_true = X.shape, source.k
        self.seal(X, labels, step=1 + X.size // 2**16)  # a sample: hashing it all would slow generating by a tenth

    def __reduce__(self) -> tuple[Any, ...]:
        """Without the source, which may hold a user's plug-ins."""
        names = ["n", "dim", "k_true", "spec", "X", "labels", "table", "mixture", "column_names", "_seal"]
        names += ["subclusters", "default_preprocess"]
        return object.__new__, (Dataset,), {name: getattr(self, name) for name in names}

    @cached_property
    def spec(self) -> dict[str, Any]:
        return self.source.spec.describe()

    @cached_property
    def table(self) -> Columns:
        return self.source.table(np.bincount(self.labels + 1)[1:])


def generate(*, workers: int | None = None, **options: Any) -> Dataset:
    """Draw a dataset in memory.

    Takes the command line's dataset keys: a family, such as ``like="embeddings"``, under any others;
    ``alpha`` (2) or ``clusters``, ``n`` (500), ``dim`` (2), ``seed`` (0), and
    options such as ``bayes_error`` and ``outliers``. ``prior``, ``base`` and ``shape`` are names, objects or dicts of
    fields. ``mixture`` is a YAML file, a dict, a ``GivenMixture`` or a fitted mixture model.
    ``workers`` is the number of threads, and never changes the result.
    """
    return generate_spec(spec_from_keywords(options), workers)


def generate_spec(spec: Spec, workers: int | None = None) -> Dataset:
    threads = thread_count(workers)
    require_memory(spec.n, spec.columns, "dpgen.write streams to disk instead")
    source = Source(spec)
    X = np.empty((spec.n, spec.columns))
    truth = {name: np.empty(spec.n, dtype=np.int32) for name in source.truth_names}

    def fill(run: list[tuple[int, int]]) -> None:
        for start, stop in run:
            for name, values in source.fill(start, X[start:stop]).items():
                truth[name][start:stop] = values

    # A thread takes a few neighbouring blocks at a time, and with them whole pages of X.
    every = list(blocks(0, spec.n, source.block_rows))
    step = max(1, min(8, len(every) // (4 * threads)))
    runs = [every[i : i + step] for i in range(0, len(every), step)]
    with single_threaded_blas():
        for _ in threaded(fill, runs, threads if X.size > 2**17 else 1):
            pass
    return GeneratedDataset(source, X, truth)
