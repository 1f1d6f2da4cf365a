"""Tables and figures for a paper."""

import csv
import io
import shutil
import subprocess

import numpy as np
import pytest

from dpgen.reporting.leaderboard import Leaderboard
from dpgen.reporting.report import report
from tests.reporting.runs import run, runs_of

SCORES = np.random.default_rng(0).normal(np.array([0.9, 0.7, 0.7, 0.3])[:, None, None], 0.02, (4, 2, 12))


def test_means_deviations_bold_and_marks():
    table = Leaderboard(runs_of(SCORES), focus="b").table(digits=2)
    cells = {
        name: f"{scores.mean():.2f} ± {scores.std(ddof=1):.2f}" for name, scores in zip("abcd", SCORES, strict=True)
    }
    for row in ("| a | **{a}‡** |", "| b | {b} |", "| c | {c} |", "| d | {d}† |"):
        assert row.format(**cells) in table.markdown()
    first = next(csv.DictReader(io.StringIO(table.csv())))
    assert (float(first["sd"]), first["significantly"]) == (pytest.approx(SCORES[0].std(ddof=1)), "better")


def test_each_metric_has_its_own_best_and_leaves_out_whom_it_cannot_rank():
    runs = [
        run("a", 0.9, seconds=20, machine="m", given_k=True),
        run("b", 0.5, seconds=0.01234, machine="m", k_found=4),
    ]
    text = Leaderboard(runs, ["ari", "seconds", "k_error"]).table().markdown()
    assert "| a\\* | **0.900** | 20.0 | - |\n| b | 0.500 | **0.0123** | 1.000 |" in text


def test_a_table_without_marks_says_why():
    assert "too few seeds for a test to pass" in Leaderboard(runs_of(SCORES[..., :3])).table().block.caption
    assert "from the best is significant." in Leaderboard(runs_of(SCORES[1:3])).table().block.caption


def test_a_scenario_in_which_every_run_failed_has_no_time():
    runs = [run("a", 1, seconds=2, machine="m"), run("a", None, alpha=2)]
    assert Leaderboard(runs, "seconds").table("scenarios").block.rows == [["alpha=1", "2.00"], ["alpha=2", "-"]]


def test_each_scenario_is_tested_by_itself():
    scores = SCORES[:2].copy()
    scores[1, 1] += 0.2
    records = Leaderboard(runs_of(scores), focus="a").table("scenarios").records
    assert [(each["scenario"], each["name"]) for each in records if each["significantly"]] == [("alpha=0", "b")]


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not on the PATH")
def test_latex_compiles_and_every_table_fits_a_column(tmp_path):
    runs = runs_of(np.random.default_rng(0).normal(np.linspace(0.9, 0, 13)[:, None, None], 0.02, (13, 5, 14)))
    runs += [run(r"_$\odd{ & 100%^", None, each.dataset.origin.spec["alpha"], each.seed) for each in runs[:70]]
    names = ["leaderboard", "scenarios", "pairs"]
    for name in names:
        report(runs, tmp_path / f"{name}.tex", table=name, metric=["ari", "k_error"], focus="b")
    report(runs, tmp_path / "whole.tex")
    body = "".join(rf"\input{{{name}}} Table~\ref{{tab:{name}}}\clearpage" for name in names)
    (tmp_path / "paper.tex").write_text(
        r"\documentclass[twocolumn]{article}\usepackage{booktabs,graphicx}"
        rf"\begin{{document}}{body}\onecolumn\input{{whole}}\end{{document}}"
    )
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "-no-shell-escape", "paper"]
    ran = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace", timeout=120)
    assert ran.returncode == 0 and "Float too large" not in ran.stdout, ran.stdout
    assert "Overfull" not in ran.stdout.partition("whole.tex")[0]


def test_a_parameter_is_an_axis():
    runs = [run("a", eps * size / 10, parameters={"eps": eps, "size": size}) for eps in (1, 2, 3) for size in (1, 2)]
    lines = Leaderboard(runs).figures["by_a.eps"].axes[0].lines
    assert {line.get_label().strip(): line.get_xydata().tolist() for line in lines[:2]} == {
        "size=1": [[1, 0.1], [2, 0.2], [3, 0.3]],
        "size=2": [[1, 0.2], [2, 0.4], [3, 0.6]],
    }


def test_the_slope_of_time_ignores_timeouts_other_threads_and_other_scenarios():
    sizes = (100, 1000, 10_000)
    runs = [run("linear", 1, n=n, seconds=n / 1e4, machine="m", threads=1) for n in (*sizes, 30_000)]
    runs += [run("square", 1, n=n, seconds=n**2 / 1e6, machine="m", threads=1) for n in sizes[:2]]
    runs.append(run("square", None, n=10_000, status="timeout", timeout=5, machine="m", threads=1))
    runs.append(run("linear", 1, n=100_000, seconds=5, machine="m", threads=2))
    runs += [run(name, 1, 7, n=100, seconds=9, machine="m", threads=1) for name in ("linear", "square")]
    (ax,) = Leaderboard(runs).figures["time_by_n"].axes
    assert {text.get_text() for text in ax.texts} == {"linear, slope 1.00", "square, slope 2.00"}
    assert (ax.get_xscale(), ax.get_yscale()) == ("log", "log")
    assert [line.get_xydata().tolist() for line in ax.lines if line.get_marker() == "^"] == [[[10_000, 5]]]


@pytest.mark.parametrize("seeds", [1, 10])
def test_a_bar_never_joins_ranks_farther_apart_than_the_difference_shown(seeds):
    scores = np.random.default_rng(0).normal(np.linspace(0.9, 0.7, 5)[:, None, None], 0.05, (5, 12, seeds))
    leaderboard = Leaderboard(runs_of(scores))
    (ax,) = leaderboard.figures["ranks"].axes
    lengths = [np.ptp(line.get_xdata()) for line in ax.lines if line.get_gid() == "group"]
    if seeds == 1:
        assert not lengths and ax.texts[0].get_text() == "not shown to differ"
    else:
        assert max(lengths) < float(ax.texts[0].get_text().removeprefix("critical difference "))


@pytest.mark.parametrize("scenarios, source", [(9, "permutation test"), (25, "chi-squared distribution on 2")])
def test_the_text_names_the_test_that_gave_friedmans_p(tmp_path, scenarios, source):
    report(runs_of(np.random.default_rng(0).random((3, scenarios, 2))), tmp_path / "r.md")
    text = (tmp_path / "r.md").read_text()
    assert source in text and ("chi-squared" in text) != ("permutation" in text)


def test_the_page_opens_with_the_finding_and_a_picture(tmp_path):
    report(runs_of(SCORES[:2, :1]), tmp_path / "r.html")
    page = (tmp_path / "r.html").read_text().partition("<main>")[2]
    places = [page.index(part) for part in ("a has the best mean ARI", "<img", "<table", "Holm", "Methods")]
    assert places == sorted(places)
