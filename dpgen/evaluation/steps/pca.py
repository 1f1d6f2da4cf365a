from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from dpgen.arrays import Floats
from dpgen.checks import flag, set_fields, whole
from dpgen.evaluation.algorithms import Given
from dpgen.evaluation.steps import Step, Transform


@dataclass(frozen=True)
class PCA(Step):
    """The first ``n_components`` principal components, or all of them where the data have fewer."""

    name: ClassVar[str] = "pca"
    libraries: ClassVar[tuple[str, ...]] = ("scikit-learn",)
    n_components: int = 30
    whiten: bool = False

    def __post_init__(self) -> None:
        set_fields(
            self, n_components=whole("pca.n_components", self.n_components), whiten=flag("pca.whiten", self.whiten)
        )

    def warm_up(self) -> None:
        self.fit_transform(np.eye(3), Given(0))

    def fit_transform(self, X: Floats, given: Given) -> tuple[Floats, Transform]:
        from sklearn import decomposition

        # scikit-learn's solver for long tables centres after squaring, which loses rows far from the origin.
        centre = X.mean(axis=0)
        X = X - centre
        if not np.ptp(X, axis=0).any():  # no direction has any variance
            return X[:, : self.n_components], lambda rows: (rows - centre)[:, : self.n_components]
        count = min(self.n_components, len(X) - 1, X.shape[1])
        model = decomposition.PCA(count, whiten=self.whiten, random_state=given.seed).fit(X)
        return model.transform(X), lambda rows: model.transform(rows - centre)
