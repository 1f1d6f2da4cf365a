"""From a prior's sticks to weights, and from weights to picks."""

from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from dpgen.arrays import Floats, Ints
from dpgen.model.priors import Prior


def log_one_minus_exp(x: Floats) -> Floats:
    """log(1 - exp(x)) for x <= 0, accurate at both ends."""
    with np.errstate(divide="ignore"):
        return np.where(x > -np.log(2), np.log(-np.expm1(x)), np.log1p(-np.exp(x)))


def break_sticks(prior: Prior, rng: Generator) -> Iterator[tuple[Floats, Floats]]:
    """Batches of ``(log_weights, log_remainders)``: each stick's length, and what is left after it."""
    log_left = 0.0
    for log_kept in prior.sticks(rng):
        log_remainders = np.cumsum(np.concatenate([[log_left], log_kept]))
        yield log_remainders[:-1] + log_one_minus_exp(log_kept), log_remainders[1:]
        log_left = log_remainders[-1]


class Ruler:
    """Finds the piece of a stick on which each place falls: ``searchsorted``, several times faster.

    The stick is cut into equal cells. Most lie inside one piece, and answer by a look-up.
    """

    def __init__(self, ends: Floats, queries: int) -> None:
        """``ends`` are the pieces' cumulative lengths; about ``queries`` places will be asked for."""
        self.ends = ends
        cells = min(queries // 16 + 1, 256 * len(ends), 2**20)
        # A power of two scales exactly, so no place lands in the wrong cell by rounding.
        self._scale = 2.0 ** min(int(np.log2(cells) - np.log2(ends[-1])), 1000)
        edges = np.arange(int(ends[-1] * self._scale) + 2) / self._scale
        pieces = np.searchsorted(ends[:-1], edges, side="right").astype(np.int32)
        self._cells = np.where(pieces[:-1] == pieces[1:], pieces[:-1], np.int32(-1))

    def find(self, places: Floats) -> Ints:
        pieces = self._cells.take((places * self._scale).astype(np.intp), mode="clip")
        unsure = np.flatnonzero(pieces < 0)
        pieces[unsure] = np.searchsorted(self.ends[:-1], places[unsure], side="right")
        return pieces
