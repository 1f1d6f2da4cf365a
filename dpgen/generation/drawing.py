"""From a spec and its clusters' weights to the mixture that its rows are drawn from."""

import numpy as np

from dpgen.arrays import Floats, Ints
from dpgen.generation.spec import Spec
from dpgen.generation.streams import Stream, seed_sequence, stream
from dpgen.model.bases import per_dimension
from dpgen.model.bases.dirichlet import Dirichlet
from dpgen.model.clusters import Clusters, ShapedClusters, drifting, shaped
from dpgen.model.components import Components, random_rotations
from dpgen.model.contamination import BoxOutliers, CountOutliers, Outliers, View
from dpgen.model.difficulty import calibrate
from dpgen.model.mixture import Mixture
from dpgen.model.shapes.counts import Counts


def numbers_per_cluster(spec: Spec) -> int:
    """What one cluster adds to the table. Drawing none also lets the base and shape refuse a dim."""
    rng = stream(spec.seed, Stream.PILOT)
    own = shaped(spec.base.draw(rng, 0, spec.dim), spec.shape, rng).numbers_each
    return own + spec.noise_dims + spec.columns**2 * (spec.rotate or spec.scales > 1)


def given_components(spec: Spec, count: int) -> Ints:
    """Which of a given mixture's components each cluster is."""
    assert spec.mixture
    return spec.mixture.order(stream(spec.seed, Stream.STICKS))[:count]


def draw_mixture(spec: Spec, weights: Floats) -> tuple[Mixture, float]:
    """The mixture, and the factor by which calibration changed its clusters' spread."""
    components: Components
    if spec.mixture:
        components = spec.mixture.components(given_components(spec, len(weights)))
    else:
        components = spec.base.draw(stream(spec.seed, Stream.COMPONENTS), len(weights), spec.dim)
    clusters, scale = shaped(components, spec.shape, stream(spec.seed, Stream.SHAPES)), 1.0
    if isinstance(clusters, ShapedClusters):
        if spec.drift:
            clusters = drifting(clusters, spec.drift, stream(spec.seed, Stream.DRIFT))
        if target := spec.bayes_error or spec.overlap:
            key, seed = "overlap" if spec.overlap else "bayes_error", seed_sequence(spec.seed, Stream.CALIBRATION)
            scale = calibrate(Mixture(weights, clusters), key, target, seed, spec.n)
            clusters = clusters.scaled(scale)
    pilot = _pilot_rows(spec, scale) if spec.outliers or spec.noise_dims else np.empty(0)
    return Mixture(weights, clusters, spec.outliers, _outliers(spec, pilot), _view(spec, pilot)), scale


def _pilot_rows(spec: Spec, scale: float) -> Floats:
    """Rows from fresh clusters of the base. They size the contamination, which so never depends on the data."""
    rng, count = stream(spec.seed, Stream.PILOT), min(256, max(8, 2**23 // numbers_per_cluster(spec)))
    clusters: Clusters = shaped(spec.base.draw(rng, count, spec.dim), spec.shape, rng)
    rows = np.empty((max(count, min(1024, 2**22 // spec.dim)), spec.dim))
    if isinstance(clusters, ShapedClusters):
        clusters = clusters.scaled(scale)
    clusters.sample(rng, np.arange(len(rows)) % count, range(len(rows)), rows)
    return rows


def _outliers(spec: Spec, pilot: Floats) -> Outliers | None:
    if not spec.outliers:
        return None
    if isinstance(spec.shape, Counts) and isinstance(spec.base, Dirichlet):
        return CountOutliers(per_dimension("base.concentration", spec.base.concentration, spec.dim), spec.shape)
    # Quantiles, since a base can have tails that no variance describes.
    low, high = np.quantile(pilot, [0.025, 0.975], axis=0)
    margin = np.maximum((high - low) / 4, np.spacing(abs(high)))
    return BoxOutliers(low - margin, high + margin)


def _view(spec: Spec, pilot: Floats) -> View:
    noise_sd = rotation = scales = None
    if spec.noise_dims:  # as wide as the signal, so that variance does not give them away
        low, high = np.quantile(pilot, [0.1587, 0.8413], axis=0)
        noise_sd = np.full(spec.noise_dims, np.mean(high - low) / 2)
    if spec.rotate:
        rotation = random_rotations(stream(spec.seed, Stream.ROTATION), 1, spec.columns)[0]
    if spec.scales > 1:
        order = stream(spec.seed, Stream.SCALES).random(spec.columns).argsort()
        scales = np.geomspace(1, spec.scales, spec.columns)[order]
    return View(noise_sd, rotation, scales)
