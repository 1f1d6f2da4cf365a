"""The one block function behind every way of generating."""

from functools import partial
from typing import Any

import numpy as np

from dpgen.arrays import Columns, Floats, Ints
from dpgen.generation.drawing import draw_mixture, given_components, numbers_per_cluster
from dpgen.generation.spec import Spec
from dpgen.generation.streams import LABEL_BLOCK, Stream, block_around, rows_holding, stream
from dpgen.machine import single_threaded_blas
from dpgen.model.seating import Seating

MAX_CLUSTERS = 10**7
MAX_TABLE_NUMBERS = 10**8


class Source:
    """A spec's clusters, from which any block of its rows can be made alone."""

    def __init__(self, spec: Spec) -> None:
        self.spec = spec
        # By the signal's dim, so that a few noise columns leave the others as they were.
        self.block_rows = min(
            LABEL_BLOCK, max(64, min(rows_holding(2**18, spec.dim), rows_holding(2**22, spec.columns)))
        )
        with single_threaded_blas():
            most = min(MAX_CLUSTERS, MAX_TABLE_NUMBERS // numbers_per_cluster(spec))
            seat = getattr(spec.prior, "seat", partial(Seating, spec.prior))
            self._seating = seat(spec.n, stream(spec.seed, Stream.STICKS), most, spec.outliers)
            self.k = len(self._seating.weights)
            # A few rows can all be outliers; one unused cluster spares every step that case.
            self.mixture, self._scale = draw_mixture(spec, self._seating.weights if self.k else np.ones(1))

    def fill(self, start: int, X: Floats) -> Ints:
        """Fill X with the block that begins at row ``start``, or its first rows, and return their labels.

        Call it under ``single_threaded_blas``.
        """
        spec, mixture, rows = self.spec, self.mixture, range(start, start + len(X))
        first, _ = block_around(start, LABEL_BLOCK)
        uniforms = stream(spec.seed, Stream.LABELS, first).random(rows.stop - first)
        labels = self._seating.labels(start, uniforms[start - first :])
        signal = np.empty((len(X), spec.dim)) if spec.noise_dims else X
        placed = np.maximum(labels, 0) if mixture.outliers else labels
        mixture.clusters.sample(stream(spec.seed, Stream.COORDINATES, start), placed, rows, signal)
        if mixture.outliers:
            strays = np.flatnonzero(labels < 0)
            signal[strays] = mixture.outliers.sample(stream(spec.seed, Stream.OUTLIERS, start), len(strays))
        if spec.noise_dims:
            X[:, : spec.dim] = signal
            noise = stream(spec.seed, Stream.NOISE, start)
            for part in np.array_split(X[:, spec.dim :], 1 + X.size // 2**18):
                part[:] = mixture.view.sample_noise(noise, len(part))
        mixture.view.transform(X)
        return labels

    def table(self, sizes: Ints) -> Columns:
        """One row a cluster."""
        with single_threaded_blas():
            columns = {"label": np.arange(self.k, dtype=np.int32), "size": sizes} | self.mixture.table()
        if self.spec.mixture:
            columns["component"] = given_components(self.spec, self.k)
        return columns if self.k else {}

    def facts(self) -> dict[str, Any]:
        """What the manifest tells beside the spec."""
        spec, facts = self.spec, dict[str, Any]()
        if spec.noise_dims:
            facts["signal_columns"] = [f"x{j}" for j in range(spec.columns if spec.rotate else spec.dim)]
        if spec.bayes_error or spec.overlap:
            facts["spread_scale"] = self._scale
        if spec.mixture and spec.mixture.column_names:
            facts["column_names"] = [*spec.mixture.column_names, *(f"noise{j}" for j in range(spec.noise_dims))]
        return facts
