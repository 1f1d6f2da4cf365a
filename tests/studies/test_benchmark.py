import time

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris
from sklearn.metrics import adjusted_rand_score, silhouette_score
from sklearn.mixture import GaussianMixture

import dpgen
from dpgen import machine
from dpgen.evaluation.pipeline import as_pipeline
from dpgen.evaluation.rows import frame_of, runs_in
from dpgen.generation.spec import make_spec
from dpgen.studies.tasks import RunTask, ToGenerate


def halves(X):
    return X[:, 0] > 0


def test_a_sweep_is_the_command_lines(cli):
    runs = dpgen.benchmark({"alpha": [1, 4], "n": 60, "base.sigma": 0.2}, ["kmeans", halves], repeats=2)
    assert len(runs) == 8 and not runs.reused.any() and set(runs.status) == {"ok"}
    rows = cli("-m", "alpha=1,4", "n=60", "base.sigma=0.2", "algorithm=kmeans", "repeats=2", "json=true").rows
    assert all(row["reused"] for row in rows)
    assert [row["ari"] for row in rows] == list(runs[runs.algorithm == "kmeans"].ari)


def test_side_by_side_gives_the_same_answers_and_says_so(tmp_path):
    def slow(X, seed):
        time.sleep(0.1)
        return np.random.default_rng(seed).integers(3, size=len(X))

    one, two = (dpgen.benchmark({"n": 50}, slow, repeats=4, out=tmp_path / str(w), workers=w) for w in (1, 2))
    assert list(one.ari) == list(two.ari)
    assert (set(one.concurrent_fits), two.concurrent_fits.max(), set(two.threads)) == ({1}, 2, {1})
    alone = dpgen.benchmark({"n": 50}, slow, repeats=4, out=tmp_path / "2", workers=1)
    assert set(alone.concurrent_fits) == {1}


def test_large_fits_and_those_that_need_the_memory_run_alone(tmp_path, monkeypatch):
    def at_once(n, algorithm):
        return RunTask(ToGenerate(make_spec(n=n), tmp_path), as_pipeline(algorithm), workers=4).at_once

    monkeypatch.setattr(machine, "free_memory", lambda: 10**9)
    assert [at_once(500, halves), at_once(10_000, halves), at_once(10**5, "kmeans")] == [4, 1, 1]


def test_a_dataframe_becomes_a_dataset_that_can_be_stored(tmp_path):
    iris = load_iris(as_frame=True)
    frame = iris.data.assign(kind=iris.target_names[iris.target])
    data = dpgen.Dataset(frame, "kind", name="iris")
    (run,) = dpgen.benchmark(data, "kmeans", out=tmp_path).itertuples()
    assert run.ari == pytest.approx(0.7302, abs=1e-4)  # the textbook value for k-means on iris
    stored = dpgen.load(dpgen.write(tmp_path, data))
    assert (str(stored.folder), stored.class_names) == (run.dataset, list(iris.target_names))
    assert stored.column_names == iris.feature_names and np.array_equal(stored.X, iris.data)
    assert dpgen.benchmark(tmp_path, {"mine": "kmeans"}, repeats=2).algorithm.tolist() == ["mine"] * 2


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([[1.0, np.nan]],), "row 0, column 1"),
        ((pd.DataFrame({"a": ["x"]}),), "real numbers"),
        (([[1.0], [2.0]], [0]), "2 rows"),
        (([[1.0]], "kind"), "must name a column"),
    ],
)
def test_bad_rows_are_refused(arguments, message):
    with pytest.raises(dpgen.SpecError, match=message):
        dpgen.Dataset(*arguments)


def test_without_labels_a_run_has_sizes_and_a_silhouette(cli):
    X = load_iris().data
    folder = dpgen.write("datasets", dpgen.Dataset(X))
    words = [f"data={folder}", "algorithm=kmeans", "algorithm.n_clusters=3"]
    row = cli(*words, "json=true").row
    assert (row["ari"], row["cluster_sizes"]) == (None, [62, 50, 38])
    assert row["silhouette"] == pytest.approx(silhouette_score(X, pd.read_parquet(row["predictions"]).label))
    assert all(text in cli(*words).out for text in ("silhouette", "0.553", "62, 50, 38"))
    assert "algorithm.n_clusters=" in cli(*words[:2]).err


def test_several_labellings_are_scored_by_the_best(tmp_path):
    X, fine = np.arange(40.0) // 10 * [10] + np.arange(40) // 20 * 100, np.arange(40) // 10
    data = dpgen.load(dpgen.write(tmp_path, dpgen.Dataset(X, np.arange(40) % 2, other_labels=[fine])))
    result = dpgen.evaluate(data, "kmeans")
    assert (result.ari, result.nca, result.k_found) == (1, 1, 4)
    assert adjusted_rand_score(fine, result.labels) == 1


def test_true_probabilities_have_the_best_brier_score():
    data = dpgen.generate(mixture=dpgen.GivenMixture([[0.0], [2.0]]), n=3000)

    class Soft:
        def __init__(self, sharpness):
            self.sharpness = sharpness

        def fit_predict(self, X):
            return X[:, 0] > 1

        def predict_proba(self, X):
            return 1 / (1 + np.exp(np.outer(X[:, 0] - 1, [2, -2]) * self.sharpness))

    exact, flat, sharp = (dpgen.evaluate(data, Soft(sharpness)).brier for sharpness in (1, 0, 5))
    assert exact == pytest.approx(0, abs=1e-12) and sharp > 0.01
    assert flat == pytest.approx(np.mean((data.posterior()[:, 0] - 0.5) ** 2))
    assert dpgen.evaluate(data, GaussianMixture(2)).brier < 0.01
    assert dpgen.evaluate(data, halves).brier is None


def test_runs_survive_a_dataframe_and_a_csv_file(tmp_path):
    frame = dpgen.benchmark({"n": 30, "prior": ["dp", "hdp"]}, ["kmeans", lambda X: 1 / 0], out=tmp_path)
    frame.to_csv(tmp_path / "runs.csv")
    pd.testing.assert_frame_equal(frame_of(runs_in(pd.read_csv(tmp_path / "runs.csv"))), frame)
