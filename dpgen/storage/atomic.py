"""Folders and files that appear whole or not at all."""

import contextlib
import os
import re
import shutil
import socket
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import xxhash

from dpgen.errors import SpecError

STAGING = ".staging"
ABANDONED_AFTER = 7 * 24 * 3600
"""Seconds without a write after which another machine's scratch folder counts as a leftover."""


def _host() -> str:
    # Containers can share a host name without seeing each other's processes.
    namespace = Path("/proc/self/ns/pid")
    inode = namespace.stat().st_ino if namespace.exists() else 0
    return xxhash.xxh32_hexdigest(f"{socket.gethostname()} {inode}".encode())


@contextlib.contextmanager
def scratch(parent: Path) -> Iterator[Path]:
    """A private folder on the same disk as ``parent``, gone afterwards. Its name says who owns it."""
    remove_leftovers(parent)
    folder = parent / STAGING / f"{_host()}-{os.getpid()}-{os.urandom(4).hex()}"
    try:
        _make(folder)
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)
        with contextlib.suppress(OSError):  # still in use by another job
            folder.parent.rmdir()


def _make(folder: Path) -> None:
    parent = folder.parent.parent
    try:
        parent.mkdir(parents=True, exist_ok=True)
        while not folder.is_dir():
            with contextlib.suppress(FileExistsError):
                folder.parent.mkdir()
            with contextlib.suppress(FileNotFoundError):  # another job has just removed the empty area
                folder.mkdir()
    except OSError as error:
        raise SpecError(f"cannot write in {parent}: {error.strerror}. Set out= to a writable folder") from None


@contextlib.contextmanager
def staged(target: Path) -> Iterator[Path]:
    """A folder to fill, renamed to ``target`` on success. If another job got there first, its copy stays."""
    with scratch(target.parent) as folder:
        yield folder
        try:
            folder.rename(target)
        except OSError:
            if not target.is_dir():
                raise


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A file to write, which becomes ``path`` on success."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        private = tempfile.TemporaryDirectory(prefix=".dpgen-", dir=path.parent)
    except OSError as error:
        raise SpecError(f"cannot write {path}: {error.strerror}") from None
    with private as folder:
        yield (draft := Path(folder, path.name))
        draft.replace(path)


def discard(target: Path) -> None:
    """Remove a folder without ever showing part of it."""
    with scratch(target.parent) as folder, contextlib.suppress(FileNotFoundError):
        target.rename(folder / "old")


def remove_leftovers(parent: Path) -> None:
    """Delete the scratch folders of jobs that were killed."""
    area = parent / STAGING
    with contextlib.suppress(OSError):  # there is none, or another job is clearing it too
        for folder in area.iterdir():
            if _is_abandoned(folder):
                shutil.rmtree(folder, ignore_errors=True)
        area.rmdir()


def _is_abandoned(folder: Path) -> bool:
    import psutil

    if not (owner := re.fullmatch(r"([0-9a-f]{8})-(\d+)-[0-9a-f]{8}", folder.name)):
        return False  # not dpgen's
    host, pid = owner.groups()
    if host != _host():
        return time.time() - max(path.stat().st_mtime for path in [folder, *folder.rglob("*")]) > ABANDONED_AFTER
    try:
        return psutil.Process(int(pid)).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
