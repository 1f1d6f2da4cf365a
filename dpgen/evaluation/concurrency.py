"""Counting the fits that run at once, since they slow each other down.

A process counts its own. A launcher's processes on one machine count together, with a file for each fit under way.
"""

import contextlib
import os
import threading
from collections.abc import Callable, Iterator
from pathlib import Path

_lock = threading.Lock()
_most: dict[str, int] = {}
"""For each fit under way in this process, the most that have run at once since it began."""
_shared: list[tuple[Path, int]] = []


@contextlib.contextmanager
def counting_together(folder: Path, processes: int) -> Iterator[None]:
    """Count with the other processes that are given this folder."""
    _shared.append((folder, processes))
    try:
        yield
    finally:
        _shared.pop()


def process_count() -> int:
    """How many processes a launcher runs on this machine, each with its own ``workers``."""
    return _shared[-1][1] if _shared else 1


@contextlib.contextmanager
def counted_fit() -> Iterator[Callable[[], int]]:
    """Gives a function for the most fits that have run at once since this one began."""
    name = os.urandom(8).hex()
    if _shared:
        file = _shared[-1][0] / name
        file.touch()
        _tell_all(list(file.parent.iterdir()))
        try:
            yield lambda: max(map(int, file.read_bytes().split()))
        finally:
            with contextlib.suppress(OSError):
                file.unlink()
        return
    with _lock:
        _most[name] = 0
        _most.update({fit: max(most, len(_most)) for fit, most in _most.items()})
    try:
        yield lambda: _most[name]
    finally:
        with _lock:
            del _most[name]


def _tell_all(files: list[Path]) -> None:
    for file in files:
        # Without O_CREAT, since its fit may have just ended.
        with contextlib.suppress(OSError), os.fdopen(os.open(file, os.O_WRONLY | os.O_APPEND), "wb") as counts:
            counts.write(b"%d " % len(files))
