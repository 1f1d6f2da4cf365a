"""Random streams, and the runs of rows that each one serves."""

from collections.abc import Iterator
from enum import IntEnum

from numpy.random import SFC64, Generator, SeedSequence

FIRST_BLOCK = 2**10
LABEL_BLOCK = 2**16


class Stream(IntEnum):
    """Each has its own numbers, so that a change of base or dim keeps the labels."""

    STICKS = 0
    COMPONENTS = 1
    LABELS = 2
    COORDINATES = 3
    SHAPES = 4
    DRIFT = 5
    CALIBRATION = 6
    PILOT = 7
    OUTLIERS = 8
    NOISE = 9
    ROTATION = 10
    SCALES = 11
    SUBCLUSTERS = 13
    DISCRETE = 14
    SOURCES = 15


def seed_sequence(seed: int, purpose: int, row: int = 0) -> SeedSequence:
    return SeedSequence(seed, spawn_key=(int(purpose), *divmod(row, 2**32)))


def stream(seed: int, purpose: int, row: int = 0) -> Generator:
    return Generator(SFC64(seed_sequence(seed, purpose, row)))


def block_around(row: int, cap: int) -> tuple[int, int]:
    """The block that holds ``row``. Blocks double in size up to ``cap``, a power of two.

    They depend on the row alone, never on n or the workers, and a smaller cap only subdivides them.
    """
    size = min(cap, max(FIRST_BLOCK, 2 ** (row.bit_length() - 1) if row else 0))
    start = row - row % size
    return start, start + size


def blocks(start: int, stop: int, cap: int) -> Iterator[tuple[int, int]]:
    """The blocks that cover rows ``start`` to ``stop``. The first may begin earlier; the last is cut."""
    while start < stop:
        first, start = block_around(start, cap)
        yield first, min(start, stop)


def rows_holding(values: int, dim: int) -> int:
    """The largest power of two of rows that hold at most so many values; at least one."""
    return 2 ** (max(1, values // dim).bit_length() - 1)
