"""Where an export may go, and putting it there whole or not at all."""

import contextlib
import tempfile
from collections.abc import Iterator
from pathlib import Path

from dpgen.errors import SpecError
from dpgen.storage.exchange.ids import IDS
from dpgen.storage.reading import CLUSTERS, MANIFEST, POINTS
from dpgen.storage.runs import RUNS


def check_destination(path: Path) -> None:
    """Refuse what is not a plain file, and the files of any dataset, by whatever links they are reached."""
    if path.exists() and not path.is_file():
        raise SpecError(f"file must name a plain file, and {path} is not one")
    real = path.resolve()
    for part in (real, *real.parents):
        own = part.name.lower() in (POINTS, CLUSTERS, MANIFEST, IDS, RUNS)
        if own and (part.parent / MANIFEST).exists() and (part.parent / POINTS).exists():
            raise SpecError(f"{path} belongs to the dataset {part.parent}; set file= to another place")


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A file to write, which becomes ``path`` on success."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        scratch = tempfile.TemporaryDirectory(prefix=".dpgen-", dir=path.parent)
    except OSError as error:
        raise SpecError(f"cannot write {path}: {error.strerror}") from None
    with scratch as folder:
        yield (draft := Path(folder, path.name))
        draft.replace(path)
