"""Pictures of datasets and of the process. None needs a display or touches pyplot's state."""

from dpgen.model.scene import Scene
from dpgen.reporting.pictures.dataset import draw_dataset, plot
from dpgen.reporting.pictures.draws import gallery
from dpgen.reporting.pictures.files import picture_path, save
from dpgen.reporting.pictures.film import animate
from dpgen.reporting.pictures.marks import draw_means, draw_points, draw_stick, stick_above
from dpgen.reporting.pictures.projection import Projection
from dpgen.reporting.pictures.stage import draw_scene

__all__ = [
    "Projection",
    "Scene",
    "animate",
    "draw_dataset",
    "draw_means",
    "draw_points",
    "draw_scene",
    "draw_stick",
    "gallery",
    "picture_path",
    "plot",
    "save",
    "stick_above",
]
