"""The one block function behind every way of generating."""

import numpy as np

from dpgen.arrays import Columns, Floats, Ints
from dpgen.generation.spec import Spec
from dpgen.generation.streams import LABEL_BLOCK, Stream, block_around, rows_holding, stream
from dpgen.machine import single_threaded_blas
from dpgen.model.mixture import Mixture
from dpgen.model.seating import Seating

MAX_CLUSTERS = 10**7
MAX_TABLE_NUMBERS = 10**8


class Source:
    """A spec's clusters, from which any block of its rows can be made alone."""

    def __init__(self, spec: Spec) -> None:
        self.spec = spec
        self.block_rows = min(LABEL_BLOCK, max(64, rows_holding(2**18, spec.dim)))
        with single_threaded_blas():
            empty = spec.base.draw(stream(spec.seed, Stream.COMPONENTS), 0, spec.dim)
            most = min(MAX_CLUSTERS, MAX_TABLE_NUMBERS // empty.numbers_each)
            self._seating = Seating(spec.prior, spec.n, stream(spec.seed, Stream.STICKS), most)
            self.k = len(self._seating.log_weights)
            components = spec.base.draw(stream(spec.seed, Stream.COMPONENTS), self.k, spec.dim)
        self.mixture = Mixture(np.exp(self._seating.log_weights), components)

    def fill(self, start: int, X: Floats) -> Ints:
        """Fill X with the block that begins at row ``start``, or its first rows, and return their labels.

        Call it under ``single_threaded_blas``.
        """
        seed = self.spec.seed
        first, _ = block_around(start, LABEL_BLOCK)
        uniforms = stream(seed, Stream.LABELS, first).random(start - first + len(X))
        labels = self._seating.labels(start, uniforms[start - first :])
        self.mixture.sample(stream(seed, Stream.COORDINATES, start), labels, X)
        return labels

    def table(self, sizes: Ints) -> Columns:
        """One row a cluster."""
        return {"label": np.arange(self.k, dtype=np.int32), "size": sizes} | self.mixture.columns()
