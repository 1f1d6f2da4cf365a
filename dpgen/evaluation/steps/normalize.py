from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from dpgen.arrays import Floats
from dpgen.evaluation.algorithms import Given
from dpgen.evaluation.steps import Step, Transform


@dataclass(frozen=True)
class Normalize(Step):
    """Gives each row length 1, so that Euclidean distances order rows as cosine distances do. Zero rows stay zero."""

    name: ClassVar[str] = "normalize"

    def fit_transform(self, X: Floats, given: Given) -> tuple[Floats, Transform]:
        return _unit_rows(X), _unit_rows


def _unit_rows(rows: Floats) -> Floats:
    lengths = np.linalg.norm(rows, axis=1, keepdims=True)
    return rows / np.where(lengths > 0, lengths, 1)
