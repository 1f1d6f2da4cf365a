"""How rows of any dimension reach the page: a projection, and a frame that far-flung points cannot stretch."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes

from dpgen.arrays import Floats, Ints
from dpgen.reporting.pictures.colours import FAINT
from dpgen.reporting.wording import shortened

WITHIN = 0.1
"""How much a point's offset from its cluster's mean counts in choosing a projection."""


@dataclass(frozen=True, eq=False)
class Projection:
    """What pictures share when they are to be compared. It has one axis for dim=1, else two."""

    directions: Floats  # (dim, axes)
    low: Floats  # (axes,)
    high: Floats
    names: Sequence[str]

    @classmethod
    def of(
        cls, X: Floats, labels: Ints | None = None, means: Floats | None = None, names: Sequence[str] | None = None
    ) -> "Projection":
        """A view that suits the rows X (n, dim), whose ``labels`` index ``means`` (K, dim).

        Named columns are taken to have units of their own. Otherwise both axes get one scale, unless
        that would flatten the picture.
        """
        if labels is None or means is None:
            labels, means = np.full(len(X), -1), X[:0]
        dim = X.shape[1]
        if dim > 2:
            spreads = X.std(axis=0) if names else np.ones(dim)
            units = np.where(spreads > 1e-50, spreads, 1)
            directions, titles = _projection(X / units, labels, means / units)
            directions = directions / units[:, None]
        else:
            directions, titles = np.eye(dim), list(names or ["x0", "x1"][:dim])
        low, high = _bounds(X @ directions, means[np.unique(labels[labels >= 0])] @ directions)
        middle, half = (low + high) / 2, 0.54 * (high - low)
        if not names and half.max() < 5 * half.min():
            half[:] = half.max()
        half = np.maximum(np.where(half > 0, half, 1), 1e-12 * abs(middle))
        return cls(directions, middle - half, middle + half, titles)

    @property
    def is_line(self) -> bool:
        return len(self.low) == 1

    def project(self, X: Floats) -> tuple[Floats, np.ndarray]:
        """Each row's place, and whether it is in the frame. A row that is not is moved to the frame's edge."""
        places = X @ self.directions
        held = np.clip(places, self.low, self.high)
        return held, np.asarray((held == places).all(axis=1))

    def frame(self, ax: Axes) -> None:
        """Give ``ax`` this view's limits and axis names."""
        ax.set_xlim(self.low[0], self.high[0])
        ax.set_xlabel(shortened(self.names[0], 60), parse_math=False)
        if not self.is_line:
            ax.set_ylim(self.low[1], self.high[1])
            ax.set_box_aspect(1)
        ax.set_ylabel("points" if self.is_line else shortened(self.names[1], 60), parse_math=False)
        ax.spines[:].set_color("#bbbbbb")
        ax.tick_params(color="#bbbbbb", labelcolor=FAINT, labelsize="small")
        ax.locator_params(nbins=6)


def _projection(X: Floats, labels: Ints, means: Floats) -> tuple[Floats, list[str]]:
    """The plane in which the clusters' means spread most; where they span none, that in which the points do."""
    from sklearn.utils.extmath import randomized_svd

    clustered = labels >= 0
    name, cloud = "principal component", X
    if clustered.any() and np.ptp(labels[clustered]):
        name, cloud = "cluster axis", (1 - WITHIN) * means[labels[clustered]] + WITHIN * X[clustered]
    cloud = cloud - cloud.mean(axis=0) if len(cloud) < 20 else _reined_in(cloud)
    found = randomized_svd(cloud / (abs(cloud).max() or 1), 2, random_state=0)[2]
    directions = np.zeros((X.shape[1], 2))
    directions[:, : len(found)] = found.T
    return directions, [f"{name} {axis} (projected from {X.shape[1]:,} dimensions)" for axis in (1, 2)]


def _reined_in(cloud: Floats) -> Floats:
    """The cloud centred, with its farthest points pulled in so that no single one sets a direction."""
    cloud = cloud - np.median(cloud, axis=0)
    radii = abs(cloud).max(axis=1, keepdims=True)
    if reach := 3 * np.quantile(radii, 0.95):
        cloud *= reach / np.maximum(radii, reach)
    return cloud - cloud.mean(axis=0)


def _bounds(places: Floats, means: Floats) -> tuple[Floats, Floats]:
    """The range of the points and means, without those far from the rest, unless showing them costs little."""
    low, high = np.quantile(places, [0.05, 0.95], axis=0)
    if len(means):
        # One cluster can hold nearly every row, and the small ones around it still belong in the picture.
        first, last = np.quantile(means, [0.1, 0.9], axis=0)
        reach = 10 * (high - low)
        low, high = np.clip(first, low - reach, low), np.clip(last, high, high + reach)
    margin = np.where(high > low, 0.75 * (high - low), np.inf)
    every = np.concatenate([places, means])
    near = (every >= low - margin) & (every <= high + margin)
    low, high = every.min(axis=0, where=near, initial=np.inf), every.max(axis=0, where=near, initial=-np.inf)
    affordable = np.ptp(every, axis=0) <= 1.6 * (high - low)
    return np.where(affordable, every.min(axis=0), low), np.where(affordable, every.max(axis=0), high)
