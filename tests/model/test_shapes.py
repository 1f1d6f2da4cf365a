import itertools

import numpy as np
import pytest
from omegaconf import OmegaConf
from scipy import stats

import dpgen
from dpgen.cli.catalogue import CONF
from dpgen.model.shapes import shape_from

NAMES = sorted(path.stem for path in CONF.glob("shape/*.yaml"))
CONTINUOUS = [shape_from({"name": name}) for name in NAMES if name not in ("counts", "negative_binomial", "tubes")]
WIDE = dpgen.Anisotropic(sigma0=1)


@pytest.mark.parametrize("shape", [*CONTINUOUS, dpgen.Shell(nest=2)], ids=lambda shape: shape.name)
@pytest.mark.parametrize("dim", [2, 3])
def test_sample_and_density_agree(shape, dim, agreement):
    data = dpgen.generate(n=20_000, dim=dim, shape=shape, base=WIDE, prior=dpgen.Fixed(k=3))
    assert agreement(data.X, data.mixture.log_density) > 1e-3
    if dim == 2:
        assert agreement(data.X * 1.05, data.mixture.log_density) < 1e-3


def test_the_density_stays_exact_under_all_contamination(agreement):
    options = {"outliers": 0.2, "noise_dims": 1, "rotate": True, "scales": 20, "shape": dpgen.Curved()}
    data = dpgen.generate(n=30_000, base=WIDE, prior=dpgen.Fixed(k=2), **options)
    assert agreement(data.X, data.mixture.log_density) > 1e-3


@pytest.mark.parametrize("shape", CONTINUOUS, ids=lambda shape: shape.name)
@pytest.mark.parametrize("view", [{}, {"rotate": True, "scales": 9, "noise_dims": 1}])
def test_rows_have_the_stored_mean_and_covariance(shape, view):
    data = dpgen.generate(n=200_000, dim=3, shape=shape, base=WIDE, prior=dpgen.Fixed(k=4), **view)
    for _, cluster in data.clusters.iterrows():
        white = np.linalg.solve(
            np.linalg.cholesky(cluster.covariance), (data.X[data.labels == cluster.label] - cluster["mean"]).T
        )
        np.testing.assert_allclose(white.mean(axis=1), 0, atol=0.02)
        np.testing.assert_allclose(np.cov(white), np.eye(data.dim), atol=0.1)


def test_student_t_matches_scipy():
    Z = np.random.default_rng(0).standard_normal((20, 5))
    np.testing.assert_allclose(
        dpgen.StudentT(6).log_density(Z), stats.multivariate_t(shape=np.eye(5) * 4 / 6, df=6).logpdf(Z)
    )


def test_counts_and_their_outliers_follow_their_densities():
    data = dpgen.generate(n=40_000, dim=3, shape=dpgen.Counts(4), outliers=0.3, prior=dpgen.Fixed(k=2))
    rows = np.array([row for row in itertools.product(range(5), repeat=3) if sum(row) == 4], dtype=float)
    expected = [0.35 * stats.multinomial(4, p).pmf(rows) for p in data.table["probabilities"]]
    expected.append(0.3 * stats.dirichlet_multinomial([0.5] * 3, 4).pmf(rows))
    np.testing.assert_allclose(np.exp(data.mixture.log_joint(rows)), expected)
    seen = [(row == data.X).all(axis=1).sum() for row in rows]
    assert stats.chisquare(seen, 40_000 * np.sum(expected, axis=0)).pvalue > 0.01


def test_dirichlet_base():
    chances = dpgen.Dirichlet([0.3, 1, 2]).draw(np.random.default_rng(0), 5000, 3).means
    assert stats.kstest(chances[:, 0], stats.beta(0.3, 3).cdf).pvalue > 0.01


def test_every_shape_has_a_config_that_names_it():
    for name in NAMES:
        target = OmegaConf.load(CONF / "shape" / f"{name}.yaml")._target_
        assert getattr(dpgen, target.removeprefix("dpgen.")).name == name


@pytest.mark.parametrize("shape", ["skewed", "curved", "mixed"])
def test_shapes_with_full_covariances_refuse_too_many_dimensions(cli, shape):
    ran = cli("generate", "n=1", "dim=2001", f"shape={shape}")
    assert ran.code == 2 and "at most 2,000" in ran.err
