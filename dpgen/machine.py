"""What this machine can give: cores, memory and threads."""

import functools
import os
import re
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sized
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, TypeVar

from dpgen.checks import whole
from dpgen.errors import SpecError

Item = TypeVar("Item")
Made = TypeVar("Made")


def thread_count(workers: int | None = None) -> int:
    """``workers`` if given, else the cores that this process may use.

    joblib gives each of its processes a share of the cores through OMP_NUM_THREADS.
    """
    if workers is not None:
        return whole("workers", workers, high=4096)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    share = os.environ.get("OMP_NUM_THREADS", "")
    return min(cores, int(share)) if share.isdecimal() and int(share) else cores


@functools.cache
def machine_name() -> str:
    """The kind of machine, for telling which times can be compared."""
    import platform

    info = Path("/proc/cpuinfo")
    models = re.findall(r"^model name\s*: (.+)", info.read_text(), re.M) if info.exists() else []
    return f"{models[0] if models else platform.processor() or platform.machine()}, {os.cpu_count()} cores"


def free_memory() -> int:
    """Bytes that can still be allocated, within a container's limit if there is one."""
    import psutil

    free = psutil.virtual_memory().available
    limit = Path("/sys/fs/cgroup/memory.max")
    if limit.exists() and (text := limit.read_text().strip()).isdecimal():
        free = min(free, int(text) - psutil.Process().memory_info().rss)
    return free


def memory_shortfall(needed: float) -> str | None:
    """Why ``needed`` bytes cannot be had, or None when they can."""
    if needed < 2**26 or needed <= (free := free_memory()):
        return None
    return f"needs about {readable_bytes(needed)} of memory and {readable_bytes(free)} is free"


def require_memory(n: int, dim: int, advice: str) -> None:
    if shortfall := memory_shortfall(n * (8 * dim + 4)):
        raise SpecError(f"n={n:,} at dim={dim:,} {shortfall}; {advice}")


def readable_bytes(count: float) -> str:
    units = [(1e12, "TB"), (1e9, "GB"), (1e6, "MB")]
    size, unit = next((pair for pair in units if count >= pair[0]), (1e3, "kB"))
    return f"{count / size:,.1f} {unit}"


@functools.lru_cache(maxsize=1)
def _thread_pools(modules_loaded: int) -> Any:
    """Finding the native libraries takes milliseconds, so it is done again only after an import."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


def limited_threads(threads: int) -> AbstractContextManager[Any]:
    """Hold BLAS and OpenMP to so many threads."""
    return _thread_pools(len(sys.modules)).limit(limits=threads)


def single_threaded_blas() -> AbstractContextManager[Any]:
    """For generating: the last bits of a matrix product depend on the number of threads."""
    return limited_threads(1)


def threaded(function: Callable[[Item], Made], items: Iterable[Item], threads: int, spare: int = 0) -> Iterator[Made]:
    """``map`` on threads, in order, never more than ``threads + spare`` results ahead of the consumer."""
    if threads == 1 or (isinstance(items, Sized) and len(items) <= 1):
        yield from map(function, items)
        return
    pending: deque[Future[Made]] = deque()
    with ThreadPoolExecutor(threads) as pool:
        for item in items:
            pending.append(pool.submit(function, item))
            if len(pending) > threads + spare:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
