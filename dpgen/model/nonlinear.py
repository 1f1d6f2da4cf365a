"""Transforms that bend: a warp of the whole space, monotone maps of single columns, and the map onto the sphere."""

from dataclasses import dataclass

import numpy as np

from dpgen.arrays import Floats, Ints
from dpgen.model.components import squared_lengths
from dpgen.model.transforms import Transform, reflect


@dataclass(frozen=True, eq=False)
class Coupling(Transform):
    """Two additive coupling layers (Dinh, Krueger and Bengio, 2015), which keep volumes.

    Column j of each half moves by a hyperbola in column j of the other half. An odd last column stays.
    """

    warp_centre: Floats  # (2, dim // 2), as the two halves
    warp_scale: Floats
    warp_amplitude: Floats

    def _push(self, halves: Floats, moved: int) -> Floats:
        t = (halves[1 - moved] - self.warp_centre[1 - moved, :, None]) / self.warp_scale[1 - moved, :, None]
        return self.warp_amplitude[moved, :, None] * (np.sqrt(1 + t * t) - 1)

    def forward(self, X: Floats) -> Floats:
        paired = X.T[: self.warp_centre.size]
        halves = paired.copy().reshape(*self.warp_centre.shape, len(X))
        for moved in (0, 1):
            halves[moved] += self._push(halves, moved)
        paired[:] = halves.reshape(paired.shape)
        return X

    def inverse(self, X: Floats) -> tuple[Floats, float]:
        columns = X.T.copy()
        halves = columns[: self.warp_centre.size].reshape(*self.warp_centre.shape, len(X))
        for moved in (1, 0):
            halves[moved] -= self._push(halves, moved)
        return columns.T, 0.0


@dataclass(frozen=True, eq=False)
class Marginals(Transform):
    """A rising map of each column into its bounds, either of which may be infinite.

    With t = (x - centre) / scale and E(t) = exp(6 asinh(t / 6)), a column becomes unit * t if it has no bound,
    low + unit * E(t) or high - unit * E(-t) if it has one, and low + (high - low) * E(t) / (1 + E(t)) if it has two.
    E is close to exp(t) for |t| below 3, and grows as a power beyond, so that no heavy tail overflows.
    """

    column_centre: Floats  # (dim,)
    column_scale: Floats
    column_low: Floats
    column_high: Floats
    column_unit: Floats

    def _bounded(self, below: bool, above: bool) -> tuple[Ints, Floats, Floats, Floats]:
        """The columns that have just these bounds; and their low, high and unit, shaped to broadcast over rows."""
        index = np.flatnonzero((np.isfinite(self.column_low) == below) & (np.isfinite(self.column_high) == above))
        return index, self.column_low[index, None], self.column_high[index, None], self.column_unit[index, None]

    def forward(self, X: Floats) -> Floats:
        T = np.subtract(X.T, self.column_centre[:, None], order="C")  # a column's values side by side, for speed
        T /= self.column_scale[:, None]
        index, _, _, unit = self._bounded(False, False)
        T[index] *= unit
        index, low, _, unit = self._bounded(True, False)
        T[index] = low + unit * _growth(T[index])
        index, _, high, unit = self._bounded(False, True)
        T[index] = high - unit * _growth(-T[index])
        index, low, high, _ = self._bounded(True, True)
        T[index] = np.minimum(low + (high - low) / (1 + _growth(-T[index])), high)
        X[:] = T.T
        return X

    def inverse(self, X: Floats) -> tuple[Floats, Floats]:
        T, log_slopes = X.T.copy(), np.empty(X.shape[::-1])
        index, _, _, unit = self._bounded(False, False)
        T[index], log_slopes[index] = T[index] / unit, np.log(unit)
        index, low, _, unit = self._bounded(True, False)
        above = _log_distance(T[index], low)
        T[index], bend = _from_log_growth(above - np.log(unit))
        log_slopes[index] = above + bend
        index, _, high, unit = self._bounded(False, True)
        below = _log_distance(-T[index], -high)
        T[index], bend = _from_log_growth(np.log(unit) - below)
        log_slopes[index] = below + bend
        index, low, high, _ = self._bounded(True, True)
        above, below = _log_distance(T[index], low), _log_distance(-T[index], -high)
        T[index], bend = _from_log_growth(above - below)
        log_slopes[index] = above + below - np.log(high - low) + bend
        inside = ((self.column_low <= X) & (self.column_high >= X)).all(axis=1)
        log_jacobian = np.log(self.column_scale).sum() - log_slopes.sum(axis=0)
        return T.T * self.column_scale + self.column_centre, np.where(inside, log_jacobian, -np.inf)


def _growth(t: Floats) -> Floats:
    """E(t), by arithmetic alone, whose bits are the same on every CPU."""
    u = np.clip(t / 6, -1e4, 1e15)
    root = u * u
    root += 1
    u += np.sqrt(root, out=root)
    u *= u
    return u * u * u


def _from_log_growth(logs: Floats) -> tuple[Floats, Floats]:
    """The t at which log E(t) has these values, and the log of its slope there."""
    return 6 * np.sinh(logs / 6), -np.log(np.cosh(logs / 6))


def _log_distance(values: Floats, low: Floats) -> Floats:
    """A value that was rounded onto its bound counts as just inside it."""
    return np.log(np.maximum(values - low, np.maximum(np.spacing(abs(low)) / 2, 1e-100)))


@dataclass(frozen=True, eq=False)
class Bounds(Transform):
    """Each column kept between two bounds, and otherwise left as it is.

    A value that is u margins past the point one margin inside a bound moves to u / (1 + u) margins past it.
    A column of whole numbers is then rounded. Only there is the density not exact: its value at a whole number stands
    for its mean over the values that round to it.
    """

    bound_low: Floats  # (dim,)
    bound_high: Floats
    bound_margin: Floats  # at most half the range
    bound_whole: Ints  # 1 or 0

    def _split(self, X: Floats) -> tuple[Floats, Floats]:
        """The nearest point that is left as it is, and the way from there in margins."""
        slack = self.bound_whole / 2  # the first and last whole numbers each get a full step
        inner = np.clip(X, self.bound_low - slack + self.bound_margin, self.bound_high + slack - self.bound_margin)
        return inner, (X - inner) / self.bound_margin

    def forward(self, X: Floats) -> Floats:
        inner, u = self._split(X)
        inner += self.bound_margin * u / (1 + abs(u))
        np.rint(inner, out=inner, where=self.bound_whole > 0)
        return np.clip(inner, self.bound_low, self.bound_high, out=X)

    def inverse(self, X: Floats) -> tuple[Floats, Floats]:
        inner, v = self._split(X)
        slack = np.maximum(1 - abs(v), 1e-16)  # a value that was rounded onto its bound counts as just inside it
        inside = ((self.bound_low <= X) & (self.bound_high >= X)).all(axis=1)
        log_jacobian = np.where(inside, -2 * np.log(slack).sum(axis=1), -np.inf)
        return inner + self.bound_margin * v / slack, log_jacobian


@dataclass(frozen=True, eq=False)
class Stereographic(Transform):
    """Inverse stereographic projection of dim - 1 coordinates onto the unit sphere in dim columns.

    ``sphere_centre`` goes to the pole, and the points at ``sphere_radius`` from it to the equator. The density is
    then one of area on the sphere.
    """

    sphere_pole: Floats  # (dim,), of unit length
    sphere_centre: Floats  # (dim - 1,)
    sphere_radius: Floats  # (1,)

    def forward(self, X: Floats) -> Floats:
        X -= self.sphere_centre
        factors = 2 / (1 + squared_lengths(X) / self.sphere_radius**2)
        out = np.empty((len(X), X.shape[1] + 1))
        np.multiply(X, (factors / self.sphere_radius)[:, None], out=out[:, :-1])
        out[:, -1] = factors - 1
        return reflect(out, self.sphere_pole)

    def inverse(self, X: Floats) -> tuple[Floats, Floats]:
        X = reflect(X.copy(), self.sphere_pole)
        # Opposite the pole, 1 + the last coordinate cancels, and its equal here does not.
        across, last = squared_lengths(X[:, :-1]), X[:, -1]
        stretch = self.sphere_radius / np.maximum(np.where(last > 0, 1 + last, across / (1 + abs(last))), 1e-100)
        return X[:, :-1] * stretch[:, None] + self.sphere_centre, (X.shape[1] - 1) * np.log(stretch)
