"""One colour for each label, the same in every picture."""

import numpy as np
from matplotlib.colors import hsv_to_rgb, to_rgba_array

from dpgen.arrays import Floats, Ints

INK = "#222222"
FAINT = "#666666"
NOISE = (0.68, 0.68, 0.68)
# The heavy clusters come early, so the early colours are those easiest to tell apart. Grey is kept for noise.
_FIRST = to_rgba_array([
    "#2f7ed8", "#f28e1c", "#2ca25f", "#d7303c", "#8e5fc8", "#17becf", "#e377c2", "#b5b51e", "#96603d", "#1c3f94",
    "#ffd02e", "#0b6b5d", "#ff9d8a", "#9c1560", "#8fd96c", "#93c4f5", "#c9aef0", "#5f7314", "#d9b382", "#58247d",
])[:, :3]  # fmt: skip


def colours(labels: Ints) -> Floats:
    """(n, 3) RGB. Past the first colours, irrational steps keep those of nearby labels far apart."""
    steps = (labels[:, None] * np.array([0.6180339887, 0.7548776662, 0.5698402910])) % 1
    rgb = hsv_to_rgb(np.array([0, 0.45, 0.6]) + steps * np.array([1, 0.5, 0.35]))
    early = labels < len(_FIRST)
    rgb[early] = _FIRST[np.maximum(labels[early], 0)]
    rgb[labels < 0] = NOISE
    return rgb
