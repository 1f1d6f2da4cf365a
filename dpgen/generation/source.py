"""The one block function behind every way of generating."""

from functools import partial
from typing import Any

import numpy as np

from dpgen.arrays import Columns, Floats, Ints
from dpgen.generation.drawing import Drawing
from dpgen.generation.spec import Spec
from dpgen.generation.streams import LABEL_BLOCK, Stream, block_around, rows_holding, stream
from dpgen.machine import single_threaded_blas
from dpgen.model.seating import seat

MAX_CLUSTERS = 10**7
MAX_TABLE_NUMBERS = 10**8


class Source:
    """A spec's clusters, from which any block of its rows can be made alone."""

    def __init__(self, spec: Spec) -> None:
        self.spec, self._drawing = spec, Drawing(spec)
        # By the signal's dim, so that a few noise columns leave the others as they were.
        self.block_rows = min(
            LABEL_BLOCK, max(64, min(rows_holding(2**18, spec.dim), rows_holding(2**22, spec.columns)))
        )
        with single_threaded_blas():
            most = min(MAX_CLUSTERS, MAX_TABLE_NUMBERS // self._drawing.numbers_per_cluster)
            self._seating = seat(spec.prior, spec.n, stream(spec.seed, Stream.STICKS), most, spec.value("outliers"))
            self.k = len(self._seating.weights)
            # A few rows can all be outliers; one unused cluster spares every step that case.
            self.mixture = self._drawing.mixture(self._seating.weights if self.k else np.ones(1))

    def fill(self, start: int, X: Floats) -> Columns:
        """Fill X with the block that begins at row ``start``, or its first rows, and return their truth.

        Call it under ``single_threaded_blas``.
        """
        seed, rows = self.spec.seed, range(start, start + len(X))
        first, _ = block_around(start, LABEL_BLOCK)
        uniforms = stream(seed, Stream.LABELS, first).random(rows.stop - first)
        labels = self._seating.labels(start, uniforms[start - first :])
        subclusters = self.mixture.sample(lambda part: stream(seed, Stream[part.name], start), labels, rows, X)
        truth = {name: {"label": labels, "subcluster": subclusters}[name] for name in self.truth_names}
        for option in self.spec.options:
            option.edit_block(partial(stream, seed, option.stream, start), X, truth)
        return truth

    @property
    def truth_names(self) -> tuple[str, ...]:
        """The columns of 32-bit labels that ``fill`` returns."""
        return ("label",) if self.mixture.subcluster_weights is None else ("label", "subcluster")

    def table(self, sizes: Ints) -> Columns:
        """One row a cluster."""
        with single_threaded_blas():
            columns = {"label": np.arange(self.k, dtype=np.int32), "size": sizes} | self.mixture.table()
        if self.spec.mixture:
            columns["component"] = self._drawing.given_components(self.k)
        return columns if self.k else {}

    def facts(self) -> dict[str, Any]:
        """What the manifest tells beside the spec."""
        spec, facts = self.spec, dict[str, Any]()
        if spec.shape.default_preprocess:
            facts["default_preprocess"] = spec.shape.default_preprocess
        if spec.like:
            facts["drawn"] = spec.all_keys()
        for option in spec.options:
            facts |= option.facts(self._drawing)
        if spec.mixture and spec.mixture.column_names:
            facts["column_names"] = [*spec.mixture.column_names, *(f"noise{j}" for j in range(spec.columns - spec.dim))]
        return facts
