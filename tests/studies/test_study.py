import json
import re
import shutil
import subprocess
import sys
from importlib import metadata
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from sklearn.datasets import load_iris, load_wine

import dpgen
from dpgen.reporting import study_report

EXAMPLE = Path(__file__).resolve().parents[2] / "examples/paper"
OWN = """
import json
import sortedcontainers
from limits import LOW

class Halves:
    search_space = {"at": [LOW, 0]}
    def __init__(self, at=99.0): self.at = at
    def fit_predict(self, X): return X[:, json.load(open("settings.json"))["column"]] > self.at
"""
STUDY = {
    "datasets": {"mixture": "two.yaml", "n": [30, 40]},
    "seeds": 2,
    "algorithms": {
        "Ours": {"_target_": "own.Halves"},
        "Cut": {"run": "awk -F, -v at={at} -v out={output} -f cut.awk {input}", "at": [0, 99], "version": 1},
    },
    "tune": {"trials": 3, "seeds": 1},
    "focus": "Ours",
}
needs_awk = pytest.mark.skipif(not shutil.which("awk"), reason="needs awk")


@pytest.fixture
def project(tmp_path):
    """Writes a study, with some keys changed, in a folder that is not the current one."""
    folder = tmp_path / "project"
    folder.mkdir()
    files = {
        "own.py": OWN,
        "limits.py": "LOW = -99",
        "settings.json": '{"column": 0}',
        "cut.awk": "NR > 1 { print ($1 > at ? 1 : 0) > out }",
        "two.yaml": "means: [[-9, 0], [9, 0]]",
        "private.txt": "nothing names this",
    }
    for name, text in files.items():
        (folder / name).write_text(text)

    def write(**changes):
        (folder / "paper.yaml").write_text(yaml.safe_dump(STUDY | changes))
        return folder / "paper.yaml"

    return write


@pytest.fixture
def no_pictures(monkeypatch):
    """Drawing takes most of a small study's time."""
    monkeypatch.setattr(study_report, "write_figures", lambda *_: None)
    monkeypatch.setattr(study_report, "write_report", lambda *_: None)


@needs_awk
@pytest.mark.filterwarnings("ignore:Cut has no search_space")
def test_a_study_is_counted_run_resumed_and_run_again_elsewhere(project, cli, tmp_path, no_pictures):
    file = project()
    before = set(file.parent.iterdir())
    work = cli("study", f"file={file}", "dry_run=true", "json=true").row
    assert (work["datasets"], work["default_runs"], work["trials"], work["fits"], work["stored"]) == (4, 12, 6, 30, 0)
    assert set(file.parent.iterdir()) - before <= {file.parent / "__pycache__"}

    rows = cli("study", "file=project/paper.yaml", "json=true").rows
    assert Path.cwd() == tmp_path and len(list(file.parent.glob("datasets/**/run.json"))) == work["fits"]
    assert {(row["tuned"] is None, row["ari"]) for row in rows if row["algorithm"] == "Ours"} == {(True, 0), (False, 1)}
    assert Path(rows[0]["predictions"]).exists() and dpgen.study(file, dry_run=True).stored == 30

    shutil.rmtree(next(file.parent.glob("datasets/*/runs/Cut-*")))
    assert "still to fit: 1" in cli("study", f"file={file}", "dry_run=true").out
    result = dpgen.study(file)
    assert list(result.runs.reused).count(False) == 1 and result.leaderboard.records[0]["mean"] == 1

    report = result.folder
    assert dpgen.load(result.runs.dataset[0]).n == 30
    assert len(dpgen.report(pd.read_csv(report / "results.csv")).records) == 6
    saved = {path.name for path in (report / "source").iterdir()}
    assert saved == {"paper.yaml", "own.py", "limits.py", "settings.json", "cut.awk", "two.yaml"}
    pinned = dict(line.split("==") for line in (report / "requirements.txt").read_text().split())
    assert pinned["numpy"] == np.__version__ and {"sortedcontainers", "omegaconf"} <= pinned.keys()
    assert "pytest" not in pinned

    shutil.move(report, tmp_path / "received")
    shutil.rmtree(file.parent)
    rerun = [sys.executable, "received/rerun.py", "--no-install"]
    again = subprocess.run(rerun, capture_output=True, text=True)
    assert again.returncode == 0 and "All 24 runs have the same ARI" in again.stdout, again.stderr
    tables = [Path(folder, "leaderboard.tex").read_text() for folder in ("received", "rerun/paper_report")]
    assert tables[0] == tables[1] and "Ours (tuned)" in tables[0]
    assert "numpy" in "".join(next(metadata.distributions(path=["rerun/.dpgen"])).requires)


def test_the_rerun_names_what_differs(tmp_path, capsys):
    from dpgen.studies.rerun import compare

    runs = dpgen.benchmark({"n": 30}, "kmeans", repeats=2, out=tmp_path)
    runs.to_csv(tmp_path / "saved.csv")
    runs.assign(ari=runs.ari - [0, 1e-6]).to_csv(tmp_path / "new.csv")
    assert compare(tmp_path / "saved.csv", tmp_path / "new.csv") == 1
    assert "1 of 2 runs differ" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"tunes": 3}, "Did you mean 'tune'"),
        ({"datasets": [{"file": "real.csv"}, {"alpah": 2}]}, "Did you mean 'alpha'"),
        ({"datasets": {"file": "real.csv", "lable": "y"}}, "Did you mean 'label'"),
        ({"datasets": {"base.sigmaa": 2}}, "Did you mean 'base.sigma'"),
        ({"datasets": {"seed": 1}, "seeds": [1, 2]}, "give one of them"),
        ({"datasets": []}, "lists no datasets"),
        ({"seeds": 0}, "seeds must be a whole number"),
        ({"algorithms": {"Ours": "kmaens"}}, "Did you mean 'kmeans'"),
        ({"algorithms": {"Ours": {"_target_": "own.Halves", "att": 1}}}, "Did you mean 'algorithm.at'"),
        ({"algorithms": {"Ours": {"_target_": "own.Halves", "search_space": {"att": [1]}}}}, "search_space.at'"),
        ({"algorithms": {"Ours": {"_target_": "own.Halves", "at": [1, 2]}}}, "could mean any of 2"),
        ({"focus": "Our"}, "Choose from: Cut, Ours"),
        ({"metric": "arii"}, "Did you mean 'ari'"),
        ({"spread": "se"}, "spread"),
        ({"include": "absent.R"}, "there is no file"),
        ({"include": "../x"}, "inside the study's folder"),
    ],
)
def test_a_mistake_is_refused_before_anything_is_written(project, cli, changes, message):
    file = project(**changes)
    (file.parent / "real.csv").write_text("x,label\n1.5,a\n2.5,b\n")
    ran = cli("study", f"file={file}")
    assert ran.code == 2 and message in ran.err and not (file.parent / "datasets").exists()


def test_real_files_are_imported_and_tuned_on_each_other_and_stay_private(project, no_pictures):
    file = project(
        datasets={"file": "real/*.csv", "label": "target"}, seeds=1, algorithms={"Ours": STUDY["algorithms"]["Ours"]}
    )
    (file.parent / "real").mkdir()
    for load in (load_iris, load_wine):
        load(as_frame=True).frame.to_csv(file.parent / "real" / f"{load.__name__[5:]}.csv", index=False)
    assert dpgen.study(file, dry_run=True).trials == 6 and not (file.parent / "datasets").exists()
    result = dpgen.study(file)
    tuned = result.runs[result.runs.tuned.notna()]
    assert {row.source[:4]: row.tuning["datasets"][0][:4] for row in tuned.itertuples()} == {
        "iris": "wine",
        "wine": "iris",
    }
    assert dpgen.study(file, dry_run=True).stored == 10
    assert not (result.folder / "source/real").exists()
    assert json.loads((result.folder / "environment.json").read_text())["data"] == ["real/*.csv"]


def test_a_report_replaces_only_its_own_files(project, no_pictures):
    small = {"algorithms": ["kmeans"], "focus": None, "tune": None, "seeds": [3, 5]}
    file = project(**small, include="private.txt")
    (folder := file.with_name("paper_report")).mkdir()
    (folder / "notes.txt").write_text("mine")
    with pytest.raises(dpgen.SpecError, match="holds other files"):
        dpgen.study(file)
    (folder / "notes.txt").unlink()
    assert set(dpgen.study(file).runs.seed) == {3, 5} and (folder / "source/private.txt").exists()
    (folder / "notes.txt").write_text("mine")
    dpgen.study(project(**small))
    assert (folder / "notes.txt").exists() and not (folder / "source/private.txt").exists()


def test_an_edited_module_is_seen_by_the_next_call(project, no_pictures):
    file = project(algorithms={"Ours": {"_target_": "own.Halves"}}, tune=None)
    assert dpgen.study(file).runs.ari.max() == 0
    file.with_name("own.py").write_text(OWN.replace("at=99.0", "at=0"))
    assert dpgen.study(file).runs.ari.min() == 1


def test_a_study_runs_through_a_launcher(project, cli, no_pictures):
    file = project(algorithms={"Ours": {"_target_": "own.Halves"}}, seeds=1)
    rows = cli("study", f"file={file}", "out=elsewhere", "hydra/launcher=joblib", "json=true").rows
    assert [row["ari"] for row in rows] == [0, 0, 1, 1]
    assert len(dpgen.load_results("elsewhere")) == len(pd.read_csv(file.parent / "paper_report/results.csv")) == 4


def test_lists_are_grids(tmp_path):
    algorithms = {"kmeans": {"n_clusters": [2, 3]}, "Ward": "agglomerative"}
    runs = dpgen.benchmark([{"n": 30, "base": {"sigma": [0.1, 0.2]}}] * 2, algorithms, out=tmp_path)
    assert list(runs.algorithm) == ["kmeans", "kmeans", "Ward"] * 2
    assert list(runs.k_found[:2]) == [2, 3] and list(runs["base.sigma"]) == [0.1] * 3 + [0.2] * 3


@pytest.mark.skipif(not (shutil.which("Rscript") and shutil.which("pdflatex")), reason="needs R's mclust and LaTeX")
def test_the_worked_example_ends_in_a_compiled_table(cli, tmp_path):
    shutil.copytree(EXAMPLE, tmp_path, dirs_exist_ok=True)
    keys = yaml.safe_load(Path("paper.yaml").read_text())
    keys["datasets"] |= {"shape": "gaussian", "n": 100}
    Path("paper.yaml").write_text(yaml.safe_dump(keys | {"seeds": 2, "tune": {"trials": 2, "seeds": 1}}))
    ran = cli("study", "file=paper.yaml")
    assert ran.code == 0, ran.out + ran.err
    results = pd.read_csv("paper_report/results.csv")
    assert results[results.algorithm == "mclust"].ari.mean() > 0.7  # the data are a Gaussian mixture
    assert Path("paper_report/report.html").exists() and list(Path("paper_report/figures").glob("*.pdf"))
    log = subprocess.run(["pdflatex", "-halt-on-error", "paper.tex"], capture_output=True, text=True, check=True).stdout
    assert "leaderboard.tex" in log and not re.search("Overfull", log)
