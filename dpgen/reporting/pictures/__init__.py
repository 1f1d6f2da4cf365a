"""Pictures of datasets and of the process. Only ``demo`` needs a display, and none touches pyplot's state."""

from dpgen.reporting.pictures.dataset import draw_dataset, plot
from dpgen.reporting.pictures.files import picture_path, save
from dpgen.reporting.pictures.marks import draw_means, draw_points, draw_stick
from dpgen.reporting.pictures.view import View

__all__ = [
    "View",
    "draw_dataset",
    "draw_means",
    "draw_points",
    "draw_stick",
    "picture_path",
    "plot",
    "save",
]
