"""Output: lines, progress bars and plain tables."""

import errno
import io
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any, TextIO


def escape_unprintable(stream: TextIO) -> None:
    """A name that the stream's encoding lacks is then written as escapes, as Python does on stderr."""
    if isinstance(stream, io.TextIOWrapper) and stream.encoding.lower() != "utf-8":
        stream.reconfigure(errors="backslashreplace")


def write_line(text: str, stream: TextIO) -> None:
    try:
        print(text, file=stream, flush=True)
    except OSError as error:
        if error.errno == errno.EINVAL:  # Windows says this of a pipe whose reader has left
            raise BrokenPipeError from None
        raise


@contextmanager
def progress_bar(total: int, unit: str) -> Iterator[Callable[[int], None]]:
    """A function to call with each amount done. The bar shows on a terminal only, once work proves long."""
    start, done, bar = time.monotonic(), 0, None

    def advance(amount: int) -> None:
        nonlocal done, bar
        done += amount
        if bar is not None:
            bar.update(amount)
        elif done < total and time.monotonic() - start > 0.5 and sys.stderr.isatty():
            from tqdm import tqdm

            bar = stack.enter_context(tqdm(total=total, initial=done, unit=unit, unit_scale=total > 9999, leave=False))

    with ExitStack() as stack:
        yield advance


def table(header: Sequence[str], rows: Sequence[Sequence[Any]]) -> str:
    lines = [list(header), *([str(cell) for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines)
