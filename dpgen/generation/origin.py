"""What is known of a dataset without its rows: its size, and where it came from."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROW_NAMES = {"dim": "signal_dim", "bayes_error": "target_bayes_error"}
"""On a JSON line, dim counts all the columns and bayes_error is the measured one, so the spec's go by these names."""
LABELS = "labels"
"""The ``truth`` of a twin whose clusters are the real data's own classes."""
POOR_AUC = 0.75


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
        """None for a twin of the real data's own labels."""
        truth = self.spec.get("mixture.truth", "dpmm")  # format 1 knew no other, and did not record it
        return None if truth == LABELS else truth

    @property
    def fitted_by_target(self) -> str | None:
        """That algorithm's built-in name, import path or command line, which a user's name for it may hide."""
        return self.spec.get("mixture.truth_target", self.fitted_by)

    @property
    def auc(self) -> float | None:
        """How well a classifier tells its rows from the real ones, from 0.5 to 1. Format 1 did not record it."""
        return self.spec.get("mixture.auc")

    @property
    def poor(self) -> bool:
        return self.auc is not None and self.auc >= POOR_AUC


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
