"""What is known of a dataset without its rows: its size, and where it came from."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROW_NAMES = {"dim": "signal_dim", "bayes_error": "target_bayes_error"}
"""On a JSON line, dim counts all the columns and bayes_error is the measured one, so the spec's go by these names."""


@dataclass(frozen=True)
class Origin:
    spec: Mapping[str, Any]
    """What made the dataset, under the command line's keys."""

    @property
    def seed(self) -> int | None:
        return self.spec.get("seed")

    @property
    def fitted_by(self) -> str | None:
        """The algorithm whose own answer became this dataset's truth."""
        return None


@dataclass(frozen=True)
class Generated(Origin):
    """Drawn from a model."""


@dataclass(frozen=True)
class Imported(Origin):
    """The user's own rows, from a file or an array."""

    @property
    def source(self) -> str:
        return self.spec["source"]

    @property
    def content(self) -> str:
        """A hash of its values and names."""
        return self.spec["content"]


@dataclass(frozen=True)
class Twin(Origin):
    """Drawn from a model that was fitted to another dataset."""

    @property
    def of(self) -> str | None:
        """That dataset's folder name, if it was stored."""
        return self.spec["mixture.of"]

    @property
    def fitted_by(self) -> str | None:
        return "dpmm"


def origin_of(spec: Mapping[str, Any]) -> Origin:
    if "source" in spec:
        return Imported(spec)
    return Twin(spec) if "mixture.of" in spec else Generated(spec)


@dataclass(frozen=True)
class DatasetRecord:
    origin: Origin
    n: int
    dim: int
    k_true: int | None
    """None for data without labels."""
    folder: Path | None = None

    def row(self) -> dict[str, Any]:
        """The dataset's part of a JSON line."""
        sizes = {"n": self.n, "dim": self.dim, "k_true": self.k_true}
        return {"dataset": str(self.folder) if self.folder else None} | sizes | under_row_names(self.origin.spec)


def under_row_names(settings: Mapping[str, Any]) -> dict[str, Any]:
    return {ROW_NAMES.get(key, key): value for key, value in settings.items()}
