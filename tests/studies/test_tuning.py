import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.cluster import DBSCAN
from sklearn.datasets import load_iris, load_wine, make_blobs

import dpgen
from dpgen.evaluation.pipeline import as_pipeline
from dpgen.evaluation.rows import runs_in
from dpgen.studies.related import Relative
from dpgen.studies.search_space import draw, space_of

BLOBS = {"prior": "fixed", "prior.k": 3, "n": 60, "base.sigma0": 30}


def guess(X, salt=0):
    return np.random.default_rng([salt, *X[0].view(np.uint64).tolist()]).integers(0, 2, len(X))


def linked(X, eps=1e-3):
    from scipy.cluster.hierarchy import fclusterdata

    return fclusterdata(X, eps, "distance")


linked.search_space = {"eps": [1e-2, 3, 1e4]}


def blobs(seed, **options):
    return dpgen.Dataset(*make_blobs(60, center_box=(-60, 60), random_state=seed, **options), name=f"blobs{seed}")


def test_tuned_stands_beside_default_and_trials_stay_out_of_sight(tmp_path):
    runs = dpgen.benchmark(BLOBS, linked, repeats=2, tune=9, out=tmp_path)
    default, tuned = runs[runs.tuned.isna()], runs[runs.tuned.notna()]
    assert list(tuned.tuned) == [{"eps": 3}] * 2 and list(tuned["algorithm.eps"]) == [3, 3]
    assert default.ari.max() < 0.01 and tuned.ari.min() > 0.9
    assert all(len(seeds) == 10 and not set(seeds) & set(runs.seed) for seeds in tuned.tuning_seeds)
    curve = tuned.tuning.iloc[0]["curve"]
    assert len(curve) == 4 and curve == sorted(curve) and curve[0] < 0.01 < 0.9 < curve[-1]
    assert len(dpgen.load_results(tmp_path)) == 4 and dpgen.load_results(tmp_path / ".tuning").empty
    assert len(dpgen.report(tmp_path).records) == 2

    trials = {path: path.stat().st_mtime_ns for path in tmp_path.glob(".tuning/*/trials/*/run.json")}
    assert len(trials) == 4 * 10
    assert dpgen.benchmark(BLOBS, linked, repeats=2, tune=9, out=tmp_path).reused.all()
    assert trials == {path: path.stat().st_mtime_ns for path in tmp_path.glob(".tuning/*/trials/*/run.json")}

    runs.to_csv(tmp_path / "runs.csv")
    read, made = runs_in(pd.read_csv(tmp_path / "runs.csv")), runs_in(runs)
    assert [(run.tuning, run.algorithm.identity) for run in read] == [(r.tuning, r.algorithm.identity) for r in made]


def test_pure_noise_gains_nothing_from_100_trials(tmp_path):
    noise = {"_target_": guess, "search_space": {"salt": {"integers": [1, 10**6]}}}
    keys = {"prior": "fixed", "prior.k": 2, "n": 10, "seed": 0}
    runs = dpgen.benchmark(keys, noise, repeats=30, tune={"trials": 100, "seeds": 1}, out=tmp_path)
    tuned = runs[runs.tuned.notna()]
    curve = tuned.tuning.iloc[0]["curve"]
    assert len(curve) == 100 and curve[-1] > 0.25  # what tuning on the reported data would have shown
    assert abs(tuned.ari.mean()) < 0.1  # chance has mean 0, and here a standard error of 0.03


def test_no_sweep_reports_the_seeds_that_any_is_tuned_on(tmp_path):
    seed = dpgen.benchmark(BLOBS, linked, tune=1, out=tmp_path).tuning_seeds.iloc[1][0]
    with pytest.raises(dpgen.SpecError, match="kept for tuning"):
        dpgen.benchmark(BLOBS | {"n": 80, "seed": seed - 1}, linked, repeats=2, tune=2, out=tmp_path)


def test_each_dataset_of_a_collection_is_tuned_on_the_unrelated_others(tmp_path):
    first = blobs(0)
    copy = dpgen.Dataset(first.X[::-1], first.labels[::-1], name="copy")
    runs = dpgen.benchmark([first, copy, blobs(1), blobs(2)], linked, tune=4, out=tmp_path)
    tuned = runs[runs.tuned.notna()]
    used = {row.source: sorted(name.partition("-")[0] for name in row.tuning["datasets"]) for row in tuned.itertuples()}
    assert used["blobs0"] == used["copy"] == ["blobs1", "blobs2"] and used["blobs1"] == ["blobs0", "blobs2", "copy"]
    assert len(dpgen.load_results(tmp_path)) == 8
    assert len(dpgen.report(tmp_path).records) == 2
    for alone in (first, [first, copy]):
        with pytest.raises(dpgen.SpecError, match="needs other labelled datasets"):
            dpgen.benchmark(alone, linked, tune=4, out=tmp_path)


def test_a_choice_for_one_dataset_never_sees_its_labels(tmp_path):
    wide = dpgen.Dataset(blobs(3).X * 1000, blobs(3).labels, name="wide")  # only eps=1e4 suits it
    runs = dpgen.benchmark([wide, blobs(1)], linked, tune=4, out=tmp_path)
    assert list(runs.tuned.dropna()) == [{"eps": 3}, {"eps": 1e4}]


def related(out, *datasets):
    first, second = (Relative(dpgen.load(dpgen.write(out, data))) for data in datasets)
    assert first.is_related(second) == second.is_related(first)
    return first.is_related(second)


@pytest.mark.parametrize("load", [load_iris, load_wine])
def test_copies_of_real_data_are_related(tmp_path, load):
    X, y = load(return_X_y=True)
    order, standard = np.random.default_rng(0).permutation(len(X)), (X - X.mean(0)) / X.std(0)
    copies = [
        (X, y == 0),
        (X[order[:40], ::-1].astype(np.float32), y[order[:40]]),
        (standard[order], y[order]),
        (np.log(X).round(2), y),
        (X[:, :3], y),
        (standard @ np.linalg.svd(standard)[2][:2].T, y),
    ]
    assert [related(tmp_path, dpgen.Dataset(X, y), dpgen.Dataset(*copy)) for copy in copies] == [True] * len(copies)


def test_twins_and_seeds_are_related_and_lookalikes_are_not(tmp_path):
    real = dpgen.load(dpgen.write(tmp_path, blobs(0)))
    twins = dpgen.Twins(real)
    assert related(tmp_path, real, twins.generate(seed=1))
    assert related(tmp_path, twins.generate(seed=2), twins.generate(seed=1))
    assert related(tmp_path, real, dpgen.Twins(blobs(0)).generate())
    assert not related(tmp_path, blobs(1), twins.generate(seed=1))
    assert related(tmp_path, dpgen.generate(n=50, seed=1), dpgen.generate(n=90, alpha=3, dim=3, seed=1))
    assert not related(tmp_path, dpgen.generate(n=50, seed=1), dpgen.generate(n=50, seed=2))
    centres = [[0, 0], [50, 50], [100, 100]]
    assert not related(tmp_path, *(blobs(seed, centers=centres, shuffle=False) for seed in (1, 2)))


@given(st.integers(1, 30), st.integers(2, 500))
def test_draws_extend_each_other_and_scale_with_the_space(count, n):
    small, large = ({"a": stats.uniform(0, size), "b": list(range(size)), "c": [1, 2, 3]} for size in (1, n))
    assert draw(large, count + 5)[:count] == draw(large, count)
    for one, other in zip(draw(small, count), draw(large, count), strict=True):
        assert one["c"] == other["c"] and other["a"] == pytest.approx(n * one["a"], rel=2e-3)


def test_draws_follow_their_distributions():
    declared = {"a": {"loguniform": [0.1, 10]}, "b": {"uniform": [2, 3]}, "c": {"integers": [1, 3]}}
    drawn = pd.DataFrame(draw(space_of(as_pipeline({"name": "kmeans", "search_space": declared}), 9, 2), 2000))
    assert stats.kstest(np.log10(drawn.a), stats.uniform(-1, 2).cdf).pvalue > 0.01
    assert stats.kstest(drawn.b, stats.uniform(2, 1).cdf).pvalue > 0.01
    assert set(drawn.c) == {1, 2, 3} and abs(drawn.corr().to_numpy() - np.eye(3)).max() < 0.08


def test_tuning_keeps_a_dataset_s_default_steps_apart_from_none(tmp_path):
    method = {"name": "kmeans", "n_clusters": 1, "search_space": {"n_clusters": [4]}}
    methods = [method, method | {"preprocess": "none"}]
    frame = dpgen.benchmark({"like": "cells", "n": 100}, methods, tune={"trials": 2, "seeds": 1}, out=tmp_path)
    runs = runs_in(frame)
    assert [run.scores.k_found for run in runs[:3]] == [1, 1, 4] and len(dpgen.load_results(tmp_path)) == 4
    assert [run.algorithm.untuned_identity for run in runs[2:]] == [run.algorithm.identity for run in runs[:2]]
    assert [bool(run.algorithm.default_steps) for run in runs] == [True, False, True, False]
    assert len(list(tmp_path.glob(".tuning/*/trials/*"))) == 4


def test_trials_that_fail_are_counted_and_named(tmp_path):
    method = {"_target_": linked, "search_space": {"eps": ["wide", 3]}}
    with pytest.warns(UserWarning, match="1 of 3 tuning fits of linked gave no answer"):
        tuned = dpgen.benchmark(BLOBS, method, tune={"trials": 3, "seeds": 1}, out=tmp_path).iloc[1]
    assert tuned.tuned == {"eps": 3} and tuned.tuning["unfinished"] == 1


def test_an_estimator_object_declares_its_space(tmp_path):
    model = DBSCAN(eps=1e-3)
    model.search_space = lambda n, dim: {"eps": [dim + 1]}
    assert dpgen.benchmark(BLOBS, model, tune={"trials": 5, "seeds": 1}, out=tmp_path).tuned.iloc[1] == {"eps": 3}
    assert model.eps == 1e-3
    with pytest.warns(UserWarning, match="DBSCAN has no search_space"):
        assert dpgen.benchmark(BLOBS, DBSCAN(), tune=5, out=tmp_path).tuned.iloc[1] == {}


def test_a_class_with_a_scipy_distribution_is_cached_between_commands(start, tmp_path):
    (tmp_path / "own.py").write_text(
        "from scipy import stats\n"
        "class Halves:\n"
        "    search_space = {'at': stats.uniform(-1, 2), 'column': [0, 1]}\n"
        "    def __init__(self, at=0.0, column=0): self.at, self.column = at, column\n"
        "    def fit_predict(self, X): return X[:, self.column] > self.at\n"
    )
    words = ["algorithm._target_=own.Halves", "algorithm.column=0", "n=50", "tune={trials:2,seeds:1}"]
    first, second = (start(*words).communicate()[0] for _ in range(2))
    assert "Halves (tuned)" in first and "column=" not in first and "reused 2 of 2" in second


@pytest.fixture
def program(tmp_path):
    (tmp_path / "cut.awk").write_text("NR > 1 { print ($1 > at ? 1 : 0) > out }")
    return ["algorithm=command", "algorithm.run=awk -F, -v at={at} -v out={output} -f cut.awk {input}"]


@pytest.mark.skipif(sys.platform == "win32", reason="it needs awk")
def test_a_program_is_swept_and_tuned_through_placeholders(cli, program):
    keys = ["mixture.means=[[-9,0],[9,0]]", "n=40", "json=true", *program]
    assert [row["ari"] for row in cli("-m", *keys, "algorithm.at=0,99").rows] == [1, 0]
    rows = cli(*keys, "algorithm.at=99", "algorithm.search_space.at=[50,0]", "tune={trials:3,seeds:1}").rows
    assert [(row["tuned"], row["ari"]) for row in rows] == [(None, 0), ({"at": 0}, 1)]
    assert "add algorithm.at=VALUE" in cli(*keys).err
    assert "Did you mean 'algorithm.at'" in cli(*keys, "algorithm.att=1").err


def test_the_commands_tune(cli, tmp_path):
    keys = ["algorithm=dbscan", "algorithm.search_space.eps=[1e-9,3]", "tune={trials:3,seeds:1}"]
    text = cli("-m", *keys, "n=40,50", "repeats=2").out
    assert text.count("dbscan (tuned)  2/2") == 2 and "3 trials on 1 other seeds chose" in text
    rows = cli("-m", *keys, "data=datasets/*", "json=true").rows
    assert [len(row["tuning"]["datasets"]) for row in rows if row["tuning"]] == [2] * 4
    assert "needs other labelled datasets" in cli(*keys, f"data={rows[0]['dataset']}").err
    scenario = dpgen.suite().scenario.iloc[0]
    rows = cli("suite", *keys, "subset=quick", f"scenario={scenario}", "json=true").rows
    assert [row["tuning_seeds"] for row in rows] == [None] * 2 + [[900_000_100]] * 2


@pytest.mark.parametrize(
    ("word", "message"),
    [
        ("tune=-1", "tune must be a whole number"),
        ("tune=true", "tune must be a whole number"),
        ("tune={trails:3}", "Did you mean 'tune.trials'"),
        ("algorithm.search_space.esp=[1]", "Did you mean 'algorithm.search_space.eps'"),
        ("algorithm.search_space.eps=1", "must be a list of values"),
        ("algorithm.search_space.eps=[-1]", "eps must be"),
        ("algorithm.search_space.eps={uniform:[2,1]}", "low end of its range first"),
        ("algorithm.search_space.eps={log:[1,2]}", "loguniform"),
    ],
)
def test_bad_tuning_is_refused_before_anything_is_written(cli, tmp_path, word, message):
    ran = cli("algorithm=dbscan", "tune=3", word)
    assert ran.code == 2 and message in ran.err and not list(tmp_path.iterdir())
