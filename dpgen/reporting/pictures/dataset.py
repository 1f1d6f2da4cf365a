"""The picture of a dataset: its truth, and a prediction beside it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from numpy.typing import ArrayLike

from dpgen.arrays import Floats, Ints
from dpgen.checks import whole
from dpgen.errors import SpecError
from dpgen.generation.dataset import Dataset, require_dataset
from dpgen.generation.spec import essentials
from dpgen.labels import encode_labels
from dpgen.model.scene import MAX_POINTS, most_points
from dpgen.reporting.pictures.colours import FAINT, INK, NOISE, colours
from dpgen.reporting.pictures.files import NotebookFigure
from dpgen.reporting.pictures.marks import (
    MOST_MEANS,
    POINTS,
    draw_means,
    draw_points,
    draw_stick,
    key_entry,
    layout,
    stick_above,
)
from dpgen.reporting.pictures.matched import MatchedLabels
from dpgen.reporting.pictures.projection import Projection
from dpgen.reporting.wording import counted, shortened

MOST_NAMES = 12
HEADING_KEYS = ("like", "alpha", "seed", "prior", "base", "shape", "outliers", "noise_dims", "scales", "drift")


@dataclass(frozen=True, eq=False)
class _Shown:
    """The part of a dataset that gets drawn."""

    data: Dataset
    rows: Ints
    X: Floats
    labels: Ints
    means: Floats  # (K, dim)

    @classmethod
    def of(cls, data: Dataset, points: int) -> "_Shown":
        require_dataset(data)
        rows, X, labels = data.sample(min(whole("points", points, high=MAX_POINTS), most_points(data.dim)))
        return cls(data, rows, X, labels, data.table.get("mean", X[:0]))

    def view(self) -> Projection:
        return Projection.of(self.X, self.labels, self.means, self.data.column_names)

    def heaviest(self) -> Ints:
        """The clusters whose means are marked."""
        return np.argsort(-self.data.table.get("size", np.empty(0)), kind="stable")[:MOST_MEANS]

    def draw(self, ax: Axes, view: Projection) -> None:
        draw_points(ax, self.X, self.labels, view)
        marked = self.heaviest()
        draw_means(ax, self.means[marked], marked, view)


def draw_dataset(ax: Axes, data: Dataset, view: Projection | None = None, *, points: int = POINTS) -> Projection:
    """Draw at most ``points`` rows by true cluster, with the means. Pass the view on to draw other data alike."""
    shown = _Shown.of(data, points)
    view = view or shown.view()
    shown.draw(ax, view)
    return view


def plot(
    data: Dataset, predicted: ArrayLike | None = None, *, name: str = "Prediction", points: int = POINTS
) -> Figure:
    """The points by true cluster, with the means, under the stick of weights.

    ``predicted``, one label a row, is drawn beside that under the title ``name``, in matching colours and
    with its mistakes marked. Of more rows than ``points``, a uniform sample is drawn; the sticks and the
    figures in the titles are of all the rows.
    """
    shown = _Shown.of(data, points)
    view, panels = shown.view(), 1 if predicted is None else 2
    figure = NotebookFigure(figsize=(0.9 + 5.4 * panels, 5.4 if view.is_line else 7.2), layout=layout())
    plots = figure.subplots(1, panels, squeeze=False)[0]
    sticks = [stick_above(ax) for ax in plots]
    figure.suptitle(_heading(data, len(shown.rows), panels), color=FAINT, size="medium", parse_math=False)

    shown.draw(plots[0], view)
    if data.k_true is None:
        sticks[0].set_axis_off()
    else:
        draw_stick(sticks[0], data.table.get("weight", np.empty(0)))
    sticks[0].set_title("No labels" if data.k_true is None else f"Truth: {counted(data.k_true, 'cluster')}")
    key = _key(shown)
    if predicted is not None:
        key += _draw_prediction(sticks[1], plots[1], shown, view, encode_labels(predicted, "predicted"), name)
    if key:
        legend = figure.legend(handles=key, loc="outside lower center", ncols=3 * panels, frameon=False)
        for text in legend.get_texts():
            text.set_parse_math(False)
    return figure


def _draw_prediction(stick: Axes, ax: Axes, shown: _Shown, view: Projection, predicted: Ints, name: str) -> list[Any]:
    """Returns what it adds to the legend."""
    if len(predicted) != shown.data.n:
        raise SpecError(f"the dataset has {shown.data.n:,} rows and predicted has {len(predicted):,} labels")
    matched = MatchedLabels.of(shown.data.labels, predicted)
    labels = matched.renamed(predicted[shown.rows])
    draw_points(ax, shown.X, labels, view, wrong=(labels != shown.labels) & (shown.labels >= 0))
    ax.set_ylabel("")
    draw_stick(stick, *matched.shares())
    score = "" if (ari := matched.ari) is None else f", ARI {ari:z.3f}"
    stick.set_title(f"{shortened(name, 24)}: {counted(len(matched.partners), 'cluster')}{score}", parse_math=False)
    key: list[Any] = [key_entry("called noise", NOISE)] if (labels < 0).any() else []
    if matched.mistakes:
        text = (
            f"{counted(matched.mistakes, 'mistake')} ({100 * matched.mistakes / matched.table.true_sizes.sum():.3g}%)"
        )
        hatch = Patch(facecolor="white", edgecolor=INK, hatch="xxxx", label=text)
        key.append(hatch if view.is_line else key_entry(text, "white", rim=0.8, marker="X"))
    return key


def _heading(data: Dataset, drawn: int, panels: int) -> str:
    spec = essentials(data.spec)
    settings = {key: spec[key] for key in HEADING_KEYS if key in spec}
    words = [f"{key}={value:g}" if isinstance(value, float) else f"{key}={value}" for key, value in settings.items()]
    heading = shortened("  ".join([f"n={data.n:,}", f"dim={data.dim:,}", *words]), 55 + 22 * panels)
    gap = "\n" if panels == 1 else "  –  "
    return heading + (f"{gap}showing a random sample of {drawn:,} rows" if drawn < data.n else "")


def _key(shown: _Shown) -> list[Any]:
    """The legend of the truth."""
    data, key = shown.data, []
    if data.class_names and len(data.class_names) <= MOST_NAMES:
        palette = colours(np.arange(len(data.class_names)))
        key += [
            key_entry(" " + shortened(name, 20), colour) for name, colour in zip(data.class_names, palette, strict=True)
        ]
    if data.k_true:
        text = "cluster mean" if data.k_true <= MOST_MEANS else f"means of the {MOST_MEANS} largest clusters"
        key.append(key_entry(text, FAINT, rim=1.4))
    if data.k_true is not None and (shown.labels < 0).any():
        key.append(key_entry("outlier", NOISE))
    return key
