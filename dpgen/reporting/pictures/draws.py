"""Many draws of G, side by side."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from dpgen.checks import whole
from dpgen.errors import SpecError
from dpgen.model.laws import expected_clusters
from dpgen.model.process import DirichletProcess
from dpgen.model.scene import Scene, most_points
from dpgen.plugins import name_of
from dpgen.reporting.pictures.colours import FAINT
from dpgen.reporting.pictures.files import NotebookFigure
from dpgen.reporting.pictures.marks import POINTS, layout
from dpgen.reporting.pictures.stage import draw_scene, view_of
from dpgen.reporting.wording import counted

MOST_PANELS = 100
ROW = 4
"""Draws in a row, by default."""


def gallery(
    alpha: float | Sequence[float] = DirichletProcess.alpha,
    *,
    n: int = 300,
    draws: int | None = None,
    seed: int = 0,
    **process: Any,
) -> Figure:
    """A grid of independent draws of G, each with n points and titled with the clusters among them.

    Several alphas get a row each, of 4 ``draws`` unless given; a single one gets 8. Takes the ``base`` and
    ``dim`` of a ``DirichletProcess``.
    """
    alphas: Any = alpha if isinstance(alpha, list | tuple | range | np.ndarray) else [alpha]
    if not 1 <= len(alphas) <= MOST_PANELS // ROW:
        raise SpecError(f"alpha must be a number or a list of 1 to {MOST_PANELS // ROW}, got {len(alphas)} of them")
    laws, alone = [DirichletProcess(value, **process) for value in alphas], len(alphas) == 1
    draws = whole("draws", ROW * (1 + alone) if draws is None else draws, high=MOST_PANELS // len(laws))
    n = whole("n", n, high=min(POINTS, most_points(laws[0].dim * draws * len(laws))))
    rngs = iter(np.random.default_rng(whole("seed", seed, low=0)).spawn(draws * len(laws)))
    scenes = [_trimmed(Scene.of(law, n, next(rngs))) for law in laws for _ in range(draws)]

    rows = max(1, int((draws / 1.4) ** 0.5)) if alone else len(laws)
    columns, view = -(-len(scenes) // rows), view_of(scenes)
    size = (max(6, 0.8 + 2.7 * columns), 0.8 + (2.3 if view.is_line else 3.25) * rows)
    figure = NotebookFigure(figsize=size, layout=layout())
    for index, scene in enumerate(scenes):
        ax = figure.add_subplot(rows, columns, index + 1)
        draw_scene(ax, scene, view, latest=False).set_title(counted(scene.k, "cluster"), size="large")
        ax.set(xlabel="", ylabel="")
        ax.tick_params(labelbottom=index + columns >= len(scenes), labelleft=view.is_line or not index % columns)
        if not alone and not index % columns:
            ax.set_ylabel(_expectation(laws[index // columns], n, "\n"), size="large")
    about = f"Draws of G, with {counted(n, 'point')} each"
    figure.suptitle(about + (f"\n{_expectation(laws[0], n, ', ')}" if alone else ""), size="x-large")
    settings = f"dim={laws[0].dim}  base={name_of(laws[0].base)}  seed={seed}"
    axes = "; ".join(f"{way}: {name}" for way, name in zip(("across", "up"), view.names, strict=False))
    figure.supxlabel(f"{axes}\n{settings}", color=FAINT, size="small", parse_math=False)
    return figure


def _expectation(law: DirichletProcess, n: int, between: str) -> str:
    return f"α = {law.alpha:g}{between}{expected_clusters(law.alpha, n):,.1f} clusters expected"


def _trimmed(scene: Scene) -> Scene:
    """The scene with only the sticks that its points picked: at a large alpha, the rest far outnumber them."""
    used, labels = np.unique(scene.labels, return_inverse=True)
    return Scene(scene.places, labels, scene.X, scene.weights[used], scene.means[used])
