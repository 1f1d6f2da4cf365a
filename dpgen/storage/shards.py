"""Where a dataset's shards wait until all of them are there."""

import contextlib
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

from dpgen.errors import SpecError
from dpgen.storage.atomic import discard

SHARDS = ".shards"
MAX_SHARDS = 100_000


@dataclass(frozen=True)
class Shards:
    dataset: Path
    """The eventual folder."""
    count: int

    @classmethod
    def begun(cls, dataset: Path) -> list["Shards"]:
        area, prefix = dataset.parent / SHARDS, f"{dataset.name}-of-"
        names = [path.name for path in area.glob("*-of-*")]
        return [cls(dataset, int(name.removeprefix(prefix))) for name in names if name.startswith(prefix)]

    @property
    def folder(self) -> Path:
        return self.dataset.parent / SHARDS / f"{self.dataset.name}-of-{self.count}"

    def part(self, shard: int) -> Path:
        """A folder with the shard's rows, counts and checksums. Readers take parts in the order of their names."""
        return self.folder / f"part-{shard:05d}"

    def rows(self, shard: int, n: int) -> range:
        return range(n * shard // self.count, n * (shard + 1) // self.count)

    def missing(self) -> list[int]:
        there = {int(path.name.removeprefix("part-")) for path in self.folder.glob("part-*")}
        return [shard for shard in range(self.count) if shard not in there]

    def remove(self) -> None:
        discard(self.folder)
        with contextlib.suppress(OSError):  # another dataset's shards are waiting
            self.folder.parent.rmdir()


def refuse_unfinished(dataset: Path) -> None:
    """If the dataset exists only as some of its shards, say which are missing."""
    for shards in [] if dataset.exists() else Shards.begun(dataset):
        missing = shards.missing()
        lack = f"{len(missing)} of its {shards.count} shards are missing ({_spans(missing)})"
        raise SpecError(
            f"{dataset} is not complete: {lack if missing else 'its shards are not joined'}. Run the command with "
            f"shards={shards.count} again to make just those, or delete {shards.folder} to give it up"
        )


def _spans(numbers: list[int]) -> str:
    """Such as 1, 2, 7-63."""
    runs = [[number for _, number in run] for _, run in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0])]
    texts = [f"{run[0]}-{run[-1]}" if len(run) > 3 else ", ".join(map(str, run)) for run in runs]
    return ", ".join(texts[:50]) + (", ..." if len(texts) > 50 else "")
