import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dpgen.errors import SpecError
from dpgen.evaluation.rows import frame_of
from dpgen.reporting.leaderboard import Leaderboard
from dpgen.reporting.report import report
from tests.reporting.runs import board, run, runs_of


def pairs(scores):
    return Leaderboard(runs_of(scores)).ranking.verdicts.pairs


def test_mean_interval_and_gap_by_hand():
    record = board([run("a", ari, seed=seed) for seed, ari in enumerate([0.4, 0.5, 0.6])])["a"]
    margin = 4.302653 * 0.1 / 3**0.5
    assert [record[key] for key in ("mean", "low", "high", "gap")] == pytest.approx(
        [0.5, 0.5 - margin, 0.5 + margin, 0.4]
    )
    json.dumps(record, allow_nan=False)


def test_scenarios_weigh_alike_and_repeats_are_no_new_datasets():
    runs = [run("a", 0.2, 1, seed) for seed in range(9)] + [run("a", ari, 2) for ari in (0.6, 0.8, 1.0)]
    record = board(runs)["a"]
    assert (record["mean"], record["datasets"], record["scenarios"]) == (pytest.approx(0.5), 10, 2)


def test_a_dataset_is_the_same_in_any_folder():
    assert board([run("a", 0.5), run("b", 0.4, dataset="out/a1-s0")])["b"]["missing"] == 0


@given(
    st.lists(st.floats(0, 1), min_size=12, max_size=12),
    st.integers(0, 5),
    st.sampled_from(["failed", "timeout", "skipped"]),
)
def test_losing_a_run_never_helps(values, lost, status):
    runs = runs_of(np.reshape(values, (2, 2, 3)))
    before = board(runs)["a"]
    runs[lost : lost + 1] = [run("a", None, *divmod(lost, 3), status=status)]
    after = board(runs)["a"]
    assert after["mean"] <= before["mean"] and after["rank"] >= before["rank"] and after[status] == 1


def test_failing_does_not_beat_a_negative_score():
    records = board([run("a", None), run("b", -0.1)])
    assert (records["a"]["mean"], records["a"]["rank"], records["b"]["rank"]) == (0, 2, 1)


def test_a_timeout_is_the_slowest():
    runs = [run("a", 1, seed=seed, seconds=seconds, machine="m") for seed, seconds in enumerate([1, 3])]
    runs.append(run("a", None, seed=2, status="timeout", timeout=20))
    assert board(runs)["a"]["seconds"] == 3
    assert [board(runs, "seconds")["a"][key] for key in ("mean", "lower_bound", "high")] == [
        pytest.approx(8),
        True,
        None,
    ]
    assert "≥ 8.00" in Leaderboard(runs, "seconds").text() and "≥ 11.5" in Leaderboard(runs[1:]).text()
    with pytest.raises(SpecError, match="no run has a value"):
        board(runs[2:], "seconds")


def test_times_of_different_machines_are_not_compared():
    runs = [run(name, 1, seed=seed, seconds=1 + seed, machine="m") for name in "ab" for seed in range(3)]
    runs[2] = run("a", 1, seed=2, seconds=3, machine="other")
    runs += [run("c", 1, seed=seed, seconds=0.1, machine="other") for seed in range(3)]
    assert {name: record["seconds"] for name, record in board(runs).items()} == {"a": 1.5, "b": 1.5, "c": None}
    with pytest.raises(SpecError, match="different machines"):
        board(runs, "seconds")


def test_one_cluster_datasets_are_counted_apart():
    single = [run("a", 1, seed=1, k_true=1, k_found=1), run("a", 0, seed=2, k_true=1, k_found=2)]
    record = board([run("a", 0.3), *single, run("a", None, seed=3, k_true=0, status="ok")])["a"]
    assert [record[key] for key in ("mean", "datasets", "one_cluster_datasets", "one_cluster_found")] == [0.3, 1, 2, 1]
    assert "1 of 2" in Leaderboard(single).text()


def test_parameters_are_never_pooled():
    choices = [{"k": 2, "tol": 1}, {"k": 3, "tol": 1}, {"k": "3", "tol": 1}]
    records = board([run("a", i / 10, parameters=choice, given_k=True) for i, choice in enumerate(choices)])
    assert {name: record["mean"] for name, record in records.items()} == {
        "a (k=3)": 0.2,
        "a (k=3) #2": 0.1,
        "a (k=2)": 0,
    }


@pytest.mark.parametrize(
    "algorithms, scenarios, seeds, shared",
    [(2, 1, 12, 0), (2, 3, 8, 0.1), (2, 14, 3, 0), (2, 14, 2, 0.1), (4, 14, 2, 0.1)],
)
def test_equal_algorithms_are_seldom_called_different(algorithms, scenarios, seeds, shared):
    """``shared`` is luck that an algorithm has with a seed, in every scenario."""
    rng, trials, called = np.random.default_rng(0), 300, 0
    for _ in range(trials):
        scores = rng.uniform(0.3, 0.7, (scenarios, seeds)) + rng.normal(0, 0.03, (algorithms, scenarios, seeds))
        found = pairs(scores + rng.normal(0, shared, (algorithms, 1, seeds)))
        called += any(pair.finding in ("better", "never worse", "depends") for pair in found)
    assert called / trials < 0.05 + 2 * (0.05 * 0.95 / trials) ** 0.5


def test_many_seeds_do_not_make_a_lead_general():
    scores = np.random.default_rng(0).normal(0.5, 0.001, (2, 8, 50))
    scores[0] += np.array([0.3, 0.2, 0.1, 0.05, -0.04, -0.06, -0.12, -0.15])[:, None]
    (pair,) = pairs(scores)
    assert (pair.finding, pair.record) == ("depends", (4, 0, 4))
    text = Leaderboard(runs_of(scores[:, :1])).text()
    assert "better than b on this scenario" in text


def test_too_few_seeds_and_then_enough():
    scores = np.random.default_rng(0).normal(0.5, 0.01, (2, 1, 6)) + np.array([0.2, 0])[:, None, None]
    (few,), (enough,) = pairs(scores[..., :3]), pairs(scores)
    assert (few.finding, few.seeds_needed, enough.finding, enough.p) == ("too few", 6, "better", 2 / 2**6)


def test_friedman_is_not_fooled_by_shared_seeds():
    rng = np.random.default_rng(0)
    trials = [0.6 + rng.normal(0, 0.05, (3, 1, 5)) + rng.normal(0, 0.05, (3, 10, 5)) for _ in range(100)]
    tests = [Leaderboard(runs_of(scores)).ranking.verdicts.friedman([0, 1, 2]) for scores in trials]
    assert np.mean([test.differ for test in tests]) < 0.08 < 0.5 < np.mean([test.p < 0.05 for test in tests])
    real = trials[0] + np.array([0, 0.3, -0.3])[:, None, None]
    assert Leaderboard(runs_of(real)).ranking.verdicts.friedman([0, 1, 2]).differ


def test_a_tie_does_not_make_a_lead_depend_on_the_scenario():
    scores = np.random.default_rng(0).normal([[[0.9]], [[0.5]]], 0.02, (2, 6, 30))
    scores[:, 5] = 1
    assert pairs(scores)[0].finding == "never worse"


def test_crashing_does_not_win_on_a_cost():
    runs = [run("steady", 1, seed=seed, k_found=5) for seed in range(12)]
    runs += [run("crash", 1, seed=seed, status="ok" if seed else "failed") for seed in range(12)]
    assert board(runs, "k_error")["crash"]["rank"] == 2
    assert Leaderboard(runs, "k_error").ranking.verdicts.pairs[0].finding == "unfinished"


def test_scored_labels_are_given_no_time():
    assert list(board([run("timed", 1, seconds=2), run("scored", 1)], "seconds")) == ["timed"]


def test_failures_count_against_outlier_recall():
    runs = [run("a", 1, outliers=0.1, outlier_recall=0.8), run("a", None, seed=1, outliers=0.1, status="failed")]
    assert board(runs, "outlier_recall")["a"]["mean"] == pytest.approx(0.4)


def test_only_the_latest_version_is_ranked():
    old = [run("a", 0.9, seed=seed, code="111111", created="2020") for seed in range(3)]
    new = [run("a", 0.2, seed=seed, code="222222", created="2021") for seed in range(3)]
    other = [run("b", 0.5, seed=seed, code="333333") for seed in range(3)]
    latest = report(old + new + other)
    assert {record["name"]: record["mean"] for record in latest.records} == pytest.approx({"a": 0.2, "b": 0.5})
    assert "superseded them: 3 runs of a (code 111111)" in " ".join(latest.text().split())
    picked = report(old + new + other, where={"algorithm.code": "111"})
    assert {record["name"]: record["mean"] for record in picked.records} == pytest.approx({"a": 0.9, "b": 0.5})


def test_a_filter_does_not_bring_an_older_version_back():
    runs = [run("a", 0.9, code="111111", created="2020"), run("a", 0.2, alpha=2, code="222222", created="2021")]
    with pytest.raises(SpecError, match=r"algorithm\.code="):
        report(runs, where={"alpha": 1})
    filtered = report([*runs, run("b", 0.5)], where={"alpha": 1})
    assert [record["name"] for record in filtered.records] == ["b"]
    assert "1 run of a (code 111111)" in " ".join(filtered.text().split())


def test_a_name_whose_shared_code_has_changed_is_marked():
    runs = [run(name, 0.5, target="my.Method", code=name, created=name) for name in ("2020", "2021")]
    assert {name: record["outdated"] for name, record in board(runs).items()} == {"2020": True, "2021": False}
    assert "Outdated" in Leaderboard(runs).text()


def test_preprocessing_is_part_of_the_name():
    steps = [(), *(({"name": "standardize"}, {"name": "pca", "n_components": size}) for size in (2, 5))]
    assert set(board([run("a", 0.5, preprocess=each) for each in steps])) == {
        "a",
        "standardize+pca+a (pca.n_components=2)",
        "standardize+pca+a (pca.n_components=5)",
    }


def test_times_on_different_numbers_of_threads_are_not_averaged():
    runs = [run("a", 1, seed=seed, seconds=4, machine="m", threads=1) for seed in range(2)]
    runs.append(run("a", 1, seconds=2, machine="m", threads=2))
    assert (board(runs)["a"]["seconds"], board(runs, "seconds")["a"]["mean"]) == (4, 4)


def test_unlabelled_data_cannot_be_ranked():
    unlabelled = run("a", None, seed=1, k_true=None, status="ok")
    assert board([run("a", 0.5), unlabelled])["a"]["datasets"] == 1
    with pytest.raises(SpecError, match="no labels"):
        board([unlabelled])


def test_a_dataframe_gives_the_same_leaderboard():
    runs = runs_of(np.random.default_rng(0).random((2, 2, 3)))
    assert report(frame_of(runs)).records == report(runs).records


def words(leaderboard):
    return " ".join(leaderboard.text().split())


def test_a_run_that_nobody_attempted_is_no_zero():
    runs = [run(name, ari, 4, seed) for name, ari in (("a", 0.8), ("b", 0.6)) for seed in range(3)]
    runs += [run("b", 0.9, 1, seed) for seed in range(3)]
    assert [(each["name"], each["datasets"], each["missing"]) for each in Leaderboard(runs).records] == [
        ("a", 3, 3),
        ("b", 3, 0),
    ]
    assert "3 of the 6 datasets (a lacks 3)" in words(Leaderboard(runs))


def test_an_algorithm_that_shares_no_dataset_is_named_and_left_out():
    runs = [run("a", 0.5), run("b", 0.4), *(run("c", 1, 2, seed) for seed in range(5))]
    assert list(board(runs)) == ["a", "b"] and "ranked on: c." in words(Leaderboard(runs))


@given(st.lists(st.none() | st.floats(-0.3, 1), min_size=12, max_size=12), st.sampled_from(["ari", "k_error"]))
def test_a_mean_and_its_interval_do_not_depend_on_who_else_is_listed(values, metric):
    places = np.ndindex(2, 2, 3)
    runs = [run("ab"[a], ari, *at, k_found=i) for i, (ari, (a, *at)) in enumerate(zip(values, places, strict=True))]
    alone, together = board(runs[:6], metric)["a"], board(runs, metric)["a"]
    keys = ("mean", "sd", "low", "high")
    assert [alone[key] for key in keys] == pytest.approx([together[key] for key in keys], abs=1e-9)


def test_a_smaller_lead_never_needs_fewer_seeds():
    noise = np.array([[[0.08, -0.08, 0]], [[0, 0, 0]]])
    found = [pairs(0.5 + noise + [[[lead]], [[0]]])[0] for lead in np.geomspace(0.2, 0.0005, 30)]
    needed = [pair.seeds_needed or np.inf for pair in found]
    assert needed == sorted(needed) and found[-1].finding == "alike" and found[0].finding == "too few"


def test_uneven_seeds_and_ties_seldom_give_a_false_finding():
    rng, called = np.random.default_rng(0), 0
    for _ in range(200):
        scores = (rng.uniform(0.2, 0.8, (4, 30)) + rng.normal(0, 0.1, (3, 4, 30))).round(1)
        scores[:, :3, 3:] = np.nan
        called += any(pair.finding == "better" for pair in pairs(scores))
    assert called <= 10


def test_a_method_given_k_is_not_ranked_by_its_error_in_k():
    runs = [run("told", 1, given_k=True), run("finds", 1, k_found=5)]
    assert list(board(runs, "k_error")) == ["finds"] and "1 run of told" in words(Leaderboard(runs, "k_error"))


def test_only_probabilities_are_ranked_by_the_brier_score():
    runs = [run("hard", 1, seed=seed) for seed in range(2)] + [run("soft", 1, seed=s, brier=0.3) for s in range(2)]
    runs += [run("crash", 1, brier=0.1), run("crash", None, seed=1)]
    means = {name: record["mean"] for name, record in board(runs, "brier").items()}
    assert list(means.items()) == [("soft", 0.3), ("crash", 0.55)]


def test_a_focus_corrects_for_its_own_comparisons_only():
    scores = np.random.default_rng(0).normal(np.array([0.9, 0.7, 0.5, 0.3])[:, None, None], 0.01, (4, 1, 7))
    focused = Leaderboard(runs_of(scores), focus="b")
    assert [pair.p_holm for pair in focused.ranking.verdicts.pairs] == [3 * 2 / 2**7] * 3
    assert {pair.p_holm for pair in pairs(scores)} == {6 * 2 / 2**7}
    assert "better than c and d on this scenario. It is worse than a" in words(focused)
    with pytest.raises(SpecError, match="unknown focus 'e'"):
        Leaderboard(runs_of(scores), focus="e")


def test_filters_can_exclude():
    runs = runs_of(np.full((3, 2, 1), 0.5))
    records = report(runs, exclude={"algorithm": "b", "alpha": [0]}).records
    assert [(record["name"], record["datasets"]) for record in records] == [("a", 1), ("c", 1)]
    with pytest.raises(SpecError, match="no run has algorithm=z"):
        report(runs, exclude={"algorithm": "z"})


def test_tracks_weigh_alike_and_those_given_k_are_ranked_apart():
    means = {"a": (0.2, 0.2, 0.2, 1.0), "b": (0.5, 0.5, 0.5, 0.5), "told": (0.9, 0.9, 0.9, 0.9)}
    runs = [
        run(name, ari, i, track="xxxy"[i], scenario=f"s{i}", given_k=name == "told")
        for name, scores in means.items()
        for i, ari in enumerate(scores)
    ]
    overall = Leaderboard(runs)
    assert [(each["name"], each["rank"]) for each in overall.records] == [("a", 1), ("b", 2), ("told", 1)]
    assert overall.records[0]["mean"] == pytest.approx(0.6)
    assert {name: track.records[0]["name"] for name, track in overall.tracks.items()} == {"x": "b", "y": "a"}
    assert [(pair.first.name, pair.second.name) for pair in overall.ranking.verdicts.pairs] == [("a", "b")]
    assert "## Track y" in overall.markdown(scenarios=True)


@pytest.mark.parametrize("own", [0.1, 0.99])
def test_a_twin_gives_no_verdict_on_the_algorithm_that_made_its_truth(own):
    twin = {"mixture": "twin", "mixture.of": "real", "mixture.fit": "1", "mixture.truth": "dpmm", "mixture.auc": 0.61}
    means = {"dpmm": own, "a": 0.7, "b": 0.5}
    runs = [run(name, mean + seed / 1000, seed=seed, **twin) for name, mean in means.items() for seed in range(12)]
    for focus, tested in ((None, 1), ("a", 1), ("dpmm", 0)):
        twins = Leaderboard(runs, focus=focus)
        assert [record["rank"] for record in twins.records] == [1, 2, None]
        assert [(pair.first.name, pair.second.name) for pair in twins.ranking.verdicts.pairs] == [("a", "b")] * tested
        for text in (words(twins), twins.table().block.caption):
            assert "partition that dpmm found" in text and "AUC 0.61" in text


def test_the_steps_that_come_with_a_dataset_are_named_and_make_no_other_algorithm():
    runs = [run("a", 0.5), run("a", 0.7, alpha=2, depends_on={"step log_normalize": "1", "step pca": "1"})]
    assert list(board(runs)) == ["a"] and "On 1 dataset, log_normalize and pca came first" in words(Leaderboard(runs))
