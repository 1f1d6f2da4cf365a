import random
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any, ClassVar, Literal

import numpy as np

from dpgen.arrays import Floats
from dpgen.checks import whole
from dpgen.evaluation.algorithms import Fit, Given
from dpgen.evaluation.algorithms.builtin import Builtin
from dpgen.evaluation.algorithms.fields import Metric
from dpgen.evaluation.algorithms.geometry import near_origin


@dataclass(frozen=True)
class Leiden(Builtin):
    """Communities of the nearest-neighbour graph (Traag, Waltman and van Eck, 2019), by igraph.

    Two rows are joined if either is among the other's ``n_neighbors`` nearest. ``n_iterations=-1`` runs until stable.
    """

    name: ClassVar[str] = "leiden"
    libraries: ClassVar[tuple[str, ...]] = ("igraph", "scikit-learn")
    n_neighbors: int = 15
    metric: Metric = "euclidean"
    resolution: float = 1.0
    objective_function: Literal["modularity", "CPM"] = "modularity"
    beta: float = 0.01
    n_iterations: Annotated[int, partial(whole, low=-1)] = 2
    max_rows: int = 1_000_000

    def memory(self, n: int, dim: int) -> float:
        return super().memory(n, dim) + 200.0 * n * self.n_neighbors

    def search_space(self, n: int, dim: int) -> dict[str, Any]:
        from scipy.stats import loguniform

        return {"resolution": loguniform(0.05, 5), "n_neighbors": [5, 10, 15, 30, 50]}

    def fit(self, X: Floats, given: Given) -> Fit:
        import igraph
        from sklearn.neighbors import kneighbors_graph

        neighbours = min(self.n_neighbors, len(X) - 1)
        links = kneighbors_graph(near_origin(X, self.metric), neighbours, metric=self.metric)
        rows, columns = (links + links.T).nonzero()
        graph = igraph.Graph(len(X), np.column_stack([rows, columns])[rows < columns])
        igraph.set_random_number_generator(random.Random(given.seed))
        try:
            communities = graph.community_leiden(
                self.objective_function, resolution=self.resolution, beta=self.beta, n_iterations=self.n_iterations
            )
        finally:
            igraph.set_random_number_generator(random)  # igraph has one generator, and this is its default
        return Fit(communities.membership)
