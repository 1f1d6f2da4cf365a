"""What a user of Hydra expects: config files, experiments, interpolation, sweeps and launchers."""

import json
import math
import os
from fractions import Fraction
from pathlib import Path

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from dpgen.cli.interpolation import Resolver, escaped
from dpgen.cli.overrides import read_override

MINE = ("--config-dir", "mine")


def save(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text)


def experiment(text, name="x"):
    save(f"mine/experiment/{name}.yaml", f"# @package _global_\n{text}")
    return [*MINE, f"+experiment={name}"]


def shown(cli, *words, part="job"):
    ran = cli(*words, "--cfg", part)
    assert (ran.code, ran.err) == (0, "")
    return yaml.safe_load(ran.out)


@pytest.mark.parametrize(
    "text",
    [
        "n: 30\nalgorithm: kmeans",
        "n: 30\nalgorithm: {_target_: dpgen.evaluation.algorithms.kmeans.KMeans}",
        "defaults: [{algorithm: kmeans}, _self_]\nn: 30",
        "defaults: [{override algorithm: kmeans}]\nn: 30",
        "defaults: [run, {override algorithm: kmeans}, _self_]\nn: 30",
    ],
)
def test_a_config_file_needs_only_what_differs(cli, text):
    save("mine/own.yaml", text)
    words = ["--config-path", "mine", "--config-name", "own"]
    assert shown(cli, *words) == shown(cli, "n=30", "algorithm=kmeans")
    assert shown(cli, *words, "algorithm=dbscan", "base=niw") == shown(cli, "n=30", "algorithm=dbscan", "base=niw")


def test_where_a_config_file_is_found(cli):
    for path in ("own.yaml", "mine/other.yaml", "mine/generate.yaml"):
        save(path, "n: 30")
    for words in ("-cn own", "-cn mine/other.yaml", "-cd mine -cn other", "-cp mine generate"):
        assert shown(cli, *words.split())["n"] == 30
    save("data_only.yaml", "defaults: [generate, _self_]")
    assert shown(cli, "-cn", "data_only") == shown(cli, "-cn", "generate") == shown(cli, "generate")


def test_the_search_path(cli, tmp_path):
    experiment("n: 30")
    save("own.yaml", "hydra: {searchpath: ['file://mine']}")
    assert shown(cli, "-cn", "own", "+experiment=x")["n"] == 30
    assert shown(cli, "hydra.searchpath=[file://mine]", "+experiment=x")["n"] == 30
    save("mine/base/niw.yaml", "_target_: dpgen.NIW\nnu: 9")
    assert "both built in" in cli(*MINE, "base=niw").err
    assert shown(cli, "-cp", "mine", "base=niw")["base"]["nu"] == 9


@pytest.mark.parametrize("words", ["shape=counts", "like=shapes", "mixture.means=[[0],[9]] mixture.covariances=1"])
def test_the_printed_config_runs_again(cli, words):
    words = ["generate", "n=30", "json=true", *words.split()]
    save("saved.yaml", cli(*words, "--cfg", "job").out)
    assert cli("generate", "-cn", "saved").row == cli(*words).row


def test_a_key_in_a_file_counts_as_typed_even_at_its_default(cli):
    words = ["generate", "like=tables", "n=30", "json=true"]
    in_file = cli(*words, *experiment("defaults: [{override /shape: gaussian}]\ndim: 2")).row
    assert in_file == cli(*words, "dim=2", "shape=gaussian").row
    assert in_file["dim"] != cli(*words).row["dim"]
    assert "dim describes a dataset" in cli(f"data={in_file['dataset']}", *experiment("dim: 2")).err
    assert "Did you mean 'alpha'" in cli(*experiment("alhpa: 2")).err
    assert "base cannot go with" in cli("mixture.means=[[0]]", *experiment("defaults: [{override /base: normal}]")).err


def test_a_tilde_brings_the_default_back(cli):
    words = experiment("defaults: [{override /base: niw}]\nalpha: 5\nn: 30\nprior: {discount: 0.5}")
    assert shown(cli, *words, "~alpha", "~n=30", "~base", "~prior.discount") == shown(cli)
    assert cli("generate", *words, "~alpha", "~prior.discount", "clusters=3").code == 0


def test_interpolation_sees_typed_values(cli, tmp_path):
    assert cli("gallery", *experiment("file: ${out}/g.png\ndraws: 1\nn: 5"), "out=a\\b ${c}").code == 0
    assert (tmp_path / "a\\b ${c}/g.png").exists()
    words = experiment("size: 10\nn: ${size}\nout: o/${hydra:runtime.choices.base}-${hydra:job.num}-${alpha}")
    rows = cli("generate", *words, "size=20", "-m", "alpha=1,3", "json=true").rows
    assert [(row["n"], Path(row["dataset"]).parent.name) for row in rows] == [(20, "normal-0-1"), (20, "normal-1-3")]
    rows = cli("generate", "-m", "n=5,6", "out=${now:%f}", "json=true").rows
    (time,) = {Path(row["dataset"]).parent.name for row in rows}
    assert time.isdecimal()


@given(st.text("\\${}:a.?", max_size=12).filter(lambda text: text != "???"))
def test_escaped_text_is_left_as_it_is(text):
    assert Resolver()({"key": escaped(text), "copy": "${key}"}, {}) == {"key": text, "copy": text}


def test_cfg_resolve_package_and_info(cli):
    words = experiment("n: ${dim}")
    assert shown(cli, *words)["n"] == "${dim}"
    everything = shown(cli, *words, "--resolve", "dim=7", "hydra/launcher=submitit_slurm", part="all")
    assert (everything["n"], everything["hydra"]["launcher"]["name"]) == (7, "dpgen")
    assert shown(cli, part="hydra").keys() == {"hydra"}
    assert shown(cli, "base.sigma=2", "-p", "base") == {"_target_": "dpgen.Normal", "sigma": 2}
    info = cli(*words, "--info").out
    for text in ("JoblibLauncher", "/mine", "experiment: x", "${dim}"):
        assert text in info
    assert "experiment/x" in cli(*words, "--info", "defaults").out


def test_glob_and_sweeps_over_experiments(cli):
    rows = cli("generate", "-m", "n=9", "base=glob(n*,exclude=niw)", "prior=glob(*dp)", "json=true").rows
    assert [(row["base"], row["prior"]) for row in rows] == [("normal", "dp"), ("normal", "hdp")]
    experiment("n: 5", "a"), experiment("n: 6", "b")
    assert [row["n"] for row in cli("generate", *MINE, "-m", "+experiment=glob(*)", "json=true").rows] == [5, 6]
    assert shown(cli, *MINE, "+experiment=[a,b]")["n"] == 6
    experiment("defaults: [{override /hydra/launcher: joblib}]", "c")
    assert "hydra.launcher must be the same" in cli("generate", *MINE, "-m", "+experiment=a,c").err


@given(st.integers(-50, 50), st.integers(1, 60), st.integers(1, 9), st.sampled_from([10, 100, 1000]))
def test_a_range_is_exact_in_decimal(start, length, step, scale):
    word = f"x=range({start / scale},{(start + length) / scale},{step / scale})"
    exact = [float(Fraction(start + step * index, scale)) for index in range(math.ceil(length / step))]
    assert read_override(word, "run", True, []).values == exact


def test_a_sweep_in_a_file(cli):
    params = "n: 9\nhydra:\n  sweeper:\n    params:\n      alpha: range(0.1,0.4,0.1)\n      base: normal,niw\n"
    assert "add -m" in cli("generate", *experiment(params)).err
    words = ["generate", "json=true", *experiment(params + "  mode: MULTIRUN")]
    assert cli(*words).rows == cli("generate", "json=true", "n=9", "-m", "alpha=0.1,0.2,0.3", "base=normal,niw").rows
    assert [row["alpha"] for row in cli(*words, "alpha=5").rows] == [5, 5]
    assert [row["n"] for row in cli("generate", "-m", "+hydra.sweeper.params.n='5,6'", "json=true").rows] == [5, 6]


def test_one_experiment_runs_and_reports(cli):
    words = experiment("defaults: [{override /algorithm: kmeans}]\nout: o\nn: 30\nrepeats: 2\ntimeout: 60")
    for more in ([], ["n=31"], ["seed=5"], ["algorithm=agglomerative"]):
        assert cli(*words, *more).code == 0
    typed = cli("report", "out=o", "algorithm=kmeans", "n=30", "seed=0,1").out
    assert cli("report", *words).out == typed != cli("report", "out=o", "algorithm=kmeans").out


def test_an_experiment_reports_on_its_own_class_and_steps(cli):
    words = experiment("n: 30\nalgorithm: {_target_: sklearn.cluster.Birch, threshold: 0.7}\npreprocess: [standardize]")
    expected = {"n": [30], "algorithm": ["Birch"], "algorithm.threshold": [0.7], "preprocess": ["standardize"]}
    assert shown(cli, "report", *words)["where"] == expected
    assert shown(cli, "report", *words, "n!=1,2", "~n")["where"].keys() == expected.keys() - {"n"} | {"n!"}


def test_out_beside_data_must_be_true(cli):
    folder = cli("generate", "n=9", "out=o", "json=true").row["dataset"]
    assert cli("verify", f"data={folder}", "out=o").code == 0
    assert "would have no effect" in cli(f"data={folder}", "out=elsewhere").err
    assert cli("verify", *experiment("data: ${out}/dp-*"), "out=o").code == 0
    experiment("data: other/*", "y")
    assert "must be the same in all the jobs" in cli("verify", *MINE, "-m", "+experiment=x,y").err


@pytest.mark.parametrize(
    ("word", "text"),
    [
        ("hydra.run.dir=x", "hydra: {run: {dir: x}}"),
        ("hydra.sweep.dir=x", "hydra: {sweep: {dir: x}}"),
        ("hydra.output_subdir=x", "hydra: {output_subdir: x}"),
        ("hydra.verbose=true", "hydra: {verbose: true}"),
        ("hydra.sweeper.max_batch_size=2", "hydra: {sweeper: {max_batch_size: 2}}"),
        ("+hydra.callbacks.c._target_=a.B", "hydra: {callbacks: {c: {_target_: a.B}}}"),
        ("hydra/job_logging=stdout", "defaults: [{override /hydra/job_logging: stdout}]"),
    ],
)
def test_a_hydra_key_that_would_do_nothing_is_refused_by_name(cli, word, text):
    for ran in (cli(word), cli(*experiment(text))):
        assert ran.code == 2
        assert ran.err.startswith(f"dpgen: {word.lstrip('+').partition('=')[0]} cannot be set")


def test_the_usual_keys_against_litter_are_welcome(cli):
    text = "defaults: [{override /hydra/job_logging: disabled}]\nhydra: {run: {dir: .}, output_subdir: null}"
    assert cli("generate", "n=9", *experiment(text)).code == 0


@pytest.mark.parametrize("text", ["n: [", "- 1", "defaults: 3", "defaults: [own]", "defaults: [nowhere]", "n: &a [*a]"])
def test_a_bad_config_file_is_one_message(cli, text):
    save("own.yaml", text)
    ran = cli("-cn", "own")
    assert (ran.code, ran.err.count("\n")) == (2, 1)


def test_a_sweep_over_steps_and_their_fields(cli):
    save("steps.py", "from dataclasses import dataclass\nimport dpgen\n" + STEP)
    first = "{_target_:steps.First}"
    words = ["-m", "n=30", "dim=3", "algorithm=kmeans", f"preprocess=[],[{first}]", "preprocess.0.count=1,2"]
    rows = cli(*words, "json=true").rows
    assert [[step["count"] for step in row["preprocess"] or []] for row in rows] == [[], [], [1], [2]]
    steps = shown(cli, "preprocess.pca.dim=5", "preprocess=[standardize,pca]")["preprocess"]
    assert steps == ["standardize", {"name": "pca", "dim": 5}]


STEP = """
@dataclass(frozen=True)
class First(dpgen.Step):
    count: int = 3
    def fit_transform(self, X, given):
        return X[:, : self.count], lambda more: more[:, : self.count]
"""


def test_a_launcher_keeps_the_users_paths(start, tmp_path):
    job = start("generate", "-m", "alpha=1,2", "n=9", "hydra/launcher=joblib", "hydra.job.chdir=true", "out=x")
    assert (job.communicate()[1], job.returncode) == ("", 0)
    assert [path.name for path in tmp_path.iterdir()] == ["x"]
    assert len(list(tmp_path.glob("x/*/manifest.json"))) == len(list(tmp_path.glob("x/*"))) == 2


MEET = """
import os, pathlib, time
def fit(X, seed):
    pathlib.Path(f"{os.environ['GREETING']}{seed}").touch()
    while not os.path.exists(f"hello{1 - seed}"):
        time.sleep(0.01)
    return X[:, 0] > 0
"""


def test_a_launcher_in_a_file_runs_fits_side_by_side_and_says_so(cli, start):
    save("meet.py", MEET)
    text = """defaults: [{override /hydra/launcher: joblib}]
hydra: {launcher: {n_jobs: '${processes}'}, job: {env_set: {GREETING: hello}}}
algorithm: {_target_: meet.fit}"""
    words = [*experiment(text), "+processes=2", "-m", "seed=0,1", "n=9", "workers=1", "timeout=30", "json=true"]
    for reused in (False, True):
        out, err = start(*words, env=os.environ | {"OMP_NUM_THREADS": "1"}).communicate()
        rows = [json.loads(line) for line in out.splitlines()]
        assert [(row["status"], row["concurrent_fits"], row["reused"]) for row in rows] == [("ok", 2, reused)] * 2, err
