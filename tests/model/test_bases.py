import numpy as np
import pytest
from omegaconf import OmegaConf
from scipy import stats

import dpgen
from dpgen.cli.catalogue import CONF
from dpgen.plugins import create

BASES = {
    path.stem: create("base", OmegaConf.to_object(OmegaConf.load(path)))
    for path in CONF.glob("base/*.yaml")
    if path.stem != "dirichlet"
}
PSI = [[2.0, 0.6, 0.0], [0.6, 1.0, -0.3], [0.0, -0.3, 0.5]]


def covariance_of(cluster, dim):
    if "loadings" in cluster:
        return cluster.loadings.T @ cluster.loadings + np.diag(cluster.residual_sd**2)
    return np.stack(cluster.covariance) if "covariance" in cluster else cluster.sigma**2 * np.eye(dim)


@pytest.mark.parametrize("name", BASES)
@pytest.mark.parametrize("dim", [1, 3, 20])
def test_rows_follow_their_stored_mean_and_covariance(name, dim):
    data = dpgen.generate(alpha=1, n=60_000, dim=dim, base=BASES[name], seed=3)
    large = data.clusters[data.clusters["size"] > 2000]
    assert len(large) > 1
    for _, cluster in large.iterrows():
        rows = data.X[data.labels == cluster.label] - cluster["mean"]
        white = np.linalg.solve(np.linalg.cholesky(covariance_of(cluster, dim)), rows.T)
        assert abs(white.mean(axis=1)).max() < 4.5 / np.sqrt(len(rows))
        assert abs(white @ white.T / len(rows) - np.eye(dim)).max() < 6 / np.sqrt(len(rows))
        assert stats.kstest((white**2).sum(axis=0), stats.chi2(dim).cdf).pvalue > 1e-3


@pytest.mark.parametrize("name", BASES)
def test_density_matches_scipy(name):
    data = dpgen.generate(n=60, dim=3, base=BASES[name])
    expected = [
        np.log(c.weight) + stats.multivariate_normal(c["mean"], covariance_of(c, 3)).logpdf(data.X)
        for _, c in data.clusters.iterrows()
    ]
    np.testing.assert_allclose(data.mixture.log_joint(data.X), expected, rtol=1e-7)


def test_normal_means():
    means = dpgen.Normal(mu0=[1, -2], sigma0=4).draw(np.random.default_rng(0), 20_000, 2).means
    assert stats.kstest(((means - [1, -2]) / 4).ravel(), "norm").pvalue > 0.01


def test_niw_matches_scipys_inverse_wishart_and_tells_a_wrong_nu():
    drawn = dpgen.NormalInverseWishart(mu0=5, kappa=4, nu=4.5, psi=PSI).draw(np.random.default_rng(0), 20_000, 3)
    ours = drawn.columns()["covariance"]

    def smallest_p(nu):
        theirs = stats.invwishart(nu, PSI).rvs(20_000, random_state=1)
        return min(stats.ks_2samp(ours[:, i, j], theirs[:, i, j]).pvalue for i in range(3) for j in range(i + 1))

    assert smallest_p(4.5) > 0.002
    assert smallest_p(4.8) < 1e-6
    white = np.linalg.solve(drawn.factors, (drawn.means - 5)[..., None])
    assert stats.kstest(2 * white.ravel(), "norm").pvalue > 0.01


def test_niw_defaults_have_cauchy_marginals():
    X = dpgen.generate(alpha=1e300, n=20_000, dim=4, base=dpgen.NormalInverseWishart()).X
    assert stats.kstest(X[:, 2], stats.cauchy(scale=np.sqrt(2)).cdf).pvalue > 0.01


def test_anisotropic_covariances_average_to_the_identity():
    covariances = dpgen.Anisotropic().draw(np.random.default_rng(0), 40_000, 3).columns()["covariance"]
    np.testing.assert_allclose(covariances.mean(axis=0), np.eye(3), atol=0.02)


@pytest.mark.parametrize("dim", [1, 2, 50])
def test_auto_spread_confuses_two_clusters_once_in_a_hundred(dim):
    means = dpgen.Normal(sigma0="auto").draw(np.random.default_rng(0), 100_000, dim).means
    distances = np.linalg.norm(means[::2] - means[1::2], axis=1)
    assert stats.norm.sf(distances / 2 / 0.3).mean() == pytest.approx(0.01, abs=0.001)
