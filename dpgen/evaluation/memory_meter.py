"""The peak memory of a fit."""

import contextlib
import re
import threading
import time
from pathlib import Path

import psutil

_STATUS = Path("/proc/self/status")


def _status(field: str) -> int:
    """The kernel's exact record, where there is one: VmHWM is the peak, and RssFile the libraries' code."""
    found = re.search(rf"{field}:\s*(\d+)", _STATUS.read_text()) if _STATUS.exists() else None
    return 1024 * int(found[1]) if found else 0


def forget_earlier_peaks() -> None:
    with contextlib.suppress(OSError):
        Path("/proc/self/clear_refs").write_text("5")


class MemoryMeter:
    """Measures growth in resident memory over a ``with`` block, child processes included.

    Children are sampled, ever less often so as not to disturb the clock, and a brief peak there can be missed.
    """

    megabytes: float

    def __enter__(self) -> "MemoryMeter":
        self._process, self._done = psutil.Process(), threading.Event()
        self._start = self._peak = self._process.memory_info().rss
        self._earlier_high, self._code = _status("VmHWM"), _status("RssFile")
        self._since = time.time() - 1.5  # earlier children are not the fit's; start times are known to a second
        self._thread = threading.Thread(target=self._watch, daemon=True)
        self._thread.start()
        return self

    def __exit__(self, *error: object) -> None:
        self._done.set()
        self._thread.join()
        high = _status("VmHWM")
        peak = max(self._peak, self._process.memory_info().rss, high if high > self._earlier_high else 0)
        code = _status("RssFile") - self._code  # a new process pages its libraries in as it first uses them
        self.megabytes = round(max(0, peak - self._start - code) / 1e6, 1)

    def _watch(self) -> None:
        pause = 0.03
        while not self._done.wait(pause):
            with contextlib.suppress(psutil.Error):
                family = [
                    child for child in self._process.children(recursive=True) if child.create_time() > self._since
                ]
                # A forked child shares most of its pages with the fit, so only those that it alone holds count.
                theirs = sum(child.memory_full_info().uss for child in family)
                self._peak = max(self._peak, self._process.memory_info().rss + theirs)
            pause = min(1.3 * pause, 0.25)
