from dataclasses import dataclass
from typing import ClassVar

from dpgen.checks import number, set_fields
from dpgen.generation.drawing import Drawing
from dpgen.generation.options import Option
from dpgen.model.mixture import Mixture


@dataclass(frozen=True)
class Difficulty(Option):
    """Every cluster is so many times wider, while the distances between them stay."""

    name: ClassVar[str] = "difficulty"
    order: ClassVar[int] = 35
    needs: ClassVar[str | None] = "spread"
    difficulty: float = 1.0

    def __post_init__(self) -> None:
        set_fields(self, difficulty=number("difficulty", self.difficulty, 0.01, 100))

    def apply(self, mixture: Mixture, drawing: Drawing) -> Mixture:
        return drawing.widen(self, mixture, lambda: self.difficulty)
