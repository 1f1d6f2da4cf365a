"""Where an export may go."""

from pathlib import Path

from dpgen.errors import SpecError
from dpgen.storage.reading import CLUSTERS, IDS, MANIFEST, OTHER_LABELS, POINTS, SHARED
from dpgen.storage.runs import RUNS


def check_destination(path: Path) -> None:
    """Refuse what is not a plain file, and the files of any dataset, by whatever links they are reached."""
    if path.exists() and not path.is_file():
        raise SpecError(f"file must name a plain file, and {path} is not one")
    real = path.resolve()
    for part in (real, *real.parents):
        own = part.name.lower() in (POINTS, CLUSTERS, SHARED, MANIFEST, IDS, OTHER_LABELS, RUNS)
        if own and (part.parent / MANIFEST).exists() and (part.parent / POINTS).exists():
            raise SpecError(f"{path} belongs to the dataset {part.parent}; set file= to another place")
