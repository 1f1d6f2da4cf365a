"""Sweeps on a real Slurm, which scripts/slurm starts on loopback."""

import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

import dpgen

SCRIPT = Path(__file__).resolve().parents[2] / "scripts/slurm"
AVAILABLE = sys.platform == "linux" and os.geteuid() == 0 and shutil.which("slurmctld")
pytestmark = pytest.mark.skipif(not AVAILABLE, reason="needs Slurm's daemons, and root to start them")
SLURM = "hydra/launcher=submitit_slurm"


@pytest.fixture
def slurm(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("slurm")
    monkeypatch.setenv("SLURM_CONF", str(folder / "slurm.conf"))
    subprocess.run([SCRIPT, "start", folder], check=True)
    yield
    subprocess.run([SCRIPT, "stop", folder], check=True)


def test_a_cancelled_sweep_resumes_and_shards_join(slurm, start, cli, tmp_path):
    (tmp_path / "gated.py").write_text(
        "import os, pathlib, time\n"
        "def fit(X, seed):\n"
        "    print('fitting seed', seed, flush=True)\n"
        "    if seed == 1 and not pathlib.Path('open').exists():\n"
        "        os.kill(int(os.environ['SLURM_TASK_PID']), 9)\n"
        "    while seed == 0 and not pathlib.Path('open').exists():\n"
        "        pathlib.Path(f'waiting{seed}').write_text(os.environ['SLURM_ARRAY_JOB_ID'])\n"
        "        time.sleep(0.2)\n"
        "    return X[:, 0] > 0\n"
    )
    words = ["-m", "seed=0,1,2", "n=100", "algorithm._target_=gated.fit"]
    first, waiting, deadline = start(*words, SLURM, "json=true"), tmp_path / "waiting0", time.monotonic() + 120
    while not (array := waiting.exists() and waiting.read_text()):
        assert first.poll() is None, first.communicate()
        assert time.monotonic() < deadline
        time.sleep(0.1)
    subprocess.run(["scancel", "--signal=KILL", "--full", f"{array}_0"], check=True)
    rows = {row["seed"]: row for row in map(json.loads, first.communicate(timeout=120)[0].splitlines())}
    assert (first.returncode, [rows[seed]["status"] for seed in range(3)]) == (1, ["failed", "failed", "ok"])
    assert rows[1]["reason"].startswith("the job was lost")
    for seed in (0, 1):
        log = tmp_path / rows[seed]["reason"].rpartition("Its log: ")[2]
        assert log.name == f"{array}_{seed}_0_log.err"
        assert f"fitting seed {seed}" in log.read_text()

    (tmp_path / "open").touch()
    second = start(*words, SLURM)
    assert second.communicate(timeout=120)[0] == cli(*words).out.replace("reused 3", "reused 1")
    assert second.returncode == 0
    assert cli(*words, "json=true").rows[2] == rows[2] | {"reused": True}

    assert list(tmp_path.glob("datasets/launcher-logs/*")) == [log.parent]

    (tmp_path / "own.yaml").write_text(
        "defaults: [generate, {override hydra/launcher: submitit_slurm}]\n"
        "n: 2e5\nshards: 2\n"
        "hydra:\n"
        "  mode: MULTIRUN\n"
        "  sweeper: {params: {shard: 'range(0,2)'}}\n"
        "  launcher: {submitit_folder: '${out}/logs/%j', name: mine, setup: ['echo in $SLURM_JOB_NAME']}\n"
    )
    sharded = start("--config-name", "own", "json=true")
    (folder,) = {json.loads(line)["dataset"] for line in sharded.communicate(timeout=120)[0].splitlines()}
    assert np.array_equal(dpgen.load(folder).X, dpgen.generate(n=200_000).X)
    assert sum("in mine-" in file.read_text() for file in tmp_path.glob("datasets/logs/*/*.out")) == 2
    assert not list(tmp_path.glob("datasets/.*"))


def test_a_tuned_study_runs_on_slurm_and_ends_with_its_report(slurm, start, tmp_path):
    (folder := tmp_path / "project").mkdir()
    (folder / "own.py").write_text(
        "import os\ndef fit(X, at=99):\n    assert os.environ['SLURM_JOB_ID']\n    return X[:, 0] > at\n"
    )
    (folder / "paper.yaml").write_text(
        "datasets: {mixture.means: [[-9, 0], [9, 0]], n: 30}\n"
        "algorithms: {Ours: {_target_: own.fit, search_space: {at: [0]}}}\n"
        "tune: {trials: 2, seeds: 1}\n"
    )
    out, err = start("study", "file=project/paper.yaml", SLURM, "json=true").communicate(timeout=240)
    assert [json.loads(line)["ari"] for line in out.splitlines()] == [0, 1], err
    assert (folder / "paper_report/report.html").exists()
