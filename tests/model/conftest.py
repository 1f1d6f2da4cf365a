import numpy as np
import pytest
from scipy import stats


@pytest.fixture
def agreement():
    return _agreement


def _agreement(X, log_density):
    """A p-value: the rows' counts on a grid, against the density's integral over each cell."""
    dim, cells, fine = X.shape[1], 6, 80 if X.shape[1] == 2 else 16
    edges = np.linspace(*np.quantile(X, [0.02, 0.98], axis=0), cells + 1).T
    step = (edges[:, -1] - edges[:, 0]) / (cells * fine)
    index = np.indices([cells * fine] * dim).reshape(dim, -1).T
    points = edges[:, 0] + (index + np.random.default_rng(0).random(index.shape)) * step
    masses = np.exp(log_density(points)).reshape([cells, fine] * dim).sum(axis=tuple(range(1, 2 * dim, 2)))
    expected, seen = len(X) * masses.ravel() * step.prod(), np.histogramdd(X, edges)[0].ravel()
    kept = expected > 10
    return stats.chi2.sf(((seen - expected)[kept] ** 2 / expected[kept]).sum(), kept.sum())
