"""Real data beside their twin."""

import numpy as np
from matplotlib.figure import Figure

from dpgen.evaluation.twins import Twins
from dpgen.generation.dataset import Dataset
from dpgen.reporting.pictures.files import NotebookFigure
from dpgen.reporting.pictures.marks import POINTS, draw_points
from dpgen.reporting.pictures.projection import Projection
from dpgen.reporting.wording import shortened


def plot_twin(twins: Twins, twin: Dataset) -> Figure:
    """Both in the same frame, projection and colours, and with equally many points, so that densities compare."""
    real, fitted_by = twins.real, twin.record.origin.fitted_by
    figure = NotebookFigure(figsize=(11.5, 6), layout="constrained")
    left, right = figure.subplots(1, 2)
    points = min(real.n, twin.n, POINTS, max(2000, 2**22 // real.dim))
    rows, X, labels = real.sample(points)
    labels = labels if twins.partition is None else twins.partition[rows]
    _, twin_X, twin_labels = twin.sample(points)
    twin_labels = twins.real_labels(twin)[twin_labels]
    # A projection that was fitted to one of them would spread that one wider.
    both, both_labels = np.concatenate([X, twin_X]), np.concatenate([labels, twin_labels])
    classes = Dataset(both, both_labels)
    view = Projection.of(both, classes.labels, classes.table.get("mean", both[:0]), real.column_names)
    draw_points(left, X, labels, view)
    draw_points(right, twin_X, twin_labels, view)
    source = f"the clusters of {shortened(fitted_by, 24)}" if fitted_by else "its own labels"
    left.set_title(f"Real, by {source}", parse_math=False)
    right.set_title("Twin, by its true clusters")
    figure.suptitle(f"A classifier tells them apart with AUC {twins.auc():.2f} (0.5: not at all; 1: always)")
    return figure
