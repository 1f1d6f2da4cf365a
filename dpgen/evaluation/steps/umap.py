from dataclasses import dataclass
from functools import cache
from typing import ClassVar

import numpy as np

from dpgen.arrays import Floats
from dpgen.checks import number, set_fields, whole
from dpgen.evaluation.algorithms import CannotRun, Given
from dpgen.evaluation.algorithms.geometry import far_offset
from dpgen.evaluation.steps import Step, Transform


@dataclass(frozen=True)
class UMAP(Step):
    """An embedding that keeps each row's neighbours (McInnes, Healy and Melville, 2018).

    The defaults suit clustering, not pictures: five dimensions, and no least distance between rows.
    """

    name: ClassVar[str] = "umap"
    libraries: ClassVar[tuple[str, ...]] = ("umap-learn",)
    n_components: int = 5
    n_neighbors: int = 15
    min_dist: float = 0.0
    metric: str = "euclidean"

    def __post_init__(self) -> None:
        set_fields(
            self,
            n_components=whole("umap.n_components", self.n_components),
            n_neighbors=whole("umap.n_neighbors", self.n_neighbors, low=2),
            min_dist=number("umap.min_dist", self.min_dist, low=0, high=1),
        )

    def warm_up(self) -> None:
        _compile(self.metric)

    def fit_transform(self, X: Floats, given: Given) -> tuple[Floats, Transform]:
        from umap import umap_

        if len(X) < self.n_components + 2:
            raise CannotRun(f"umap needs {self.n_components + 2} rows for {self.n_components} components")
        offset = far_offset(X, self.metric)
        model = umap_.UMAP(
            n_components=self.n_components,
            n_neighbors=min(self.n_neighbors, len(X) - 1),
            min_dist=self.min_dist,
            metric=self.metric,
            random_state=given.seed,
            n_jobs=1,  # a seeded fit has only one thread
        )
        embedding = model.fit_transform(X - offset).astype(float)
        return embedding, lambda rows: model.transform(rows - offset).astype(float)


@cache
def _compile(metric: str) -> None:
    UMAP(metric=metric).fit_transform(np.random.default_rng(0).standard_normal((50, 4)), Given(0))
