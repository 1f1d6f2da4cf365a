"""A stored score is served only when nothing that made it has changed. Each method answers K clusters."""

import importlib
import json
import os
import shutil
import sys
from pathlib import Path

import pytest

import dpgen
from dpgen.evaluation import dependencies, isolation
from dpgen.evaluation.pipeline import as_pipeline
from dpgen.evaluation.results import stored_runs
from dpgen.evaluation.versions import outdated, split_superseded
from dpgen.storage.records import read_record, write_record
from dpgen.studies.study import Study

ANSWER = "[i % {} for i in range(len(X))]"


@pytest.fixture
def data(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)  # Python's own cache misses edits within a second
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    before = set(sys.modules)
    yield dpgen.load(dpgen.write("datasets", n=40))
    for name in set(sys.modules) - before:
        if str(tmp_path) in (getattr(sys.modules[name], "__file__", None) or ""):
            del sys.modules[name]


def module(name, text):
    Path(f"{name}.py").write_text(text)
    importlib.invalidate_caches()
    return importlib.import_module(name)


def follows(data, algorithm, change, **options):
    """Each change is seen, and without one the run is reused."""
    for k in (2, 3):
        change(k)
        first, second = (dpgen.evaluate(data, algorithm, **options) for _ in range(2))
        assert (first.reason, first.k_found, first.reused) == (None, k, False)
        assert (second.k_found, second.reused) == (k, True)


@pytest.mark.parametrize("timeout", [None, 60])
def test_a_variable_of_the_module(data, timeout):
    my = module("my", f"T = 1\ndef c(X):\n    return {ANSWER.format('T')}\n")
    follows(data, my.c, lambda k: setattr(my, "T", k), timeout=timeout)


@pytest.mark.parametrize(
    "text", ["import config\ndef c(X):\n    return {}\n", "def c(X):\n    import config\n    return {}\n"]
)
def test_a_variable_of_another_module(data, text):
    config, my = module("config", "T = 1"), module("my", text.format(ANSWER.format("config.T")))
    follows(data, my.c, lambda k: setattr(config, "T", k))


def test_an_object_a_class_attribute_and_a_replaced_helper(data):
    my = module(
        "my",
        "class Model:\n    extra = 0\n    def __init__(self):\n        self.k = 1\n"
        "MODEL = Model()\ndef helper():\n    return 0\n"
        f"def c(X):\n    return {ANSWER.format('(MODEL.k + Model.extra + helper())')}\n",
    )
    follows(data, my.c, lambda k: setattr(my.MODEL, "k", k))
    my.MODEL.k = 1
    follows(data, my.c, lambda k: setattr(my.Model, "extra", k - 1))
    my.Model.extra = 0
    follows(data, my.c, lambda k: setattr(my, "helper", lambda: k - 1))


def test_a_file_that_the_fit_reads_but_not_one_that_it_writes(data):
    def method(X, folder="settings"):
        with Path("calls.log").open("a") as log:
            log.write("called\n")
        return [i % json.loads(Path(folder, "k" + ".json").read_text()) for i in range(len(X))]

    Path("settings").mkdir()
    follows(data, method, lambda k: Path("settings/k.json").write_text(str(k)))
    assert Path("calls.log").read_text() == "called\n" * 2


@pytest.mark.parametrize("name", ["MY_K", "my_k"])
def test_an_environment_variable(data, monkeypatch, name):
    follows(data, lambda X: [i % int(os.environ[name]) for i in range(40)], lambda k: monkeypatch.setenv(name, str(k)))


def test_an_attribute_of_the_function(data):
    my = module("my", f"def c(X):\n    return {ANSWER.format('c.k')}\n")
    follows(data, my.c, lambda k: setattr(my.c, "k", k))


@pytest.mark.parametrize("folder", ["lib", "venv/site-packages"])
def test_a_helper_found_through_the_path_or_installed(data, monkeypatch, folder):
    Path(folder).mkdir(parents=True)
    monkeypatch.syspath_prepend(folder)

    def method(X):
        return [i % importlib.import_module("far_helper").K for i in range(len(X))]

    follows(data, method, lambda k: Path(folder, "far_helper.py").write_text(f"K = {k}"))


def test_a_fit_that_starts_a_process_runs_again_unless_it_is_vouched_for(data):
    def method(X):
        return [os.system("true")] * len(X)

    assert "process" in dpgen.evaluate(data, method).unseen
    assert not dpgen.evaluate(data, method).reused
    assert [dpgen.evaluate(data, method, version=v).reused for v in ("1", "1", "2")] == [False, True, False]


@pytest.mark.skipif(not shutil.which("sh"), reason="needs sh")
def test_a_program_runs_again_and_its_versions_are_not_mixed(cli):
    Path("run.sh").write_text('sh inner.sh "$1" > "$2"')
    words = ["n=30", "algorithm=command", "algorithm.run=sh run.sh {input} {output}"]
    for k, repeats in ((2, 3), (3, 2)):
        Path("inner.sh").write_text(f"awk 'NR > 1 {{print NR % {k}}}' \"$1\"")
        assert {row["k_found"] for row in cli(*words, f"repeats={repeats}", "json=true").rows} == {k}
    runs = dpgen.load_results()
    assert sorted(zip(runs.k_found, runs.superseded, strict=True)) == [(2, True), (3, False), (3, False)]
    assert "algorithm.version=" in cli(*words).out
    assert ["reused" in cli(*words, "algorithm.version=1").out for _ in range(2)] == [False, True]


def test_a_new_library_runs_a_built_in_again_and_the_version_last_used_is_current(data, monkeypatch):
    def current():
        (run,), older = split_superseded(stored_runs(Path("datasets"))[0])
        return run.algorithm.packages["scikit-learn"], len(older)

    installed = dpgen.evaluate(data, "kmeans").packages["scikit-learn"]
    with monkeypatch.context() as patch:
        patch.setattr(dependencies, "_installed_version", lambda name: "99")
        assert not dpgen.evaluate(data, "kmeans").reused
    assert current() == ("99", 1)
    assert dpgen.evaluate(data, "kmeans").reused
    assert current() == (installed, 1)


def test_a_built_in_is_known_by_its_source_and_that_of_the_estimator(tmp_path, monkeypatch):
    shutil.copytree(dependencies._PACKAGE, tmp_path / "dpgen", ignore=shutil.ignore_patterns("__pycache__"))
    monkeypatch.setattr(dependencies, "_PACKAGE", tmp_path / "dpgen")

    def hashes():
        return [dependencies._source_hash.__wrapped__(f"dpgen.evaluation.algorithms.{n}") for n in ("dpmm", "kmeans")]

    before = hashes()
    with (tmp_path / "dpgen/inference/settings.py").open("a") as file:
        file.write("EDITED = 1\n")
    assert [old == new for old, new in zip(before, hashes(), strict=True)] == [False, True]


def test_two_names_for_one_class_show_when_one_is_behind(data):
    my = module("my", f"T = 2\ndef c(X):\n    return {ANSWER.format('T')}\n")
    behind = dpgen.evaluate(data, my.c, name="a").run
    assert not outdated([behind, dpgen.evaluate(data, my.c, name="b").run])
    my.T = 3
    assert outdated([behind, dpgen.evaluate(data, my.c, name="b").run]) == {behind.algorithm.identity}


def test_a_score_that_a_run_lacks_is_computed_from_its_labels(data):
    result = dpgen.evaluate(data, "kmeans")
    path = Path(result.predictions).with_name("run.json")
    record = read_record(path)
    del record["scores"]["nca"]
    write_record(path, record)
    assert dpgen.load_results().nca[0] == result.nca > 0


def test_a_tighter_timeout_is_met_and_costs_no_finished_run(data):
    def slow(X):
        importlib.import_module("time").sleep(0.3)
        return [0] * len(X)

    assert [dpgen.evaluate(data, slow, timeout=t).status for t in (100, 0.01)] == ["ok", "timeout"]
    assert dpgen.evaluate(data, slow).reused


def test_other_workers_are_another_measurement(cli):
    rows = cli("-m", "workers=1,2", "n=60000", "algorithm=kmeans", "algorithm.n_init=1", "json=true").rows
    assert [(row["threads"], row["reused"]) for row in rows] == [(1, False), (2, False)]


@pytest.mark.parametrize("start_method", ["fork", "spawn"])
def test_a_fit_does_not_depend_on_those_before_it(data, cli, monkeypatch, start_method):
    isolation.stop_servers()
    monkeypatch.setattr(isolation, "START_METHOD", start_method)
    module(
        "my", "import numpy as np\nrng = np.random.default_rng(0)\ndef c(X):\n    return rng.integers(3, size=len(X))\n"
    )
    words = ["algorithm._target_=my.c", "n=40", "json=true"]
    assert cli(*words, "seed=2", "out=a").row["ari"] == cli(*words, "repeats=3", "out=b").rows[2]["ari"]
    isolation.stop_servers()


def test_python_and_the_command_line_share_one_cache(data, start):
    my = module(
        "my",
        "class Peaks:\n    def __init__(self, bins, width=2):\n        self.bins, self.w = bins, width\n"
        f"    def fit_predict(self, X):\n        return {ANSWER.format('self.bins')}\n",
    )
    assert dpgen.evaluate(data, my.Peaks(20, 2)).status == "ok"
    dpgen.evaluate(data, {"name": "kmeans", "n_init": 3})
    for words in (["algorithm._target_=my.Peaks", "algorithm.bins=20"], ["algorithm=kmeans", "algorithm.n_init=3"]):
        assert json.loads(start("n=40", *words, "json=true").communicate()[0])["reused"]
    assert list(dpgen.load_results()["algorithm.n_init"].dropna()) == [3]


def test_a_run_records_its_target_its_libraries_and_its_date(data):
    import sklearn.cluster

    result = dpgen.evaluate(data, sklearn.cluster.Birch(threshold=0.3))
    assert (result.target, result.arguments) == ("sklearn.cluster.Birch", {"threshold": 0.3})
    assert (result.packages["scikit-learn"], result.unseen) == (sklearn.__version__, None)
    assert result.created.startswith("20")


def test_a_damaged_run_or_a_stray_folder_spoils_no_other(data):
    damaged = Path(dpgen.evaluate(data, "kmeans").predictions).with_name("run.json")
    dpgen.evaluate(data, "hdbscan")
    damaged.write_text("{")
    (data.folder / "runs/.ipynb_checkpoints").mkdir()
    with pytest.warns(UserWarning, match=damaged.parent.name):
        assert list(dpgen.load_results().algorithm) == ["hdbscan"]


def notebook(text):
    """Runs a cell, and gives the variables."""
    variables = {"__name__": "__main__", "dpgen": dpgen}
    exec(text, variables)
    return variables


def current_counts():
    runs = dpgen.load_results()
    return sorted(runs[~runs.superseded].k_found)


def test_a_loop_over_settings_supersedes_nothing(data):
    cell = notebook(
        "class Mine:\n    def __init__(self, k):\n        self.k = k\n"
        f"    def fit_predict(self, X):\n        return {ANSWER.format('self.k')}\n"
        f"def make(k):\n    return lambda X: {ANSWER.format('k')}\n"
    )
    for cell["k"] in (2, 3):
        dpgen.evaluate(data, cell["Mine"](cell["k"]))
        dpgen.evaluate(data, cell["make"](cell["k"] + 2))
        dpgen.evaluate(data, lambda X, k=cell["k"] + 4: [i % k for i in range(len(X))])
    assert current_counts() == [2, 3, 4, 5, 6, 7]


def test_two_nameless_functions_are_refused_and_a_repeat_runs_once(data):
    with pytest.raises(dpgen.SpecError, match="both called <lambda>"):
        dpgen.benchmark(data, [lambda X: X[:, 0] > 0, lambda X: X[:, 1] > 0])
    assert len(dpgen.benchmark(data, ["kmeans", "kmeans"])) == 1


@pytest.fixture
def program(data):
    """It answers as many clusters as a file that dpgen does not see says."""
    Path("run.sh").write_text('awk -v k=$(cat k) \'NR > 1 {print NR % k}\' "$1" > "$2"')

    def run(k, seeds, **options):
        Path("k").write_text(str(k))
        for seed in seeds:
            dpgen.evaluate(data, dpgen.Command("sh run.sh {input} {output}"), seed=seed, **options)
        return current_counts()

    if not shutil.which("awk"):
        pytest.skip("needs awk")
    return run


def test_a_loop_that_meets_one_change_many_times_keeps_all_its_runs(program):
    assert program(2, range(4)) == [2] * 4
    assert program(3, range(3)) == [3] * 3
    assert program(4, [1]) == [4]


def test_a_program_that_broke_and_was_mended_is_a_new_version(program):
    program(2, range(2))
    program("0 --", [0])
    assert program(3, [0]) == [3]


def test_vouching_for_a_program_starts_a_new_version(program):
    program(2, range(2))
    assert program(3, [0], version="1") == [3]


def test_another_interpreter_is_another_version(program, monkeypatch):
    program(2, range(2))
    Path("bin").mkdir()
    Path("bin/sh").symlink_to(shutil.which("sh"))
    monkeypatch.setenv("PATH", f"{Path('bin').absolute()}{os.pathsep}{os.environ['PATH']}")
    assert program(3, [0]) == [3]


def test_a_file_that_each_fit_rewrites_is_no_version(data):
    def method(X):
        Path("calls").write_text(Path("calls").read_text() + "x")
        return [0] * len(X)

    Path("calls").touch()
    assert all("calls" in dpgen.evaluate(data, method, seed=seed).unseen for seed in range(2))
    assert current_counts() == [1, 1]


def test_going_back_to_an_earlier_file_makes_its_runs_current(data):
    def reader(X, stem="k"):
        return [i % int(Path(f"{stem}.txt").read_text()) for i in range(len(X))]

    for k, seed in ((2, 0), (3, 1), (2, 0)):
        Path("k.txt").write_text(str(k))
        reused = dpgen.evaluate(data, reader, seed=seed).reused
    assert (reused, current_counts()) == (True, [2])


def test_a_machine_that_lacks_a_library_supersedes_nothing(data, monkeypatch):
    dpgen.evaluate(data, "kmeans")
    monkeypatch.setattr(dependencies, "_installed_version", lambda name: dependencies.ABSENT)
    assert dpgen.evaluate(data, "kmeans").status == "skipped"
    dpgen.runs(prune=True)
    assert list(dpgen.load_results().status) == ["ok"]


def test_a_copy_does_not_make_a_run_of_format_1_the_latest(data):
    (sample,) = (Path(__file__).parents[2] / "datasets/samples").glob("trees-*")
    trees = dpgen.load(shutil.copytree(sample, f"copy/{sample.name}"))
    dpgen.evaluate(trees, lambda X: X[:, 1] > 0, name="halves")
    for record in trees.folder.glob("runs/*/run.json"):
        os.utime(record, (2**32, 2**32))
    runs = dpgen.load_results("copy").query("algorithm == 'halves'")
    assert list(runs.superseded) == list(runs.target.isna())
    assert len(runs) == 2


def test_every_argument_of_a_class_counts_and_its_random_state_does_not(data):
    my = module(
        "my",
        "import random\nclass Open:\n    def __init__(self, version=1, **more):\n        self.k = version + more['k']\n"
        "    def get_params(self, deep=True):\n        return {}\n"
        f"    def fit_predict(self, X):\n        return {ANSWER.format('self.k')}\n"
        "class Drawn:\n    def __init__(self, seed=None):\n        self.start = random.Random(seed).random()\n"
        "    def fit_predict(self, X):\n        return [random.randrange(9) for _ in X]\n",
    )
    settings = [{"k": 1}, {"k": 2}, {"k": 2, "version": 2}]
    assert [dpgen.evaluate(data, {"_target_": my.Open, **each}).k_found for each in settings] == [2, 3, 4]
    first, second = (dpgen.evaluate(data, my.Drawn) for _ in range(2))
    assert second.reused
    assert dpgen.evaluate(dpgen.generate(n=40), my.Drawn, isolate=True).ari == first.ari


def test_arguments_are_recorded_only_if_they_make_the_algorithm_again(data):
    my = module(
        "my",
        "class Peaks:\n    def __init__(self, bins, width=2, f=None):\n        self.bins, self.w = bins, width\n"
        "    def fit_predict(self, X):\n        return [0] * len(X)\n",
    )
    algorithms = [my.Peaks(20), my.Peaks(20, 5), my.Peaks(20).fit_predict, {"_target_": my.Peaks, "bins": 2, "f": abs}]
    assert [as_pipeline(each).record.arguments for each in algorithms] == [{"bins": 20}, None, None, None]


def test_a_dry_run_finds_the_runs_of_data_with_default_steps(tmp_path):
    cells = {"like": "cells", "n": 60, "dim": 20}
    dpgen.benchmark(cells, "kmeans", out=tmp_path)
    assert Study.of(cells, "kmeans", out=tmp_path).workload().stored == 1
