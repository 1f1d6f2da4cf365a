import json
import statistics
import subprocess
import sys

import pytest

CONTRACT = {
    "dataset",
    "n",
    "dim",
    "k_true",
    "algorithm",
    "status",
    "ari",
    "ami",
    "nca",
    "accuracy",
    "k_found",
}
CONTRACT |= {"seconds", "oracle_ari", "predictions"}


def reused(rows):
    return [row | {"reused": True} for row in rows]


def test_the_main_job(start, tmp_path):
    job = start("alpha=2", "n=500")
    out, err = job.communicate()
    assert (job.returncode, err) == (0, "")
    assert all(word in out for word in ("ARI", "Bayes-optimal", "converged", "datasets/dp-a2-normal-n500-d2-s0-"))
    assert [path.name for path in tmp_path.iterdir()] == ["datasets"]


def test_json_and_a_stored_dataset(cli):
    row = cli("n=100", "seed=3", "json=true").row
    assert row.keys() >= CONTRACT
    assert cli(f"data={row['dataset']}", "json=true").row == row | {"reused": True}
    assert "beside data=" in cli(f"data={row['dataset']}", "n=5").err


def test_a_star_in_data_sweeps_stored_datasets(cli):
    folders = [row["dataset"] for row in cli("generate", "n=40", "repeats=2", "out=a [b]", "json=true").rows]
    assert "matches 2 datasets" in cli("data=a [b]/dp-*").err
    assert [row["dataset"] for row in cli("-m", "data=a [b]/dp-*", "json=true").rows] == folders


def test_one_cluster_is_flagged(cli):
    assert "one cluster" in cli("alpha=1e-9", "n=50").out


@pytest.mark.parametrize("out", ["2024_01", "données (v2) [a=b], #1", "1e3", "null", "${x}", "a\\b 'c'"])
def test_paths_are_taken_as_typed(cli, tmp_path, out):
    assert cli("generate", f"out={out}", "-m", "n=10").code == 0
    assert [path.name for path in tmp_path.iterdir()] == [out]


def test_numbers_as_people_type_them(cli):
    assert len({cli("generate", f"n={n}", "json=true").row["dataset"] for n in ("1000", "1e3", "1_000")}) == 1


def test_every_field_of_a_base_can_be_set(cli):
    fields = ["base.mu0=[1,2]", "base.kappa=0.1", "base.nu=9", "base.psi=[[2,1],[1,2]]"]
    row = cli("generate", "base=niw", *fields, "json=true").row
    assert [row[f"base.{key}"] for key in ("mu0", "kappa", "nu", "psi")] == [[1, 2], 0.1, 9, [[2, 1], [1, 2]]]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("alpha=0", "alpha must be a positive number"),
        ("alpha=nan", "alpha must be"),
        ("alpha=two", "alpha must be"),
        ("n=2.5", "n must be a whole number"),
        ("n=", "n has no value"),
        ("n=1e14", "n must be"),
        ("n=9e12", "free"),
        ("n=9e12 shards=90000", "free"),
        ("dim=1e6", "dim must be"),
        ("seed=-1", "seed must be"),
        ("repeats=0", "repeats must be"),
        ("workers=0", "workers must be"),
        ("json=maybe", "json must be true or false"),
        ("clusters=501", "clusters must be"),
        ("alpha=1 clusters=3", "not both"),
        ("alpha=1e300 n=1e8", "limit of the cluster table"),
        ("base=niw base.nu=1", "base.nu must be above dim - 1"),
        ("base=anisotropic base.nu=3", "base.nu must be above dim + 1"),
        ("base=niw base.psi=[[1,2],[2,1]]", "positive definite"),
        ("base.mu0=[1,2,3]", "base.mu0 must be"),
        ("alhpa=2", "Did you mean 'alpha'"),
        ("+alhpa=2", "Did you mean 'alpha'"),
        ("++base.sigm=2", "Did you mean 'base.sigma'"),
        ("algorithm.n_component=2", "Did you mean 'algorithm.n_components'"),
        ("algorithm.n_components=0", "algorithm.n_components must be"),
        ("base=nwi", "Did you mean 'niw'"),
        ("bsae=niw", "Did you mean 'base'"),
        ("generat", "Did you mean 'generate'"),
        ("generate algorithm=bgm", "unknown key 'algorithm'"),
        ("n=5 oops", "not key=value"),
        ("--alpha 2", "key=value"),
        ("alpha=1,2", "add -m"),
        ("-m n=1,000", "n=1_000"),
        ("-m alpha=-1,-2", "alpha must be"),
        ("-m seed=range(0,1000000000)", "at most"),
        ("-m alpha=1,2 hydra/launcher=joblb", "joblb"),
        ("-m alpha=range(1,2,0)", "a step that is not 0"),
        ("-m alpha=range(1.0,inf)", "finite"),
        ("-m alpha=range(2,1)", "holds no values"),
        ("-m alpha=glob(*)", "config group"),
        ("-m base=glob(z*)", "holds no values"),
        ("-m alpha=interval(1,2)", "cannot be swept"),
        ("-m json=true,false", "json cannot be swept"),
        ("alpha=" + "[" * 500 + "]" * 500, "alpha must be"),
        ("alpha=${nowhere}", "'nowhere' not found"),
        ("alpha=${alpha}", "alpha"),
        ("alpha=???", "Missing mandatory value"),
        ("~alhpa", "removes nothing"),
        ("~n=7", "n is 500"),
        ("+hydra.launcher.n_jobs=2", "no launcher is chosen"),
        ("hydra.runtime.cwd=x", "hydra.runtime.cwd cannot be set"),
        ("hydra.job.env_copy=[NO_SUCH_VARIABLE]", "NO_SUCH_VARIABLE"),
        ("~hydra/launcher", "cannot be removed"),
        ("-m n=5,6 hydra/launcher=joblib hydra.launcher.n_jobs=${n}", "the swept n"),
        ("--resolve", "go with --cfg"),
        ("--config-name nowhere", "no nowhere.yaml"),
        ("--config-path nowhere", "must be a folder"),
        ("--cfg job --package bsae", "not in the config"),
        ("preprocess=[standardize] preprocess.pca.dim=2", "names no step"),
        ("shards=2 shard=0 algorithm=kmeans", "algorithm cannot go with shard="),
        ("gallery file=g.png out=pictures", "out=pictures would have no effect"),
        ("gallery file=g.png workers=0", "workers must be"),
        ("hydra/launcher=joblib hydra.launcher.n_jobs=0", "n_jobs must be"),
        ("data=nowhere", "does not exist"),
    ],
)
def test_bad_input_is_one_message_and_writes_nothing(cli, tmp_path, words, message):
    ran = cli(*words.split())
    assert (ran.code, ran.out) == (2, "")
    assert message in ran.err
    assert ran.err.count("\n") == 1
    assert not list(tmp_path.iterdir())


def test_a_sweep_ends_in_one_table_and_resumes(cli):
    rows = cli("alpha=1,3", "-m", "n=60", "repeats=3", "json=true").rows
    assert [(row["alpha"], row["seed"]) for row in rows] == [(a, s) for a in (1, 3) for s in range(3)]
    aris = [row["ari"] for row in rows[:3]]
    table = cli("-m", "alpha=1,3", "n=60", "seed=0,1", "repeats=2").out
    assert f"3/3  {statistics.mean(aris):.3f} ± {statistics.stdev(aris):.3f}" in table
    assert cli("-m", "alpha=1,3,5", "n=60", "seed=range(3)", "json=true").rows[:6] == reused(rows)


def test_a_failed_job_is_a_row(cli):
    ran = cli("-m", "base=niw", "base.nu=1,5,nan", "n=50", "json=true")
    assert ran.code == 1
    assert sorted(row["status"] for row in ran.rows) == ["failed", "failed", "ok"]
    assert all(row.keys() >= CONTRACT for row in ran.rows)
    assert "base.nu must be above" in cli("-m", "base=niw", "base.nu=1,5", "n=50").out


def test_joblib_gives_the_same_rows_and_leaves_no_litter(cli, start, tmp_path):
    words = ["-m", "alpha=1,2,3", "n=50", "json=true"]
    out, err = start(*words, "hydra/launcher=joblib").communicate()
    assert reused(map(json.loads, out.splitlines())) == cli(*words).rows
    assert err == ""
    assert len(list(tmp_path.iterdir())) == 1
    assert len(list((tmp_path / "datasets").iterdir())) == 3


def test_a_users_own_base_and_experiment(cli, tmp_path):
    (tmp_path / "mine/base").mkdir(parents=True)
    (tmp_path / "mine/experiment").mkdir()
    (tmp_path / "mine/experiment/small.yaml").write_text("# @package _global_\nn: 20\n")
    (tmp_path / "mine/base/line.yaml").write_text("_target_: on_a_line.Line\n")
    (tmp_path / "mine/on_a_line.py").write_text(
        "from dataclasses import dataclass\nfrom dpgen.model.components import Spherical\n"
        "@dataclass(frozen=True)\nclass Line:\n    sigma: float = 1\n    def draw(self, rng, count, dim):\n"
        "        return Spherical(rng.random((count, 1)).repeat(dim, 1), self.sigma)\n"
    )
    row = cli("generate", "--config-dir", "mine", "base=line", "base.sigma=2", "+experiment=small", "json=true").row
    assert (row["base"], row["base.sigma"], row["n"]) == ("Line", 2, 20)


@pytest.mark.parametrize(
    ("words", "heavy"), [(["--help"], "numpy hydra"), (["generate"], "pandas scipy sklearn numba dpgen.evaluation")]
)
def test_light_commands_stay_light(words, heavy, tmp_path):
    code = f"import sys; from dpgen.cli.main import main; main({words}); print(set({heavy.split()}) & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True).endswith("set()\n")
