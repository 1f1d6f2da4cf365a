from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.mixture import GaussianMixture

import dpgen

PRIORS = [dpgen.DP(), dpgen.PitmanYor(1, 0.6), dpgen.MixtureOfFiniteMixtures(), dpgen.Fixed(), dpgen.HDP()]
SHAPES = [dpgen.Gaussian(), dpgen.StudentT(), dpgen.Skewed(), dpgen.Uniform(), dpgen.Shell(nest=2), dpgen.Curved()]
COMMON = {"prior": st.sampled_from(PRIORS), "outliers": st.sampled_from([0, 0.1, 0.99]), "dim": st.integers(2, 6)}
CONTINUOUS = {
    "base": st.sampled_from([dpgen.Normal(), dpgen.NormalInverseWishart(), dpgen.Anisotropic()]),
    "shape": st.sampled_from([*SHAPES, dpgen.Mixed()]),
    "noise_dims": st.sampled_from([0, 3]),
    "scales": st.sampled_from([1, 50]),
    "rotate": st.booleans(),
    "drift": st.sampled_from([0, 0.01]),
}
OPTIONS = st.fixed_dictionaries(COMMON | CONTINUOUS) | st.fixed_dictionaries(
    COMMON | {"shape": st.just(dpgen.Counts())}
)


@given(OPTIONS, st.integers(1, 2500))
def test_any_combination_keeps_its_prefix_and_its_density_on_disk(tmp_path_factory, options, n):
    long, short = dpgen.generate(n=2500, **options), dpgen.generate(n=n, **options)
    stored = dpgen.load(dpgen.write(tmp_path_factory.mktemp("out"), n=n, workers=3, **options))
    for data in (short, stored):
        assert np.array_equal(data.X, long.X[:n])
        assert np.array_equal(data.labels, long.labels[:n])
    if short.k_true:
        posterior = stored.posterior()
        np.testing.assert_allclose(posterior, short.posterior(), atol=1e-7)
        np.testing.assert_allclose(posterior.sum(axis=1), 1)
        assert (posterior[np.arange(n), short.labels] > 0).all()


def test_workers_change_nothing_with_everything_on(tmp_path):
    options = {"n": 300_000, "prior": dpgen.HDP(), "shape": dpgen.Mixed(), "outliers": 0.1, "noise_dims": 30}
    options |= {"rotate": True, "scales": 5, "drift": 1e-5}
    folder = dpgen.write(tmp_path, workers=3, **options)
    assert np.array_equal(dpgen.load(folder).X, dpgen.generate(workers=1, **options).X)
    assert np.array_equal(pd.read_parquet(folder / "points.parquet").group, np.arange(300_000) % 3)


def test_the_posterior_is_calibrated_under_drift_and_outliers():
    data = dpgen.generate(n=100_000, drift=1e-4, outliers=0.1, shape=dpgen.Skewed())
    posterior = data.posterior()
    best = posterior.argmax(axis=1)
    right = best == data.labels % posterior.shape[1]
    assert right.mean() == pytest.approx(posterior.max(axis=1).mean(), abs=0.003)


def test_drift_is_a_distance_a_row():
    moved, still = dpgen.generate(drift=0.5), dpgen.generate()
    np.testing.assert_allclose(np.linalg.norm(moved.X - still.X, axis=1), 0.5 * np.arange(500), atol=1e-9)


def test_noise_columns_carry_no_signal_and_the_manifest_says_so(tmp_path):
    data = dpgen.load(dpgen.write(tmp_path, n=5000, noise_dims=3))
    assert np.array_equal(data.X[:, :2], dpgen.generate(n=5000).X)
    assert (data.dim, data.manifest["signal_columns"]) == (5, ["x0", "x1"])
    assert abs(np.corrcoef(data.X.T)[:2, 2:]).max() < 0.05
    assert data.X[:, 2:].std() == pytest.approx(np.hypot(1.5, 0.3), rel=0.15)


@pytest.mark.parametrize("form", ["full", "tied", "diag", "spherical"])
def test_a_fitted_mixture_keeps_its_density(form):
    fitted = GaussianMixture(2, covariance_type=form, random_state=0).fit(dpgen.generate().X)
    data = dpgen.generate(mixture=fitted, n=20_000)
    np.testing.assert_allclose(data.mixture.log_density(data.X), fitted.score_samples(data.X))
    np.testing.assert_allclose(data.table["size"] / data.n, fitted.weights_[data.table["component"]], atol=0.015)


@dataclass(frozen=True)
class Laplace(dpgen.Shape):
    def sample(self, rng, out):
        out[:] = rng.laplace(scale=0.5**0.5, size=out.shape)

    def log_density(self, Z):
        return (-abs(Z) * 2**0.5 - np.log(2) / 2).sum(axis=-1)


def test_a_users_own_shape_has_its_reference_after_loading(tmp_path):
    stored, fresh = dpgen.load(dpgen.write(tmp_path, shape=Laplace())), dpgen.generate(shape=Laplace())
    np.testing.assert_allclose(stored.posterior(), fresh.posterior())


@pytest.mark.parametrize("later_scale", [1, 2])
def test_a_shape_whose_code_changed_serves_only_if_it_draws_the_same_rows(tmp_path, later_scale):
    @dataclass(frozen=True)
    class Edited(dpgen.Shape):
        name = f"edited{later_scale}"
        log_density = Laplace.log_density
        sample = Laplace.sample

    folder = dpgen.write(tmp_path, shape=Edited(), outliers=0.1, rotate=True)
    Edited.sample = lambda self, rng, out: np.copyto(out, rng.laplace(scale=later_scale * 0.5**0.5, size=out.shape))
    assert (dpgen.load(folder).mixture is not None) == (later_scale == 1)


def test_a_mixture_file_and_its_soft_truth(cli):
    Path("two blobs.yaml").write_text(
        "means: [[0, 0, 0], [3, 0, 0]]\ncovariances: [1e-1, [1, 2, 3]]\nweights: [3, 1e0]\n"
    )
    ran = cli("generate", "mixture=two blobs.yaml", "outliers=0.1", "json=true")
    assert "normalised" in ran.err
    assert (ran.row["dim"], ran.row["k_true"]) == (3, 2)
    posterior = dpgen.load(ran.row["dataset"]).posterior()
    for words in (["file=all.parquet"], ["file=top.parquet", "top=2"]):
        assert cli("posterior", f"data={ran.row['dataset']}", *words).code == 0
    assert np.array_equal(pd.read_parquet("all.parquet")[["p0", "p1", "p_outlier"]], posterior)
    top = pd.read_parquet("top.parquet")
    assert np.array_equal(top.label_1 % 3, posterior.argmax(axis=1))
    assert np.array_equal(top.p_2, np.sort(posterior)[:, 1])


def test_counts_bring_their_base_and_an_unreachable_target_is_a_row(cli):
    assert cli("generate", "shape=counts", "base.concentration=0.1", "json=true").row["base"] == "dirichlet"
    ran = cli("-m", "prior=fixed", "bayes_error=0.1,0.95", "algorithm=kmeans", "json=true")
    assert (ran.code, [row["status"] for row in ran.rows]) == (1, ["ok", "failed"])
    assert [row["target_bayes_error"] for row in ran.rows] == [0.1, 0.95]
    assert ran.rows[0]["bayes_error"] == pytest.approx(0.1, rel=0.05)


def test_a_dataset_of_outliers_alone(cli):
    row = cli("n=3", "outliers=0.99", "algorithm=kmeans", "json=true").row
    assert (row["k_true"], row["status"], row["ari"]) == (0, "ok", None)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("shape=counts base=niw", "base=niw"),
        ("base=dirichlet", "shape=gaussian"),
        ("shape=counts drift=1", "drift cannot go with shape=counts"),
        ("shape=curved dim=1", "dim of 2"),
        ("shape=mixed shape.shapes=[shell,counts]", "continuous"),
        ("shape=mixed shape.shapes=[shel]", "Did you mean 'shell'"),
        ("bayes_error=0.1 overlap=0.1", "not both"),
        ("bayes_error=0.1 alpha=1e-9", "fewer than two clusters"),
        ("prior=fixed clusters=3", "prior.weights=dirichlet"),
        ("prior=fixed prior.k=3 prior.weights=[0.5,0.5]", "does not match"),
        ("prior=pitman_yor prior.discount=1", "prior.discount"),
        ("prior=hdp clusters=400", "clusters must be from"),
        ("mixture.means=[[0],[1]] alpha=1", "alpha cannot go with mixture"),
        ("mixture.means=[[0],[1]] mixture.covariances=[1,-1]", "covariances[1]"),
        ("mixture=none.yaml", "cannot be read"),
        ("prior.alpha=1 alpha=3", "prior.alpha cannot"),
        ("mixture=a.yaml mixture.weights=[1]", "not both"),
        ("mixture.means=[[0],[1]] shape=shell shape.nest=2", "shape.nest"),
        ("outliers=5", "outliers must be"),
    ],
)
def test_what_makes_no_sense_is_refused_by_name(cli, words, message):
    ran = cli("generate", *words.split())
    assert ran.code == 2
    assert message in ran.err
    assert not Path("datasets").exists()


@pytest.mark.parametrize("seed", range(6))
def test_given_weights_stay_with_their_components_beside_outliers(seed, tmp_path):
    mixture = dpgen.GivenMixture([[0, 0], [10, 0], [20, 0]], 1, [0.7, 0.2, 0.1])
    data = dpgen.generate(mixture=mixture, outliers=0.1, n=5000, seed=seed)
    nearest = np.rint(data.X[data.labels >= 0, 0] / 10).astype(int)
    assert np.bincount(nearest) / len(nearest) == pytest.approx([0.7, 0.2, 0.1], abs=0.03)
    assert data.spec["mixture.revision"] == 2
