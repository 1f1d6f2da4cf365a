import shutil
import subprocess
import sys
from pathlib import Path

import pytest

needs_awk = pytest.mark.skipif(not shutil.which("awk"), reason="needs awk and sh")


def test_a_class_by_target_and_by_a_yaml_file(cli):
    words = ["n=80", "json=true"]
    row = cli(*words, "algorithm._target_=sklearn.cluster.Birch", "algorithm.n_clusters=4").row
    assert (row["algorithm"], row["k_found"], row["given_k"]) == ("Birch", 4, False)
    Path("mine/algorithm").mkdir(parents=True)
    Path("mine/algorithm/told.yaml").write_text("_target_: sklearn.cluster.KMeans\nn_clusters: true_k\n")
    row = cli(*words, "--config-dir", "mine", "algorithm=told").row
    assert (row["algorithm"], row["k_found"], row["given_k"]) == ("told", row["k_true"], True)
    for more in ([], ["repeats=2"]):
        assert "told*" in cli("n=80", "--config-dir", "mine", "algorithm=told", *more).out


def test_an_edit_to_the_code_or_to_what_it_imports_runs_it_again(start, tmp_path):
    (tmp_path / "method.py").write_text(
        "def fit(X):\n    from tuning import K\n    print('chatter')\n    return [i % K for i in range(len(X))]\n"
    )
    lines = []
    for text in ("K = 2", "K = 2", "K = 3  # edited"):
        (tmp_path / "tuning.py").write_text(text)
        lines.append(start("n=30", "algorithm._target_=method.fit", "json=true").communicate()[0])
    assert lines[0].replace('"reused": false', '"reused": true') == lines[1] != lines[0]
    assert '"k_found": 3' in lines[2]
    assert lines[2].count("\n") == 1


def test_imports_are_not_timed(cli):
    Path("heavy.py").write_text("import time\ntime.sleep(0.6)\ndef fit(X):\n    return [0] * len(X)\n")
    assert cli("n=30", "algorithm._target_=heavy.fit", "timeout=0.5", "json=true").row["status"] == "ok"


@needs_awk
def test_a_program_sees_features_alone_and_its_edits_count(cli):
    script = Path("my fit (1).sh")
    script.write_text(
        'ls "$(dirname "$1")" > seen; head -1 "$1" >> seen; echo "$3" >> seen\n'
        'awk \'NR > 1 {print NR % 2}\' "$1" > "$2"\n'
    )
    words = ["n=40", "seed=5", "algorithm=command", f"algorithm.run=sh '{script}' {{input}} {{output}} {{seed}},{{k}}"]
    row = cli(*words, "json=true", "-m").row
    assert Path("seen").read_text().split() == ["input.csv", "x0,x1", f"5,{row['k_true']}"]
    assert (row["k_found"], row["given_k"]) == (2, True)
    script.write_text(script.read_text().replace("% 2", "% 3"))
    assert cli(*words, "json=true").row["k_found"] == 3


@needs_awk
@pytest.mark.parametrize(
    ("script", "status", "cause"),
    [
        ("echo no such package >&2; exit 4", "failed", "status 4: no such package"),
        ("true", "failed", "wrote nothing"),
        ('printf "1\\n2\\n" > "$2"', "failed", "40"),
        ("sleep 300", "timeout", "stopped after"),
    ],
)
def test_a_programs_fault_is_a_stored_row_and_the_sweep_goes_on(cli, script, status, cause):
    Path("fit.sh").write_text(script)
    words = ["algorithm=command", "algorithm.run=sh fit.sh {input} {output}", "timeout=1", "json=true"]
    ran = cli("-m", "n=40", "seed=0,1", *words)
    assert ran.code == 1
    assert [row["status"] for row in ran.rows] == [status] * 2
    assert cause in ran.rows[0]["reason"]
    assert len(list(Path("datasets").glob("*/runs/*/run.json"))) == 2


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["algorithm=command"], "must hold {input} and {output}"),
        (["algorithm=command", "algorithm.run=no-such-program {input} {output}"], "no program"),
        (["algorithm=command", "algorithm.run=cat {input} > {output}"], "no shell"),
        (["algorithm._target_=nowhere.Thing"], "cannot be imported"),
        (["algorithm._target_=fractions.Fraction"], "fit_predict"),
        (["algorithm._target_=sklearn.cluster.Birch", "algorithm.treshold=1"], "algorithm.threshold"),
        (["algorithm=kmeans", "algorithm.n_clusters=many"], "true_k"),
        (["timeout=0"], "timeout must be"),
    ],
)
def test_bad_algorithms_are_refused_before_anything_is_written(cli, words, message):
    ran = cli(*words)
    assert ran.code == 2
    assert message in ran.err
    assert not Path("datasets").exists()


def test_a_skip_is_no_failure_and_noise_is_shown(cli):
    ran = cli("n=300", "algorithm=spectral", "algorithm.max_rows=100")
    assert ran.code == 0
    assert "skipped" in ran.out
    assert "noise share" in cli("n=300", "algorithm=hdbscan").out


def test_the_hash_of_unchanged_code_is_the_same_in_every_process(tmp_path):
    """Else nothing would resume, and a report would take each run for another algorithm."""
    (tmp_path / "methods.py").write_text(
        "import dataclasses, logging, threading, numba, numpy as np\n"
        "from sklearn.base import BaseEstimator\n"
        "RNG, LOCK, LOG = np.random.default_rng(), threading.Lock(), logging.getLogger('x')\n"
        "class Estimator(BaseEstimator):\n"
        "    def fit(self, X, y=None, sample_weight=None):\n"
        "        return RNG, LOCK, LOG, super(), X in {'a', 'b', 'c'}\n"
        "@dataclasses.dataclass(frozen=True)\n"
        "class Frozen:\n    k: int = 2\n    def fit_predict(self, X):\n        return compiled(X)\n"
        "@numba.njit\ndef compiled(X):\n    return X[:, 0] > 0\n"
    )
    code = "from methods import *; from dpgen.evaluation.pipeline import as_pipeline as a\n"
    code += "print([a(x).record for x in (Estimator, Estimator(), Frozen, Frozen(), compiled)])"
    first, second = (subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path) for _ in range(2))
    assert first == second
