"""Opening a file by the reader that its extension calls for."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from dpgen.errors import SpecError
from dpgen.storage.exchange.delimited import read_delimited, read_partition, read_workbook
from dpgen.storage.exchange.table import Rows, Table
from dpgen.storage.exchange.typed import read_npy, read_npz, read_parquet_table
from dpgen.storage.exchange.weka import read_arff

COMPRESSED = (".gz", ".bz2", ".zst")
READERS = {
    ".arff": read_arff,
    ".npy": read_npy,
    ".npz": read_npz,
    ".pa": read_partition,
    ".parquet": read_parquet_table,
    ".pq": read_parquet_table,
    ".xlsm": read_workbook,
    ".xlsx": read_workbook,
}
"""Any other file is a text table."""


def uncompressed(path: Path) -> Path:
    return path.with_suffix("") if path.suffix in COMPRESSED else path


def open_table(path: Path, header: bool | None = None) -> Table:
    """``header`` says whether a text table's first row holds names; it is found out when None."""
    if not path.is_file():
        raise SpecError(f"{path} {'is not a file' if path.exists() else 'does not exist'}")
    if header is None and re.search(r"\.(data|labels\d+)\.gz$", path.name):
        header = False  # clustbench's have none
    with _explained(path):
        table = READERS.get(uncompressed(path).suffix.lower(), read_delimited)(path, header)

    def explained(batches: Iterator[Rows]) -> Iterator[Rows]:
        with _explained(path):
            yield from batches

    table.rest = explained(table.rest)
    return table


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except (SpecError, MemoryError):
        raise
    except UnicodeDecodeError:
        formats = ", ".join(READERS)
        raise SpecError(
            f"{path} is not UTF-8 text; unpack it, or save it as CSV UTF-8 or as one of {formats}"
        ) from None
    except Exception as error:  # each library has errors of its own for a malformed file
        cause = " ".join(str(error).split())[:200] or type(error).__name__
        raise SpecError(f"{path} cannot be read: {cause}") from None
