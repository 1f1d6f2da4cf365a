"""Nothing complete is lost, and nothing partial is trusted. DPGEN_KILLS=100 makes the first test thorough."""

import json
import os
import random
import shutil
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

import dpgen

SAMPLES = Path(__file__).resolve().parents[2] / "datasets/samples"
WORK = [
    ["generate", "-m", "n=3e5", "seed=range(12)"],
    ["generate", "-m", "n=2e5", "seed=range(4)", "shards=6", "shard=range(6)"],
    ["-m", "n=300", "alpha=1,2", "repeats=12", "algorithm._target_=numpy.argmax", "algorithm.axis=1"],
]


def finished(out):
    """When each complete dataset and run was written."""
    records = [*out.glob("[!.]*/manifest.json"), *out.glob("[!.]*/runs/[!.]*/run.json")]
    return {path: path.stat().st_mtime_ns for path in records}


def test_kills_at_random_moments(start, cli, tmp_path):
    rng, out, kills = random.Random(0), tmp_path / "datasets", int(os.environ.get("DPGEN_KILLS", "6"))
    for turn in range(kills):
        words = WORK[turn // 2 % len(WORK)]
        before, job = finished(out), start(*words, "json=true")
        for _ in range(rng.randint(1, 8)):  # so that the kill lands in the work, however slow the machine
            job.stdout.readline()
        time.sleep(rng.uniform(0, 0.02))
        job.kill()
        job.communicate()
        assert finished(out).items() >= before.items()
        assert all(cli("verify", f"data={folder}").code == 0 for folder in out.glob("[!.]*"))
        if turn % 2:
            kept = finished(out)
            assert cli(*words).code == 0
            assert finished(out).items() >= kept.items()
            assert not list(out.rglob(".*"))
            shutil.rmtree(out)


def test_each_truncated_file_is_named_with_what_to_do(cli):
    words = ["n=50", "outliers=0.1", "algorithm=kmeans"]
    folder = Path(cli(*words, "json=true").row["dataset"])
    files = [path for path in folder.rglob("*") if path.is_file()]
    assert len(files) == 6
    for path in files:
        whole = path.read_bytes()
        path.write_bytes(whole[: len(whole) // 2])
        for ran in (cli(*words), cli("verify", f"data={folder}")):
            assert ran.code != 0
            assert f"{path} is damaged" in ran.out + ran.err
            assert "Delete" in ran.out + ran.err
        path.write_bytes(whole)


def test_an_out_that_cannot_be_written(cli):
    Path("file").touch()
    ran = cli("out=file/datasets")
    assert ran.code == 2
    assert "cannot write" in ran.err


def in_small_disk(folder, script):
    """Runs a shell script with a 3 MB disk of its own on ./disk."""
    (folder / "disk").mkdir()
    mounted = ["unshare", "--map-root-user", "--mount", "sh", "-c"]
    mount = "mount -t tmpfs -o size=3m tmpfs disk"
    if not shutil.which("unshare") or subprocess.run([*mounted, mount], cwd=folder, capture_output=True).returncode:
        pytest.skip("cannot mount a private disk")
    script = f'{mount}; dpgen() {{ "{sys.executable}" -m dpgen "$@" 2>&1; echo "exit $?"; }}; {script}'
    return subprocess.run([*mounted, script], cwd=folder, capture_output=True, text=True).stdout


def test_a_disk_that_fills_and_one_that_is_read_only(tmp_path):
    # The points fit, so the early check passes; the table of 100,000 clusters then does not.
    out = in_small_disk(
        tmp_path,
        "dpgen generate out=disk; dpgen generate out=disk n=1e5 alpha=1e300; ls -A disk | wc -l;"
        "mount -o remount,ro disk; dpgen generate out=disk; dpgen generate out=disk seed=1",
    ).splitlines()
    assert [line for line in out if line.startswith("exit")] == ["exit 0", "exit 1", "exit 0", "exit 2"]
    assert "the disk is full" in out[2]
    assert out[4].strip() == "1"
    assert "Read-only" in out[7]


def test_the_samples_of_format_version_1_open_whole(cli):
    folders = sorted(SAMPLES.iterdir())
    assert len(folders) == 5
    for folder in folders:
        assert json.loads((folder / "manifest.json").read_text())["format_version"] == 1
        assert cli("verify", f"data={folder}").code == 0
        data, frame = dpgen.load(folder), pd.read_parquet(folder / "points.parquet")
        assert np.array_equal(data.X, frame.filter(like="x"))
        assert data.clusters["size"].sum() == (frame.label >= 0).sum()
        if "source" in data.spec:
            assert (data.class_names, len(data.ids)) == (["ash", "elm", "oak"], 45)
        else:
            assert (data.posterior()[np.arange(data.n), data.labels] > 0).all()
    runs = dpgen.load_results(SAMPLES).to_dict("records")
    assert sorted(run["algorithm"] for run in runs) == ["answer", "bgm", "dpmm", "halves", "quadrants"]
    for run in runs:
        truth, found = dpgen.load(run["dataset"]).labels, pd.read_parquet(run["predictions"]).label
        assert run["ari"] == pytest.approx(adjusted_rand_score(truth, found))
        stored = json.loads(Path(run["predictions"]).with_name("run.json").read_text())["result"]
        settings = stored.pop("parameters")
        assert {key: run[f"algorithm.{key}"] for key, value in settings.items() if value} == {
            key: value for key, value in settings.items() if value
        }
        assert all(run[key] == value for key, value in stored.items() if value is not None)
    assert cli("report", f"out={SAMPLES}", "file=all.md").code == 0
