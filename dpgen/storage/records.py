"""The JSON files that describe datasets and runs: versioned, and sealed with their own checksum."""

import json
import platform
import sys
from pathlib import Path
from typing import Any

import dpgen
from dpgen.errors import DamagedError, SpecError
from dpgen.fingerprint import digest

FORMAT_VERSION = 2


def damaged(path: Path, cause: object) -> DamagedError:
    """The error for a file inside a dataset's or a run's folder."""
    if path.parent.suffix == ".parquet":
        return DamagedError(f"{path} is damaged: {cause}. Delete that part, and run the command with shards= again")
    return DamagedError(f"{path} is damaged: {cause}. Delete {path.parent} and make it again")


def library_versions(*modules: str) -> dict[str, str]:
    """Of Python, dpgen and these loaded modules."""
    loaded = {name: sys.modules[name].__version__ for name in modules}
    return {"python": platform.python_version(), "dpgen": dpgen.__version__} | loaded


def write_record(path: Path, content: dict[str, Any]) -> None:
    record = {"format_version": FORMAT_VERSION} | content
    text = json.dumps(record | {"checksum": digest(record)}, indent=1, allow_nan=False)
    path.write_text(text + "\n", encoding="utf-8")


def read_record(path: Path) -> dict[str, Any]:
    try:
        record = json.loads(path.read_bytes())
        newer = record["format_version"] > FORMAT_VERSION
        checksum = record.pop("checksum", None)
    except FileNotFoundError:
        raise damaged(path, "it is missing") from None
    except (ValueError, KeyError, TypeError):
        raise damaged(path, "it is not the JSON that dpgen wrote") from None
    if newer:
        raise SpecError(f"{path} has format version {record['format_version']}; upgrade dpgen to open it")
    if checksum != digest(record):
        raise damaged(path, "it was changed after it was written")
    return record
