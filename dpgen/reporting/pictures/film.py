"""The process as a GIF."""

from collections.abc import Callable, Iterator
from os import PathLike
from typing import Any

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

from dpgen.checks import number, whole
from dpgen.model.process import DirichletProcess
from dpgen.model.scene import Scene
from dpgen.reporting.pictures.files import picture_path
from dpgen.reporting.pictures.stage import caption, draw_scene, set_stage, view_of
from dpgen.storage.atomic import replacing

MOST_FRAMES = 1000
LAST_FRAME_MS = 2500


def animate(
    file: str | PathLike[str],
    *,
    n: int = 100,
    frames: int = 100,
    fps: float = 5,
    seed: int = 0,
    advance: Callable[[int], None] = lambda points: None,
    **process: Any,
) -> Scene:
    """Write a GIF of one G giving n points, and return its last scene.

    Takes the ``alpha``, ``base`` and ``dim`` of a ``DirichletProcess``. A frame adds one point; if n exceeds
    ``frames``, the later ones add more and more. ``advance`` is called with the points that each frame adds.
    """
    path, law = picture_path(file, ".gif"), DirichletProcess(**process)
    frames, fps = whole("frames", frames, high=MOST_FRAMES), number("fps", fps, 0.1, 50)
    scene = Scene.of(law, n, whole("seed", seed, low=0))
    counts = frame_counts(len(scene.X), frames)
    with replacing(path) as draft:
        images = _images(scene, [counts[-1], *counts], caption(law, seed))
        # With one palette throughout, colours hold still and a frame stores only what changed.
        palette = next(images).quantize(255, Image.Quantize.FASTOCTREE)
        film = []
        for image, added in zip(images, np.diff(counts, prepend=0).tolist(), strict=True):
            film.append(image.quantize(palette=palette, dither=Image.Dither.NONE))
            advance(added)
        durations = [1000 / fps] * (len(film) - 1) + [max(LAST_FRAME_MS, 1000 / fps)]
        film[0].save(draft, save_all=True, append_images=film[1:], duration=durations, loop=0)
    return scene


def frame_counts(n: int, frames: int) -> list[int]:
    """The points in each frame: one more each time, plus a share of the rest that grows geometrically."""
    frames = min(n, frames)
    extra = np.geomspace(1, n - frames + 1, frames) ** np.linspace(0, 1, frames)
    return [*(np.arange(frames - 1) + extra[:-1].astype(int)).tolist(), n]


def _images(scene: Scene, counts: list[int], heading: str) -> Iterator[Image.Image]:
    view, canvas = view_of([scene]), FigureCanvasAgg(Figure(dpi=100))
    ax = set_stage(canvas.figure, view, heading)
    for count in counts:
        draw_scene(ax, scene.first(count), view)
        canvas.draw()
        yield Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")
