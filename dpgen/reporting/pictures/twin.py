"""Real data beside their twin."""

from matplotlib.figure import Figure

from dpgen.generation.dataset import Dataset
from dpgen.reporting.pictures.dataset import draw_dataset
from dpgen.reporting.pictures.files import NotebookFigure
from dpgen.reporting.pictures.marks import POINTS


def plot_twin(real: Dataset, twin: Dataset, auc: float) -> Figure:
    """Both in the same frame and projection, and with equally many points, so that densities compare."""
    figure = NotebookFigure(figsize=(11.5, 6), layout="constrained")
    left, right = figure.subplots(1, 2)
    points = min(real.n, twin.n, POINTS)
    draw_dataset(left, real, draw_dataset(right, twin, points=points), points=points)
    left.set_title("Real" + (", by its own labels" if real.k_true else ""))
    right.set_title("Twin, by its true clusters")
    figure.suptitle(f"A classifier tells them apart with AUC {auc:.2f} (0.5: not at all; 1: always)")
    return figure
