"""What this machine can give: cores, memory and threads."""

import functools
import math
import os
import re
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sized
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any, TypeVar

from dpgen.checks import whole
from dpgen.errors import SpecError

Item = TypeVar("Item")
Made = TypeVar("Made")


CGROUPS, OWN_CGROUPS = Path("/sys/fs/cgroup"), Path("/proc/self/cgroup")


def core_count(workers: int | None = None) -> int:
    """``workers`` if given, else the cores that this process may use."""
    if workers is not None:
        return whole("workers", workers, high=4096)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min([cores, *_cpu_limits()])


def thread_count(workers: int | None = None) -> int:
    """``core_count``, within OMP_NUM_THREADS: through that, joblib gives each process its share of the cores."""
    share = os.environ.get("OMP_NUM_THREADS", "")
    is_limited = workers is None and share.isdecimal() and int(share) > 0
    return min(core_count(), int(share)) if is_limited else core_count(workers)


@functools.cache
def _control_groups(controller: str) -> list[Path]:
    """The folders of this process's cgroup, in version 1 or 2, and of those above it, whose limits hold too."""
    folders = []
    for line in _text(OWN_CGROUPS).splitlines():
        _, controllers, path = line.split(":", 2)
        if not controllers or controller in controllers.split(","):
            own = Path(path.lstrip("/"))
            folders += [CGROUPS / (controller if controllers else "") / group for group in (own, *own.parents)]
    return folders


@functools.cache
def _cpu_limits() -> list[int]:
    limits = []
    for group in _control_groups("cpu"):
        words = " ".join(_text(group / name) for name in ("cpu.max", "cpu.cfs_quota_us", "cpu.cfs_period_us")).split()
        if len(words) == 2 and words[0].isdecimal():  # no limit is written max or -1
            limits.append(math.ceil(int(words[0]) / int(words[1])))
    return limits


def _text(file: Path) -> str:
    try:
        return file.read_text().strip()
    except OSError:
        return ""


@functools.cache
def machine_name() -> str:
    """The kind of machine, for telling which times can be compared."""
    import platform
    import subprocess

    if platform.system() == "Darwin":  # Python calls every Apple chip "arm"
        ask = ["/usr/sbin/sysctl", "-n", "machdep.cpu.brand_string"]
        models = subprocess.run(ask, capture_output=True, text=True, check=False).stdout.splitlines()
    else:
        models = re.findall(r"^model name\s*: (.+)", _text(Path("/proc/cpuinfo")), re.M)
    return f"{models[0] if models else platform.processor() or platform.machine()}, {os.cpu_count()} cores"


def free_memory() -> int:
    """Bytes that can still be allocated, within the limits of a container or a scheduler."""
    import psutil

    free = psutil.virtual_memory().available
    for group in _control_groups("memory"):
        if (limit := _text(group / "memory.max") or _text(group / "memory.limit_in_bytes")).isdecimal():
            # Cached files count against the limit too, but the kernel gives those back.
            used = re.findall(r"^(?:anon|shmem|total_rss|total_shmem) (\d+)", _text(group / "memory.stat"), re.M)
            free = min(free, int(limit) - (sum(map(int, used)) or psutil.Process().memory_info().rss))
    return max(free, 0)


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


@contextmanager
def environment(variables: Mapping[str, str]) -> Iterator[None]:
    before = {name: os.environ[name] for name in variables if name in os.environ}
    os.environ.update(variables)
    try:
        yield
    finally:
        for name in variables:
            os.environ.pop(name, None)
        os.environ.update(before)


@contextmanager
def held_to(workers: int | None) -> Iterator[None]:
    """A limit for all code that is not handed ``workers``: the libraries loaded now, and those loaded later."""
    if workers is None:
        yield
        return
    threads = min(workers, core_count())
    with environment({"OMP_NUM_THREADS": str(threads)}), limited_threads(threads):
        yield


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
