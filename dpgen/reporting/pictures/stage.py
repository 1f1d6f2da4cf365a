"""The picture of the process at work, which ``animate`` films and ``demo`` shows live."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from dpgen.model.process import DirichletProcess
from dpgen.model.scene import Scene
from dpgen.plugins import name_of
from dpgen.reporting.pictures.colours import FAINT, INK
from dpgen.reporting.pictures.marks import (
    MOST_MEANS,
    POINTS,
    dot_area,
    draw_means,
    draw_points,
    draw_stick,
    key_entry,
    stick_above,
)
from dpgen.reporting.pictures.projection import Projection


def view_of(scenes: Sequence[Scene]) -> Projection:
    """One view for them all. Each mean counts as a point too, so that those not in use get into the frame."""
    X, labels, means, offset = [], [], [], 0
    for scene in scenes:
        spare = np.arange(min(len(scene.means), MOST_MEANS))
        kept, index = np.unique(np.concatenate([scene.labels[:POINTS], spare]), return_inverse=True)
        X += [scene.X[:POINTS], scene.means[spare]]
        labels.append(index + offset)
        means.append(scene.means[kept])
        offset += len(kept)
    return Projection.of(np.concatenate(X), np.concatenate(labels), np.concatenate(means))


def draw_scene(ax: Axes, scene: Scene, view: Projection | None = None, *, latest: bool = True) -> Axes:
    """Draw the points and means on ``ax``, in place of any earlier scene, and return the stick's Axes above it.

    With ``latest``, the last uniform draw is marked on the stick and its point is ringed.
    """
    view = view or view_of([scene])
    stick = ax.child_axes[0] if ax.child_axes else stick_above(ax)
    assert isinstance(stick, Axes)
    for part in (ax, stick):  # several times faster than clear(), which makes the ticks again
        for artist in [*part.collections, *part.lines, *part.texts]:
            artist.remove()
    latest = latest and len(scene.X) > 0
    inches = ax.get_position().width * ax.figure.bbox.width / ax.figure.dpi
    scale = min(1.0, inches / 4)
    draw_points(ax, scene.X[-POINTS:], scene.labels[-POINTS:], view, area=scale * dot_area(len(scene.X)))
    marked = np.argsort(-scene.weights, kind="stable")[:MOST_MEANS]
    draw_means(ax, scene.means[marked], marked, view, scene.used[marked], scale)
    draw_stick(stick, scene.weights, marker=scene.places[-1] if latest else None)
    if latest:
        ((x, *y),), _ = view.project(scene.X[-1:])
        ax.plot(x, y or 0, "o", ms=16, mfc="none", mec=INK, mew=1.2, zorder=4, clip_on=False)
    if len(scene.X) > POINTS:
        ax.text(0.02, 0.02, f"showing the latest {POINTS:,} points", transform=ax.transAxes, size="small", color=FAINT)
    stick.set_title(scene.title, pad=14, size="x-large")
    return stick


def set_stage(figure: Figure, view: Projection, heading: str) -> Axes:
    """Lay out an empty figure for scenes, once, so that nothing shifts between them."""
    figure.set_size_inches((6.4, 5.6) if view.is_line else (6.0, 6.8))
    ax = figure.add_axes((0.13, 0.17, 0.82, 0.66) if view.is_line else (0.13, 0.135, 0.8, 0.706))
    figure.suptitle(heading, y=0.995, color=FAINT, size="small", parse_math=False)
    key = [
        key_entry("mean in use", FAINT, rim=1.4),
        key_entry("mean with no point yet", "white", rim=1.4),
        key_entry("latest uniform draw", INK, marker="v"),
    ]
    figure.legend(handles=key, loc="lower center", ncols=3, frameon=False, fontsize="small", handletextpad=0.1)
    return ax


def caption(process: DirichletProcess, seed: int) -> str:
    return f"alpha={process.alpha:g}  dim={process.dim}  base={name_of(process.base)}  seed={seed}"
