import os
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.integrate import quad
from scipy.spatial.distance import cdist, pdist
from scipy.stats import norm
from sklearn.cluster import KMeans
from sklearn.datasets import load_iris, make_circles

import dpgen
from dpgen.errors import RunError, SpecError
from dpgen.evaluation.twins import STEPS, fitting
from dpgen.model.nonlinear import Bounds

SAMPLES = Path(__file__).parents[2] / "datasets" / "samples"
RNG = np.random.default_rng(0)
SIDE = RNG.random(900) < 0.3
HEIGHT, MASS = 1.6 + 0.4 * SIDE + 0.03 * RNG.standard_normal(900), 7e4 + 5e3 * RNG.standard_normal(900)


def imported(cli, **columns):
    pd.DataFrame(columns).to_csv("real.csv", index=False)
    return cli("import", "file=real.csv", "json=true").row["dataset"]


def unit(X):
    return X / np.linalg.norm(X, axis=1, keepdims=True)


def real_labels(twins, twin):
    return twins.real_labels(twin)[twin.labels]


@pytest.fixture(scope="module")
def table():
    """Twins of a table with a column of each kind."""
    rng, n = np.random.default_rng(1), 600
    labels = (rng.random(n) < 0.4).astype(int)
    colours = np.eye(3)[rng.binomial(2, 0.2 + 0.4 * labels)]
    age = rng.binomial(60, 0.4 + 0.1 * labels) + 18
    columns = {
        "share": rng.beta(0.5, 1 + labels),
        "age": age,
        "income": np.rint(rng.lognormal(10 + 0.3 * labels, 0.5)),
        "debt": rng.exponential(5, n) * (rng.random(n) < 0.4),
        "grade": rng.choice([1.5, 2.5, 10], n),
        "year": 2020,
        "retired": age > 47,
    } | dict(zip(["red", "green", "blue"], colours.T, strict=True))
    return dpgen.Twins(dpgen.Dataset(pd.DataFrame(columns), labels))


def test_a_twin_keeps_bounds_whole_numbers_and_categories(table):
    real, twin = (pd.DataFrame(data.X, columns=data.column_names) for data in (table.real, table.generate(20_000, 1)))
    assert (twin.min() >= real.min()).all()
    assert (twin.max() <= real.max()).all()
    assert (twin[["age", "income"]] % 1 == 0).all(axis=None)
    assert twin.income.nunique() > 10_000
    assert (set(twin.grade), set(twin.year)) == ({1.5, 2.5, 10}, {2020})
    assert (twin[["red", "green", "blue"]].sum(axis=1) == 1).all()
    assert (twin.debt == 0).mean() == pytest.approx((real.debt == 0).mean(), abs=0.03)
    assert twin.age.corr(twin.retired) == pytest.approx(real.age.corr(real.retired), abs=0.15)
    assert (abs(twin.mean() - real.mean()) <= 0.1 * real.std()).all()
    assert table.auc() < 0.65


def test_a_stored_twins_soft_truth_is_calibrated(table, tmp_path):
    twin = dpgen.load(dpgen.write(tmp_path, **table.options(20_000)))
    chances = twin.posterior()[:, 0]
    np.testing.assert_allclose(chances, table.generate(20_000).posterior()[:, 0], atol=1e-9)
    for part in np.array_split(np.argsort(chances), 8):
        assert (twin.labels[part] == 0).mean() == pytest.approx(chances[part].mean(), abs=0.03)


def test_the_density_within_bounds_is_that_of_the_rows():
    bounds = Bounds(np.array([-1.0]), np.array([0.5]), np.array([0.3]), np.array([0]))

    def density(x):
        before, log_jacobian = bounds.inverse(np.array([[x]]))
        return norm.pdf(before[0, 0]) * np.exp(log_jacobian[0])

    rows = bounds.forward(np.random.default_rng(0).standard_normal((100_000, 1)))
    for high in (-0.9, 0.0, 0.4, 0.5):
        assert quad(density, -1, high)[0] == pytest.approx((rows <= high).mean(), abs=0.005)
    assert density(0.6) == 0


def test_a_twin_of_two_gaussians_has_their_bayes_error():
    real = dpgen.generate(mixture={"means": [[0, 0, 0], [2, 0, 0]]}, n=3000)
    twin = dpgen.Twins(real).generate(20_000)
    assert twin.subclusters is None
    assert (twin.mixture.classify(twin.X) != twin.labels).mean() == pytest.approx(norm.cdf(-1), abs=0.015)


def test_a_curved_class_stays_one_class():
    twins = dpgen.Twins(dpgen.Dataset(*make_circles(600, noise=0.02, factor=0.5, random_state=0)))
    twin = twins.generate(3000)
    radii = np.linalg.norm(twin.X, axis=1)
    assert twin.k_true == 2
    for label in (0, 1):
        expected = np.linalg.norm(twins.real.X[twins.real.labels == label], axis=1).mean()
        assert np.quantile(abs(radii[real_labels(twins, twin) == label] - expected), 0.95) < 0.06


def test_classes_and_outliers_keep_their_shares():
    rng = np.random.default_rng(0)
    labels = np.repeat([0, 1, 2, -1], [300, 150, 50, 100])
    X = np.where(labels[:, None] < 0, rng.uniform(-10, 30, (600, 2)), rng.normal(10 * labels[:, None], 1, (600, 2)))
    twins = dpgen.Twins(dpgen.Dataset(X, labels))
    for seed in range(6):
        twin = twins.generate(6000, seed)
        places = np.rint(twin.X[twin.labels >= 0, 0] / 10).astype(int)
        assert np.bincount(places) / 6000 == pytest.approx([1 / 2, 1 / 4, 1 / 12], abs=0.025)
        assert (places == real_labels(twins, twin)[twin.labels >= 0]).all()
        assert twin.X[twin.labels < 0].std(axis=0) == pytest.approx(X[labels < 0].std(axis=0), rel=0.1)


@pytest.fixture(scope="module")
def embeddings():
    rng, labels = np.random.default_rng(0), np.arange(600) % 60
    X = (rng.standard_normal((600, 200)) + 0.4 * rng.standard_normal((60, 200))[labels]) / np.arange(1, 201) ** 0.3
    X[:, 7] *= 1e-30
    return dpgen.Twins(dpgen.Dataset(unit(X + X.std(axis=0) / 3).astype(np.float32), labels))


def test_small_classes_on_the_sphere_keep_their_distances(embeddings, tmp_path):
    def gap(data):
        squares, same = pdist(data.X, "sqeuclidean"), pdist(data.labels[:, None]) == 0
        return squares[same].mean(), squares[~same].mean() - squares[same].mean()

    folder = dpgen.write(tmp_path, **embeddings.options())
    twin = dpgen.load(folder)
    np.testing.assert_allclose(np.linalg.norm(twin.X, axis=1), 1, atol=1e-12)
    assert gap(twin) == pytest.approx(gap(embeddings.real), rel=0.15)
    assert cdist(twin.X, embeddings.real.X).min() > 0.7 * pdist(embeddings.real.X).min()  # no row is copied
    assert embeddings.auc() < 0.6
    assert sum(file.stat().st_size for file in folder.iterdir()) < 5e6


def test_the_likeness_notices_rows_off_the_sphere_or_out_of_bounds(embeddings):
    twin = embeddings.generate()
    assert embeddings.auc(dpgen.Dataset(twin.X * 1.01)) > 0.95
    rng = np.random.default_rng(0)
    twins = dpgen.Twins(dpgen.Dataset(rng.random((400, 60)), np.arange(400) % 2))
    fresh = rng.random((400, 60))
    assert twins.auc(dpgen.Dataset(fresh)) < 0.6
    fresh[np.arange(400), rng.integers(0, 60, 400)] = -0.15
    assert twins.auc(dpgen.Dataset(fresh)) > 0.95


def test_the_likeness_ignores_the_decimals_of_measurements():
    assert dpgen.Twins(dpgen.Dataset(*load_iris(return_X_y=True))).auc() < 0.65


def test_constant_and_dependent_columns_stay_so():
    twins = dpgen.Twins(dpgen.Dataset(np.c_[HEIGHT, HEIGHT / 0.0254, 1e9 + MASS / 5e3, 0 * MASS], SIDE))
    twin = twins.generate(seed=1)
    assert not twin.X[:, 3].any()
    np.testing.assert_allclose(twin.X[:, 1] * 0.0254, twin.X[:, 0], rtol=1e-4)
    assert twins.auc(twin) < 0.6
    assert (twin.mixture.classify(twin.X) == twin.labels).all()


@settings(max_examples=25)
@given(
    st.integers(0, 10**6), st.integers(10, 60), st.integers(1, 5), st.lists(st.integers(0, 7), min_size=1, max_size=30)
)
def test_any_table_has_a_twin_with_a_finite_density(seed, n, k, kinds):
    rng = np.random.default_rng(seed)
    labels = rng.integers(-(n > 30), k, n)
    makers = [
        lambda: rng.standard_normal(n),
        lambda: rng.standard_cauchy(n) * 10.0 ** rng.integers(-30, 30),
        lambda: rng.integers(0, 10 ** rng.integers(1, 9), n),
        lambda: rng.random(n) < 0.1,
        lambda: np.full(n, -3.5),
        lambda: labels * 0.37,
        lambda: rng.random(n) * (rng.random(n) < 0.5),
        lambda: rng.random(n) * (labels > 0),
    ]
    real = dpgen.Dataset(np.transpose([makers[kind]() for kind in kinds]), labels)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("dpgen.evaluation.twins.auc_between", lambda real, twin: 0.5)
        twin = dpgen.Twins(real).generate(200)
    assert ((real.X.min(axis=0) <= twin.X) & (real.X.max(axis=0) >= twin.X)).all()
    assert np.isfinite(twin.mixture.log_density(twin.X)).all()


def test_a_twins_folder_follows_all_that_made_it(tmp_path, monkeypatch):
    def folder(X=HEIGHT[:99], labels=SIDE[:99], **keys):
        return dpgen.write(tmp_path, **dpgen.Twins(dpgen.Dataset(X, labels), **keys).options())

    folders = [folder(), folder(HEIGHT[:99] + 1e-9), folder(labels=SIDE[1:100]), folder(truth="kmeans")]
    folders += [folder(truth={"name": "kmeans", "n_init": 2})]
    assert folder() == folders[0]
    monkeypatch.setattr(fitting, "CLASS_ROWS", 20)
    assert len({*folders, folder()}) == 6


def test_the_progress_adds_up():
    amounts = []
    dpgen.Twins(dpgen.Dataset(HEIGHT[:90], np.arange(90) % 9), progress=amounts.append)
    assert (sum(amounts), min(amounts) >= 0, len(amounts) > 9) == (STEPS, True, True)


def test_an_algorithms_partition_is_fitted_as_labels_are(tmp_path):
    def tall(X):
        return X[:, 0] > 1.8

    X = np.c_[HEIGHT, MASS]
    twins = dpgen.Twins(dpgen.Dataset(X), truth=tall)
    twin = twins.generate()
    np.testing.assert_allclose(np.sort(twin.X, axis=0).mean(axis=0), X.mean(axis=0), rtol=0.02)
    assert dpgen.score(twin.labels, tall(twin.X)).ari == 1
    assert dpgen.evaluate(twin, tall).at_home
    assert dpgen.Twins(twin).generate().record.origin.fitted_by == "tall"


def test_every_way_to_run_the_truths_method_is_marked(tmp_path):
    twins = dpgen.Twins(dpgen.Dataset(HEIGHT[:100]), truth={"name": "kmeans", "n_clusters": 2})
    twin = twins.generate()
    assert dpgen.evaluate(twin, "kmeans", name="mine").at_home
    assert dpgen.evaluate(twin, KMeans(3)).at_home
    assert not dpgen.evaluate(twin, "agglomerative").at_home
    runs = dpgen.benchmark(twins, "kmeans", repeats=2, out=tmp_path)
    assert (runs.dataset.nunique(), list(runs.at_home), set(runs["mixture.auc"])) == (2, [True] * 2, {twins.auc()})


def test_a_released_twin_was_fitted_by_dpmm():
    origin = dpgen.load(next(SAMPLES.glob("twin-*"))).record.origin
    assert (origin.fitted_by, origin.auc, origin.poor) == ("dpmm", None, False)


@pytest.mark.parametrize(
    ("labels", "truth", "error", "message"),
    [
        (None, "labels", SpecError, "truth=labels needs data with labels"),
        (None, "kmeans", SpecError, "truth.n_clusters=5"),
        (None, "kmaens", SpecError, "truth must be labels or an algorithm"),
        (None, lambda X: np.full(len(X), -1), RunError, "calls every row noise"),
        (None, lambda X: 1 / 0, RunError, "gave no partition: ZeroDivisionError"),
        (np.arange(50), None, SpecError, "50 classes in 50 rows"),
    ],
)
def test_a_truth_that_will_not_do_is_refused(labels, truth, error, message):
    with pytest.raises(error, match=message):
        dpgen.Twins(dpgen.Dataset(HEIGHT[:50], labels), truth=truth)


def test_the_command_twins_the_labels_where_there_are_some(cli):
    real = imported(cli, height=HEIGHT, mass=MASS, label=np.where(MASS > 7e4, "heavy", "light"))
    row = cli("twin", f"data={real}", "algorithm=kmeans", "json=true").row
    assert (row["mixture.truth"], row["at_home"], row["k_true"]) == ("labels", False, 2)
    assert row["ari"] > 0.7  # k-means sees nothing but the column in grams
    assert dpgen.load(row["dataset"]).record.origin.auc == row["auc"] == pytest.approx(0.5, abs=0.06)
    assert Path(row["file"]).read_bytes().startswith(b"\x89PNG")


def test_without_labels_the_truth_is_dpmms_and_the_output_says_so(cli):
    real = imported(cli, height=HEIGHT, mass=MASS)
    rows = cli("twin", f"data={real}", "n=300", "repeats=2", "-m", "algorithm=dpmm,kmeans", "json=true").rows
    assert [(row["algorithm"], row["at_home"]) for row in rows] == [("dpmm", True)] * 2 + [("kmeans", False)] * 2
    twin = dpgen.load(rows[0]["dataset"])
    assert twin.column_names == ["height", "mass"]
    assert np.sort(twin.table["weight"])[-2:] == pytest.approx([0.3, 0.7], abs=0.05)
    assert "The truth is dpmm's own partition" in cli("twin", f"data={real}", "n=300").out


def test_a_reports_command_makes_the_same_twin(cli):
    real = imported(cli, height=HEIGHT[:200], mass=MASS[:200])
    truth = ["truth.n_clusters=2", "truth=kmeans", "truth.preprocess=[standardize]"]
    folder = cli("twin", f"data={real}", *truth, "algorithm=agglomerative", "json=true").row["dataset"]
    cli("report", "mixture=twin", "file=r.md")
    text = Path("r.md").read_text()
    assert "the partition that kmeans found" in text
    (line,) = [line for line in text.splitlines() if line.startswith("python -m dpgen twin")]
    assert cli(*shlex.split(line)[3:], "json=true").row["dataset"] == folder


def test_a_poor_twin_is_called_poor_however_small(cli):
    counts = RNG.integers(0, 60, 600)
    real = imported(cli, a=counts, b=counts * 7 % 60, c=counts * 13 % 60, label=np.arange(600) % 30)
    assert "a poor twin" in cli("twin", f"data={real}", "n=15").out


@pytest.mark.parametrize("name", ["shapes/fcps-atom", "tables/wdbc", "cells/rnamix_celseq2", "signals/yale"])
def test_algorithms_score_on_a_twin_about_as_on_the_real_data(name):
    if not (folder := os.environ.get("DPGEN_REAL_DATA")):
        pytest.skip("DPGEN_REAL_DATA is not set")
    arrays = np.load(Path(folder, f"{name}.npz"))
    twins = dpgen.Twins(dpgen.Dataset(arrays["X"], arrays["labels"]))
    datasets = [twins.real, *(twins.generate(seed=seed) for seed in range(3))]
    aris = np.array([[dpgen.evaluate(data, name).ari for name in ("kmeans", "hdbscan", "dbscan")] for data in datasets])
    assert abs(aris[1:].mean(axis=0) - aris[0]).mean() < 0.1
