import csv
import html
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import dpgen
from dpgen.evaluation.algorithms.dbscan import DBSCAN
from dpgen.evaluation.algorithms.kmeans import KMeans
from dpgen.model.given import GivenMixture
from dpgen.reporting.report import report

NAME = r"=<img src=x>|$\bad{$_&%[a](b)"


def halves(X):
    if X.shape[1] == 3:
        raise ValueError("<script>no</script>")
    return X[:, 0] > 0


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    root = tmp_path_factory.mktemp("runs")
    for alpha, dim, seed in np.ndindex(2, 2, 3):
        data = dpgen.load(dpgen.write(root, alpha=2 + 3 * alpha, dim=2 + dim, seed=seed, n=60))
        for algorithm in (KMeans(), DBSCAN(), halves):
            dpgen.evaluate(data, algorithm, name=NAME if algorithm is halves else None)
    return root


def test_json_lines_agree_with_the_stored_runs(cli, out):
    rows = cli("report", f"out={out}", "metric=nca", "json=true").rows
    means = dpgen.load_results(out).fillna({"nca": 0}).groupby("algorithm").nca.mean()
    assert {row["algorithm"]: row["mean"] for row in rows} == pytest.approx(means.to_dict())
    assert [row["mean"] for row in rows] == sorted((row["mean"] for row in rows), reverse=True)
    assert all(row[key] is None for row in rows for key in ("dataset", "n", "dim", "k_true"))


def test_without_a_file_it_only_prints(cli, out):
    ran = cli("report", f"out={out}")
    assert ran.code == 0 and "kmeans*" in ran.out and "6 failed" in ran.out and "too few seeds" in ran.out
    assert not list(Path().iterdir())


@pytest.mark.parametrize(
    "words, algorithms, datasets",
    [
        (["algorithm=dbscan,kmeans", "dim=2"], 2, 6),
        (["alpha=5", "seed=range(0,2)", "base.sigma=0.3"], 3, 4),
        ([f"algorithm={NAME}"], 1, 12),
        (["algorithm.n_init=10"], 3, 12),
        (["given_k=false"], 2, 12),
        (["algorithm!=dbscan,kmeans", "seed!=0"], 1, 8),
    ],
)
def test_filters(cli, out, words, algorithms, datasets):
    assert [row["datasets"] for row in cli("report", f"out={out}", "json=true", *words).rows] == [datasets] * algorithms


@pytest.mark.parametrize(
    "words, cause",
    [
        ("algorithm=dbscan,kmaens", "no run has algorithm=kmaens"),
        ("alhpa=2", "Did you mean 'alpha'"),
        ("metrc=nca", "Did you mean 'metric'"),
        ("status=ok", "unknown key 'status'"),
        ("algorithm=kmeans given_k=false", "no run passes"),
        ("metric=fit", "unknown metric"),
        ("metric=outlier_recall", "defined on none"),
        ("heat_map=[alpha,n]", "unknown swept key 'n'"),
        ("file=r.docx", "must end in"),
        ("-m metric=ari,nca", "cannot be swept"),
        ("table=pairs", "must end in .tex or .md or .csv"),
        ("spread=interval", "table=leaderboard"),
        ("focus=kmaens", "Did you mean 'kmeans'"),
        ("out=.", "holds no runs"),
    ],
)
def test_bad_input(cli, out, words, cause):
    ran = cli("report", f"out={out}", "file=r.html", *words.split())
    assert ran.code == 2 and cause in ran.err and not list(Path().iterdir())


def test_names_stay_text(out, tmp_path):
    for suffix in ("md", "tex", "csv"):
        report(out, tmp_path / f"r.{suffix}")
    assert r"| =\<img src=x\>\|\$\\bad{\$\_\&%\[a\](b) |" in (tmp_path / "r.md").read_text()
    latex = (tmp_path / "r.tex").read_text()
    assert r"\toprule" in latex and r"\bad" not in latex
    assert r"\textbar{}\$\textbackslash{}bad\{\$\_\&\%{[}a{]}(b)" in latex
    with (tmp_path / "r.csv").open() as file:
        assert {row["name"] for row in csv.DictReader(file)} == {"kmeans", "dbscan", "'" + NAME}


def test_pdf_has_a_page_for_each_figure(out, tmp_path):
    report(out, tmp_path / "r.pdf", where={"algorithm": NAME, "dim": 2})
    # The leaderboard, against alpha and against time, clusters found, recovery, and two worst cases.
    assert len(re.findall(rb"/Type /Page\b", (tmp_path / "r.pdf").read_bytes())) == 7


def test_charts_show_the_stored_numbers(out):
    figures = report(out, where={"algorithm": "dbscan"}, heat_map=["alpha", "dim"]).figures
    runs = dpgen.load_results(out).query("algorithm == 'dbscan'")
    ax = figures["by_alpha"].axes[0]
    for line, key in zip(ax.lines, ["ari", "oracle_ari"], strict=True):
        assert line.get_xydata() == pytest.approx(runs.groupby("alpha")[key].mean().reset_index().to_numpy())
    cells = figures["heat_map"].axes[0].images[0].get_array().data
    assert cells == pytest.approx(runs.pivot_table("ari", "dim", "alpha").to_numpy())
    found, every = np.sum([bands.get("10-99", [0, 0]) for bands in runs.recovery], axis=0)
    assert figures["recovery"].axes[0].images[0].get_array()[0, 1] == pytest.approx(found / every)
    worst = runs.loc[(runs.ari - runs.oracle_ari).idxmin()]
    assert figures["worst_dbscan_1"].get_suptitle() == f"alpha={worst.alpha:g} dim={worst.dim} seed={worst.seed}"


def test_the_commands_make_the_same_runs_again(cli):
    Path("my fit.py").write_text("import sys\nopen(sys.argv[2], 'w').write('0\\n1\\n' * 20)")
    program = f"algorithm.run={shlex.quote(sys.executable)} 'my fit.py' {{input}} {{output}}"
    cli("-m", "n=40", "alpha=2,4", "seed=0,1,5", "shape=gaussian,mixed", "algorithm=dbscan")
    cli("n=40", "clusters=12", "noise_dims=1", "bayes_error=0.1", "base.mu0=[1,2]", "algorithm=kmeans")
    cli("n=40", "prior=pitman_yor", "prior.discount=0.5", "algorithm=command", program, "algorithm.name=a, b")
    folder = cli("generate", "n=40", "shape=counts", "dim=5", "json=true").row["dataset"]
    cli(f"data={folder}", "seed=3", "repeats=2", "algorithm=dbscan", "algorithm.eps=0.5")
    assert cli("report", "file=first.md").code == 0
    Path("datasets").rename("before")
    *lines, last = Path("first.md").read_text().partition("```bash\n")[2].splitlines()[:-1]
    assert len(lines) == 5 and last == "python -m dpgen report metric=ari file=first.md"
    for line in lines:
        assert cli(*shlex.split(line)[3:]).code == 0, line
    before, after = ({run.relative_to(root) for run in Path(root).glob("*/runs/*")} for root in ("before", "datasets"))
    assert before == after and len(after) == 16


def test_imported_data_scored_labels_and_twins(cli):
    Path("real.csv").write_text("a,b,label\n" + "".join(f"{i % 2 * 9 + i / 50},{i % 7},{i % 2}\n" for i in range(40)))
    Path("answer.txt").write_text("0\n1\n" * 20)
    folder = cli("import", "file=real.csv", "json=true").row["dataset"]
    cli("score", f"data={folder}", "labels=answer.txt", "name=mine")
    cli(f"data={folder}", "algorithm=dbscan", "repeats=3")
    rows = {row["name"]: row for row in cli("report", "file=r.html", "json=true").rows}
    assert [rows["mine"][key] for key in ("mean", "low", "gap", "seconds")] == [1, None, None, None]
    assert (rows["dbscan"]["datasets"], rows["dbscan"]["ok"]) == (1, 3)
    assert "import file=real.csv" in Path("r.html").read_text()

    for seed in range(2):
        origin = {"of": Path(folder).name, "fit": "0"}
        twin = GivenMixture([[0, 0], [9, 9]], np.array([np.eye(2)] * 2), [0.5, 0.5], "twin", origin)
        dpgen.evaluate(dpgen.load(dpgen.write("datasets", mixture=twin, n=40, seed=seed)), KMeans())
    cli("report", "mixture=twin", "file=r.md")
    line = f"\npython -m dpgen twin data={folder} truth=dpmm n=40 algorithm=kmeans seed=0 repeats=2\n"
    assert line in Path("r.md").read_text()


MEASURE = """
<script>
onload = () => document.body.textContent = JSON.stringify([...document.querySelectorAll("iframe")].map(frame => {
  const page = frame.contentDocument, root = page.documentElement;
  return {
    overflow: root.scrollWidth - root.clientWidth,
    images: [...page.images].map(image => image.naturalWidth > 0 && image.src.startsWith("data:")),
    others: page.querySelectorAll("script, link, [href]:not([href^='#'])").length,
    cells: [...page.querySelectorAll("td")].map(cell => cell.textContent),
  };
}));
</script>
"""


@pytest.mark.skipif(not shutil.which("chromium"), reason="chromium is not on the PATH")
def test_the_page_in_chromium_on_a_desktop_and_a_phone(out, tmp_path):
    report(out=out, file=tmp_path / "r.html")
    page = html.escape((tmp_path / "r.html").read_text(encoding="utf-8"))
    frames = "".join(f'<iframe width="{width}" srcdoc="{page}"></iframe>' for width in (1280, 360))
    (tmp_path / "frames.html").write_text(f'<meta charset="utf-8">{frames}{MEASURE}', encoding="utf-8")
    flags = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"]
    flags += ["--disable-component-update", "--disable-sync", f"--user-data-dir={tmp_path / 'profile'}"]
    flags += ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    command = ["chromium", *flags, "--dump-dom", (tmp_path / "frames.html").as_uri()]
    dom = subprocess.run(command, capture_output=True, text=True, check=True, timeout=120).stdout
    desktop, phone = json.loads(html.unescape(re.search("<body>(.*)</body>", dom, re.S)[1]))
    for seen in (desktop, phone):
        assert (seen["overflow"], seen["others"], seen["images"]) == (0, 0, [True] * 15)
        assert NAME in seen["cells"] and any("ValueError: <script>no</script>" in c for c in seen["cells"])


def test_the_commands_run_a_renamed_algorithm_again(cli):
    for algorithm in ("kmeans", "bgm_default"):
        cli("n=40", f"algorithm={algorithm}", "algorithm.max_iter=7", f"algorithm.name=my_{algorithm}")
    cli("report", "file=r.md")
    Path("datasets").rename("before")
    for line in Path("r.md").read_text().partition("```bash\n")[2].splitlines()[:-2]:
        assert cli(*shlex.split(line)[3:]).code == 0, line
    before, after = ({run.relative_to(root) for run in Path(root).glob("*/runs/*")} for root in ("before", "datasets"))
    assert before == after and len(after) == 2


def test_one_table_and_separate_figures(cli, out):
    words = ["table=leaderboard", "metric=[ari,nca]", "focus=dbscan", "algorithm=kmeans,dbscan", "dim=2"]
    ran = cli("report", f"out={out}", *words, "file=means.tex", "figures=figures", "figure_format=svg")
    assert ran.code == 0 and "±" in ran.out and r"\label{tab:means}" in Path("means.tex").read_text()
    assert {"leaderboard.svg", "by_alpha.svg", "worst_kmeans_1.svg"} < {path.name for path in Path("figures").iterdir()}


def test_what_cannot_be_read_is_named_and_skipped(cli, out):
    shutil.copytree(out, "datasets")
    damaged = next(Path("datasets").glob("*/runs/dbscan*/run.json"))
    damaged.write_text("{")
    (damaged.parents[1] / ".ipynb_checkpoints").mkdir()
    ran = cli("report")
    assert ran.code == 0 and damaged.parent.name in "".join(ran.out.split()) and "on 11 datasets" in ran.out


@pytest.mark.skipif(not shutil.which("cut"), reason="needs cut")
def test_the_calls_keep_lists_whole_and_a_programs_name(cli):
    Path("sign.sh").write_text('tail -n +2 "$1" | cut -c1 | tr - 0 > "$2"')
    datasets = [{"like": "shapes", "n": 40, "clusters": 3}, {"n": 40, "base.mu0": [[1, 2]]}]
    algorithms = {
        "first digit": {"run": "sh sign.sh {input} {output}"},
        "started": {"_target_": "sklearn.cluster.KMeans", "n_clusters": 2, "init": [[[0, 0], [1, 1]]]},
    }
    report(dpgen.benchmark(datasets, algorithms), "r.md")
    Path("datasets").rename("before")
    exec(Path("r.md").read_text().partition("```python\n")[2].removesuffix("```\n"), {})
    before, after = ({run.relative_to(root) for run in Path(root).glob("*/runs/*")} for root in ("before", "datasets"))
    assert before == after and len(after) == 4


def test_a_users_family_is_one_dataset_however_it_is_named_and_its_commands_use_the_folder(cli):
    Path("my/like").mkdir(parents=True)
    Path("my/like/mine.yaml").write_text("n: 40\nprior: {name: fixed, k: {uniform: [2, 4]}}\n")
    first = cli("--config-dir", "my", "like=mine", "algorithm=kmeans", "json=true").row
    assert cli("like=my/like/mine.yaml", "algorithm=kmeans", "json=true").row["reused"]
    cli("report", "file=r.md")
    assert f"python -m dpgen data={first['dataset']} " in Path("r.md").read_text()


def test_the_calls_of_a_report_from_python_make_the_same_runs_again(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    algorithms = {"one start": {"name": "kmeans", "n_init": 1}, "birch": {"_target_": "sklearn.cluster.Birch"}}
    runs = dpgen.benchmark({"n": 40, "alpha": [2, 4], "base.sigma": 0.5}, algorithms, repeats=2)
    report(runs, "r.md")
    Path("datasets").rename("before")
    exec(Path("r.md").read_text().partition("```python\n")[2].removesuffix("```\n"), {})
    before, after = ({run.relative_to(root) for run in Path(root).glob("*/runs/*")} for root in ("before", "datasets"))
    assert before == after and len(after) == 8
