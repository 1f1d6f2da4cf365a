"""Twins: generated datasets that resemble a real one, class by class."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from dpgen.arrays import Ints
from dpgen.checks import whole
from dpgen.errors import SpecError
from dpgen.evaluation.twins.fitting import fit_classes
from dpgen.evaluation.twins.likeness import COMPARED_ROWS, auc_between
from dpgen.evaluation.twins.truth import partition_of
from dpgen.fingerprint import digest
from dpgen.generation.dataset import Dataset, require_dataset
from dpgen.generation.generating import generate
from dpgen.generation.spec import MAX_ROWS
from dpgen.machine import limited_threads

FEWEST_ROWS = 10
FITTED_ROWS = 200_000
FITTED_VALUES = 2**24
"""Of a larger dataset, a sample is fitted."""
STEPS = 100
"""What the amounts given to ``progress`` add up to."""


class Twins:
    """A mixture fitted to each class of a dataset, from which twins are drawn.

    ``truth`` says where the classes come from: "labels", or any algorithm that ``evaluate`` takes. When unset, it is
    the labels if the data have some, and "dpmm" if not. ``workers`` and ``timeout`` are for that algorithm.
    """

    def __init__(
        self,
        real: Dataset,
        workers: int | None = None,
        *,
        truth: Any = None,
        timeout: float | None = None,
        progress: Callable[[int], None] = lambda amount: None,
    ) -> None:
        require_dataset(real)
        if real.n < FEWEST_ROWS:
            raise SpecError(f"a twin needs at least {FEWEST_ROWS} rows to resemble, and the data have {real.n}")
        self.real = real
        rows, X, labels = real.sample(min(FITTED_ROWS, max(COMPARED_ROWS, FITTED_VALUES // real.dim)))
        partition = partition_of(real, truth, workers, timeout)
        self.partition = partition.labels
        """The algorithm's label for each real row; None where the classes are the data's own."""
        labels = labels if partition.labels is None else partition.labels[rows]
        self._classes = np.unique(labels[labels >= 0])
        progress(10)
        with limited_threads(1):  # the last bits of the fit would depend on the number of threads
            mixture, self._outliers = fit_classes(X, labels, _in_steps(progress, 70))
        # Hashing the fitted numbers covers the code and the libraries that made them.
        fit = digest([real.spec, partition.made_by, mixture.hash(), self._outliers])[:16]
        origin = {"of": real.folder.resolve().name if real.folder else None} | partition.settings | {"fit": fit}
        self._mixture = replace(mixture, origin=origin, column_names=real.column_names)
        self._mixture = replace(self._mixture, origin=origin | {"auc": round(self._fresh_auc(), 2)})
        progress(STEPS - 80)

    def options(self, n: int | None = None, seed: int = 0) -> dict[str, Any]:
        """Keywords for ``generate`` or ``write``. Each seed draws other rows from the same mixture."""
        n, seed = whole("n", self.real.n if n is None else n, high=MAX_ROWS), whole("seed", seed, low=0)
        return {"mixture": self._mixture, "n": n, "seed": seed, "outliers": self._outliers}

    def generate(self, n: int | None = None, seed: int = 0) -> Dataset:
        return generate(**self.options(n, seed))

    def real_labels(self, twin: Dataset) -> Ints:
        """The real label of each of a twin's clusters, and a last -1, so that ``twin.labels`` can index it."""
        return np.append(self._classes[twin.table.get("component", slice(0))], -1)

    def auc(self, twin: Dataset | None = None) -> float:
        """How well a classifier tells twin rows from real ones: 0.5 is not at all, and 1 is always.

        Without ``twin``, it is the figure that is stored with every twin. That also stands for a twin with too few
        rows to judge, which would pass for good.
        """
        if twin is not None:
            require_dataset(twin)
            if twin.dim != self.real.dim:
                raise SpecError(f"the twin has {twin.dim:,} columns, and the real data have {self.real.dim:,}")
            is_own = twin.spec.get("mixture.fit") == self._mixture.origin["fit"]
            if not is_own or twin.n >= min(self.real.n, COMPARED_ROWS):
                return auc_between(self.real, twin)
        return self._mixture.origin["auc"]

    def _fresh_auc(self) -> float:
        return auc_between(self.real, self.generate(min(self.real.n, COMPARED_ROWS)))


def _in_steps(progress: Callable[[int], None], steps: int) -> Callable[[float], None]:
    """A function of the share done so far, which reports whole steps."""
    reported = 0

    def report(share: float) -> None:
        nonlocal reported
        amount = round(share * steps) - reported
        reported += amount
        progress(amount)

    return report
