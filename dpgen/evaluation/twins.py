"""Labelled data that resemble a real dataset, and a measure of how well they do."""

from typing import Any

import numpy as np

from dpgen.arrays import Floats
from dpgen.checks import whole
from dpgen.errors import SpecError
from dpgen.fingerprint import digest
from dpgen.generation.dataset import Dataset
from dpgen.generation.generating import generate
from dpgen.generation.spec import MAX_ROWS
from dpgen.generation.streams import Stream, stream
from dpgen.machine import limited_threads
from dpgen.model.given import GivenMixture

TWIN = "twin"
FITTED_ROWS = 10**6
COMPARED_ROWS = 2000
FEWEST_ROWS = 10


class Twins:
    """A Dirichlet-process mixture fitted to a dataset's rows, never its labels, from which twins are drawn."""

    def __init__(self, real: Dataset, workers: int | None = None) -> None:
        from dpgen.inference.estimator import DirichletProcessMixture

        if real.n < FEWEST_ROWS:
            raise SpecError(f"a twin needs at least {FEWEST_ROWS} rows to resemble, and the data have {real.n}")
        self.real, X = real, real.sample(FITTED_ROWS)[1]
        self._constant, self._first_row = np.flatnonzero(np.ptp(X, axis=0) == 0), X[0]
        self.model = DirichletProcessMixture(random_state=0, n_jobs=workers).fit(X)

    def options(self, n: int | None = None, seed: int = 0) -> dict[str, Any]:
        """Keywords for ``generate`` or ``write``. Each seed draws its own mixture from the posterior."""
        n, seed = whole("n", self.real.n if n is None else n, high=MAX_ROWS), whole("seed", seed, low=0)
        weights, means, covariances = self.model.posterior_mixture(stream(seed, Stream.POSTERIOR), n)
        # A constant column stays so: its spread is too small to change the value, yet keeps the density defined.
        fixed, values = self._constant, self._first_row[self._constant]
        means[:, fixed], covariances[:, fixed], covariances[:, :, fixed] = values, 0, 0
        covariances[:, fixed, fixed] = np.maximum(1e-20 * abs(values), 1e-100) ** 2
        covariances *= 1 + 1e-10 * np.eye(self.real.dim)  # as does this where a column follows from others
        # The fit's hash keeps a twin from being served from the cache once the estimator answers otherwise.
        origin = {"of": self.real.folder.resolve().name if self.real.folder else None}
        origin["fit"] = digest(np.bincount(self.model.labels_).tolist())[:8]
        used = weights > 0
        mixture = GivenMixture(means[used], covariances[used], weights[used], TWIN, origin, self.real.column_names)
        return {"mixture": mixture, "n": n, "seed": seed}

    def generate(self, n: int | None = None, seed: int = 0) -> Dataset:
        return generate(**self.options(n, seed))

    def auc(self, twin: Dataset) -> float:
        """How well a random forest tells twin rows from real ones that it was not trained on.

        0.5 is not at all, and 1 is always. A small twin is drawn larger for this, or it would pass for good.
        """
        from sklearn.ensemble import RandomForestClassifier
        from sklearn.model_selection import StratifiedKFold, cross_val_score

        size = min(self.real.n, COMPARED_ROWS)
        if twin.n < size:
            twin = self.generate(size, twin.spec["seed"])
        X = _standardised(np.concatenate([data.sample(size, seed=1)[1] for data in (self.real, twin)]))
        forest = RandomForestClassifier(60, min_samples_leaf=5, random_state=0)
        folds = StratifiedKFold(3, shuffle=True, random_state=0)
        with limited_threads(1):
            return float(cross_val_score(forest, X, np.arange(2 * size) < size, scoring="roc_auc", cv=folds).mean())


def _standardised(X: Floats) -> Floats:
    """Trees work in single precision, where a small spread around a large value would vanish."""
    return (X - X.mean(axis=0)) / np.maximum(X.std(axis=0), 1e-50)
