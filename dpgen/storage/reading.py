"""Opening a dataset folder."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property, partial
from os import PathLike
from pathlib import Path

import numpy as np

from dpgen.arrays import Columns, Floats, Ints
from dpgen.errors import SpecError
from dpgen.generation.dataset import Dataset
from dpgen.generation.options import option_keys
from dpgen.generation.streams import Stream, stream
from dpgen.machine import require_memory
from dpgen.model.mixture import Mixture
from dpgen.model.shapes import UnknownShape, loaded_shapes, shape_from
from dpgen.storage.parquet import check_size, read_groups, read_parquet
from dpgen.storage.records import read_record
from dpgen.storage.shards import refuse_unfinished

POINTS, CLUSTERS, MANIFEST = "points.parquet", "clusters.parquet", "manifest.json"
SHARED, IDS, OTHER_LABELS = "contamination.parquet", "ids.parquet", "other_labels.parquet"


class StoredDataset(Dataset):
    """A dataset folder. Only the manifest is read until more is asked for."""

    folder: Path

    def __init__(self, path: str | PathLike[str]) -> None:
        path = Path(path).expanduser()
        self.folder = path.parent if path.name in (POINTS, CLUSTERS, MANIFEST) else path
        if not any((self.folder / name).exists() for name in (MANIFEST, POINTS)):
            refuse_unfinished(self.folder)
            cause = f"it has no {MANIFEST}" if path.exists() else "it does not exist"
            raise SpecError(f"data must be a dataset's folder, and {path} is not: {cause}")
        self.manifest = read_record(self.folder / MANIFEST)
        self.spec = self.manifest["spec"]
        self.n, self.dim, self.k_true = (self.manifest[key] for key in ("n", "dim", "k_true"))
        self.column_names, self.class_names = (self.manifest.get(key) for key in ("column_names", "class_names"))
        self.default_preprocess = tuple(self.manifest.get("default_preprocess", ()))
        for name, entry in self.manifest["files"].items():
            check_size(self.folder / name, entry)

    @property
    def _is_small(self) -> bool:
        """Small enough that keeping the rows beats reading them again."""
        return self.n * self.dim <= 2**18

    def features(self) -> Dataset:
        """Another process reads a large folder for itself."""
        return super().features() if self._is_small else StoredDataset(self.folder.absolute())

    @cached_property
    def other_labels(self) -> list[Ints]:  # type: ignore[override]
        return list(self._optional(OTHER_LABELS).values())

    @cached_property
    def ids(self) -> Ints | None:  # type: ignore[override]
        return self._optional(IDS).get("id")

    def _optional(self, name: str) -> Columns:
        """The columns of a file that not every dataset has."""
        entry = self.manifest["files"].get(name)
        return read_parquet(self.folder / name, entry) if entry else {}

    @cached_property
    def table(self) -> Columns:
        return self._optional(CLUSTERS)

    @cached_property
    def mixture(self) -> Mixture | None:  # type: ignore[override]
        if "generator_version" not in self.manifest or not self.k_true:
            return None
        keys = self.manifest.get("drawn", self.spec)
        fields = {key.removeprefix("shape."): value for key, value in keys.items() if key.startswith("shape.")}
        option_keys()  # an option's module may define a transform
        shared = {name: column[0] for name, column in self._optional(SHARED).items()}
        with_shape = partial(Mixture.from_columns, self.table, shared, outlier_share=keys["outliers"])
        with suppress(UnknownShape):
            return with_shape(shape_from(fields | {"name": keys["shape"]}))
        # A user's own shape, whose code is not loaded or has another hash. It is the same if it draws the same rows.
        fields.pop("code", None)
        for kind in loaded_shapes(keys["shape"]):
            with suppress(TypeError):  # it has other fields now
                if self._draws_the_rows(mixture := with_shape(kind(**fields))):
                    return mixture
        return None

    def _draws_the_rows(self, mixture: Mixture) -> bool:
        X, labels = next(self.batches())
        X, labels = X[:64], labels[:64]
        again = np.empty_like(X)
        mixture.sample(lambda part: stream(self.spec["seed"], Stream[part.name]), labels, range(len(X)), again)
        return bool((abs(again - X) <= 1e-9 * abs(X).max(axis=0)).all())

    @cached_property
    def X(self) -> Floats:  # type: ignore[override]
        require_memory(self.n, self.dim, "read it in parts with dpgen.load(folder, lazy=True).batches()")
        X, labels, start = np.empty((self.n, self.dim)), np.empty(self.n, dtype=np.int32), 0
        for columns, part in self._groups():
            np.stack(columns, axis=1, out=X[start : start + len(part)])
            labels[start : start + len(part)] = part
            start += len(part)
        vars(self).setdefault("labels", labels)  # they came along, so spare a second pass
        self.seal(X, labels)
        return X

    @cached_property
    def labels(self) -> Ints:  # type: ignore[override]
        return np.concatenate([labels for _, labels in self._groups()])

    @cached_property
    def subclusters(self) -> Ints | None:  # type: ignore[override]
        if "subcluster_weight" not in self.table:
            return None
        return np.concatenate([group["subcluster"] for group in self._row_groups()])

    def batches(self) -> Iterator[tuple[Floats, Ints]]:
        if "X" in vars(self) or self._is_small:
            return super().batches()
        return ((np.stack(columns, axis=1), labels) for columns, labels in self._groups())

    def _row_groups(self) -> Iterator[Columns]:
        for name, entry in self.manifest["files"].items():  # one file, or its parts in order
            if name.startswith(POINTS):
                yield from read_groups(self.folder / name, entry)

    def _groups(self) -> Iterator[tuple[list[Floats], Ints]]:
        for group in self._row_groups():
            columns = list(group.values())[: self.dim]
            yield columns, group["label"] if "label" in group else np.full(len(columns[0]), -1, dtype=np.int32)


def load(folder: str | PathLike[str], *, lazy: bool = False) -> Dataset:
    """Read a dataset, verifying its checksums. With ``lazy``, rows are read only when asked for."""
    data = StoredDataset(folder)
    if not lazy:
        _ = data.X, data.table
    return data
