"""Opening a file by the reader that its extension calls for."""

from pathlib import Path

from dpgen.checks import flag, whole
from dpgen.errors import SpecError
from dpgen.exchange import text, typed, weka
from dpgen.exchange.table import ReadOptions, Table
from dpgen.machine import memory_shortfall

COMPRESSED = (".gz", ".bz2", ".zst")
READERS = {
    ".arff": weka.read_arff,
    ".cls": text.read_fcps,
    ".h5ad": typed.read_anndata,
    ".lrn": text.read_fcps,
    ".mat": typed.read_matlab,
    ".npy": typed.read_npy,
    ".npz": typed.read_npz,
    ".pa": text.read_partition,
    ".parquet": typed.read_parquet,
    ".pq": typed.read_parquet,
    ".xlsm": text.read_workbook,
    ".xlsx": text.read_workbook,
}
"""Any other file is a text table."""
_OPTIONS = {
    text.read_text: ("header", "sep", "skip"),
    text.read_workbook: ("header", "skip", "sheet"),
    **dict.fromkeys((typed.read_anndata, typed.read_matlab, typed.read_npz), ("sheet",)),
}
_SEPARATOR_NAMES = {"comma": ",", "semicolon": ";", "bar": "|", "tab": "\t", "\\t": "\t", "space": " "}


def read_options(header: bool | None, sep: str | None, skip: int | None, sheet: str | int | None) -> ReadOptions:
    if sep is not None:
        sep = _SEPARATOR_NAMES.get(str(sep).lower(), str(sep))
        if len(sep.encode()) != 1 or sep in '"\r\n':
            raise SpecError(f"sep must be comma, semicolon, tab, space, bar or one character, got {sep!r}")
    header = None if header is None else flag("header", header)
    return ReadOptions(header, sep, None if skip is None else whole("skip", skip, 0, 10**9), sheet)


def uncompressed(path: Path) -> Path:
    return path.with_suffix("") if path.suffix in COMPRESSED else path


def read_table(path: Path, options: ReadOptions) -> Table:
    if not path.is_file():
        raise SpecError(f"{path} {'is not a file' if path.exists() else 'does not exist'}")
    if shortfall := memory_shortfall(path.stat().st_size):
        raise SpecError(f"reading {path} {shortfall}")
    reader = READERS.get(uncompressed(path).suffix.lower(), text.read_text)
    try:
        table = reader(path, options)
    except (SpecError, MemoryError):
        raise
    except Exception as error:  # each library has errors of its own for a malformed file
        cause = " ".join(str(error).split())[:200] or type(error).__name__
        if isinstance(error, UnicodeDecodeError) or "invalid UTF8" in cause:
            cause = f"it is not UTF-8 text; unpack it, or save it as CSV UTF-8 or as one of {', '.join(READERS)}"
        raise SpecError(f"{path} cannot be read: {cause}") from None
    # Not refused, since one command may read files of several formats.
    unused = [key for key, value in vars(options).items() if value is not None and key not in _OPTIONS.get(reader, ())]
    table.notes += [f"{key}= does not apply to a file such as {path.name}" for key in unused]
    return table
