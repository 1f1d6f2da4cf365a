"""How well a classifier tells twin rows from real ones."""

import numpy as np

from dpgen.arrays import Floats
from dpgen.evaluation.twins.columns import has_unit_length, is_whole
from dpgen.generation.dataset import Dataset
from dpgen.machine import limited_threads

COMPARED_ROWS = 2000
TAIL_ROWS = 10
FEWEST_STEPS = 15


def auc_between(real: Dataset, twin: Dataset) -> float:
    """The AUC of a random forest, each row being judged by the trees that were not trained on it.

    A forest splits on one column at a time, so it does not see a row's length, nor a small step past a bound in one
    column of many. A row that breaks such a rule of the real rows counts as found.
    """
    from sklearn.ensemble import RandomForestClassifier
    from sklearn.metrics import roc_auc_score

    size = min(real.n, twin.n, COMPARED_ROWS)
    own, other = (data.sample(size, seed=1)[1] for data in (real, twin))
    X, is_twin = np.concatenate([own, other]), np.arange(2 * size) >= size
    forest = RandomForestClassifier(80, min_samples_leaf=5, max_samples=0.5, oob_score=True, random_state=0)
    with limited_threads(1):
        chances = forest.fit(_standardised(_rounded_like(X, own)), is_twin).oob_decision_function_[:, 1]
    # The twin was fitted to these very rows. In many columns, a forest then does worse than chance on them.
    return max(0.5, float(roc_auc_score(is_twin, chances + breaks_rules(X, own))))


def breaks_rules(X: Floats, real: Floats) -> Floats:
    """1 for each row that is out of bounds, off the unit sphere or not whole, where the real rows never are."""
    ordered, tail = np.sort(real, axis=0), min(TAIL_ROWS, len(real) - 1)
    # More real rows would reach a little past these: the farther, the more thinly a column's tail is filled.
    low, high = 3 * ordered[0] - 2 * ordered[tail], 3 * ordered[-1] - 2 * ordered[-1 - tail]
    broken = ((low > X) | (high < X)).any(axis=1)
    broken |= ~is_whole(X[:, is_whole(real).all(axis=0)]).all(axis=1)
    if has_unit_length(real).all():
        broken |= ~has_unit_length(X)
    return broken.astype(float)


def _rounded_like(X: Floats, real: Floats) -> Floats:
    """Measurements have few decimals, and a twin has all. That alone would give it away, and changes no clustering."""
    low, steps = real.min(axis=0), np.array([_step(column) for column in real.T])
    return np.where(steps > 0, np.rint((X - low) / np.where(steps > 0, steps, 1)), X)


def _step(column: Floats) -> float:
    """The step to which a column of many values was rounded, even if it was then rescaled; 0 if none shows."""
    offsets = np.unique(column) - column.min()
    if len(offsets) < FEWEST_STEPS or (gaps := np.diff(offsets)).min() < 1e-6 * offsets[-1]:
        return 0.0
    step = offsets[-1] / np.rint(gaps / gaps.min()).sum()
    return float(step) if abs(offsets / step - np.rint(offsets / step)).max() < 0.02 else 0.0


def _standardised(X: Floats) -> Floats:
    """Trees work in single precision, where a small spread around a large value would vanish."""
    return (X - X.mean(axis=0)) / np.maximum(X.std(axis=0), 1e-300)
