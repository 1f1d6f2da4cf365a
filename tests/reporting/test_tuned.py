import pytest

from dpgen.evaluation.records import Search, Tuning
from dpgen.reporting.leaderboard import Leaderboard
from dpgen.reporting.report import report
from tests.reporting.runs import run


def runs_with_tuning(name, trials=4):
    """Tuning gains 0.1, 0.2 and 0.3 on the three seeds, and chooses another eps for each alpha."""
    runs = [run(name, 0.5, alpha, seed) for alpha in (1, 2) for seed in range(3)]
    for alpha, curve in ((1, (0.4, 0.6, 0.6, 0.8)), (2, (0.2, 0.4))):
        tuning = Tuning(parameters={"eps": alpha / 4}, seeds=(900, 901), curve=curve, space={"eps": [0.25, 0.5]})
        runs += [run(name, 0.6 + s / 10, alpha, s, search=Search(trials=trials), tuning=tuning) for s in range(3)]
    return runs


def test_default_beside_tuned_with_the_paired_gain():
    board = Leaderboard(runs_with_tuning("a"))
    assert [(record["name"], record["trials"]) for record in board.records] == [("a (tuned)", 4), ("a", 0)]
    (record,), margin = board.table("tuning").records, 4.302653 * 0.1 / 3**0.5
    assert [record[key] for key in ("default", "tuned", "gain", "high")] == pytest.approx([0.5, 0.7, 0.2, 0.2 + margin])
    assert board.table("settings").block.rows == [["a", "alpha=1", "eps=0.25"], ["a", "alpha=2", "eps=0.5"]]


def test_the_curve_is_the_mean_over_scenarios_of_the_best_so_far():
    (line,) = Leaderboard(runs_with_tuning("a")).figures["tuning"].axes[0].lines
    assert line.get_ydata() == pytest.approx([0.3, 0.5, 0.5, 0.6])


def test_the_methods_give_the_protocol_and_unequal_tuning_is_named(tmp_path):
    runs = runs_with_tuning("a") + runs_with_tuning("b")
    assert "unequal" not in report(runs, tmp_path / "r.md").text()
    methods = (tmp_path / "r.md").read_text().partition("## Methods")[2]
    assert all(part in methods for part in ("a and b by seeded random search", "4 trials", "2 seeds that are never"))
    unequal = Leaderboard(runs[:18] + runs_with_tuning("c", trials=50))
    assert "50 trials for c; 4 trials for a; 0 trials for b" in unequal.table().block.caption


def test_the_focus_is_the_tuned_version_unless_that_is_filtered_out():
    runs = runs_with_tuning("a") + runs_with_tuning("b")
    assert "a (tuned) shares the best" in report(runs, focus="a").text()
    assert "a shares the best" in report(runs, focus="a", where={"tuned": False}).text()
