import json
import os
import signal
import subprocess
import sys
import time

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pytest

import dpgen

posix = pytest.mark.skipif(os.name != "posix", reason="uses signals and resource limits")


def test_pandas_polars_and_duckdb_read_the_files(tmp_path):
    options = {"n": 5000, "dim": 3, "base": dpgen.Anisotropic()}
    folder, data = dpgen.write(tmp_path, **options), dpgen.generate(**options)
    points = folder / "points.parquet"
    frame = pd.read_parquet(points)
    assert frame.dtypes.astype(str).to_dict() == {
        "x0": "float64",
        "x1": "float64",
        "x2": "float64",
        "label": "int32",
    }
    assert frame.attrs == data.spec
    assert (frame.attrs["alpha"], frame.attrs["base"]) == (2, "anisotropic")
    expected = np.column_stack([data.X, data.labels])
    for table in (frame, pl.read_parquet(points), duckdb.read_parquet(str(points)).df()):
        assert np.array_equal(table.to_numpy(), expected)
    clusters = pd.read_parquet(folder / "clusters.parquet")
    assert list(clusters)[:4] == ["label", "size", "weight", "mean"]
    assert clusters["size"].tolist() == np.bincount(data.labels).tolist()
    assert np.array_equal(np.stack(clusters["covariance"][1]), data.table["covariance"][1])


def test_the_folder_names_the_spec_and_nothing_else(tmp_path):
    folder = dpgen.write(tmp_path, alpha=2, n=500)
    assert folder.name.startswith("dp-a2-normal-n500-d2-s0-")
    written = (folder / "points.parquet").stat().st_mtime_ns
    assert dpgen.write(tmp_path, alpha=2.0, n=5e2, workers=1, base=dpgen.Normal(mu0=0)) == folder
    assert (folder / "points.parquet").stat().st_mtime_ns == written
    assert dpgen.write(tmp_path, alpha=2.0000001) != folder != dpgen.write(tmp_path, base=dpgen.Normal(sigma=0.31))
    assert len(list(tmp_path.iterdir())) == 3


@pytest.mark.parametrize("name", ["points.parquet", "clusters.parquet"])
def test_any_flipped_bit_is_caught(name, tmp_path):
    folder = dpgen.write(tmp_path, n=200)
    path = folder / name
    original = path.read_bytes()
    for position in np.random.default_rng(0).integers(len(original), size=150):
        path.write_bytes(original[:position] + bytes([original[position] ^ 4]) + original[position + 1 :])
        with pytest.raises(dpgen.DamagedError):
            dpgen.load(folder)


def test_page_checksums_are_verified_before_any_row_is_handed_out(tmp_path):
    folder = dpgen.write(tmp_path, n=10**6)
    with (folder / "points.parquet").open("r+b") as file:
        file.seek(5000)
        file.write(b"damage")
    with pytest.raises(dpgen.DamagedError, match="page"):
        next(dpgen.load(folder, lazy=True).batches())


def test_an_edited_or_newer_manifest_is_refused(tmp_path):
    path = dpgen.write(tmp_path) / "manifest.json"
    manifest = json.loads(path.read_text())
    for change, message in (({"k_true": 3}, "was changed"), ({"format_version": 99}, "upgrade dpgen")):
        path.write_text(json.dumps(manifest | change))
        with pytest.raises(dpgen.SpecError, match=message):
            dpgen.load(path.parent)


def wait_for_points(folder):
    deadline = time.monotonic() + 60
    while not list(folder.glob("datasets/.staging/*/points.parquet")):
        assert time.monotonic() < deadline
        time.sleep(0.002)


@posix
@pytest.mark.parametrize("how", ["SIGKILL", "SIGINT", "SIGTERM"])
def test_a_stopped_job_leaves_nothing_and_harms_nothing(how, start, tmp_path):
    kept = dpgen.write(tmp_path / "datasets", n=10)
    job = start("generate", "n=1e8", preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler))
    wait_for_points(tmp_path)
    job.send_signal(getattr(signal, how))
    assert "Traceback" not in job.communicate()[1]
    assert list(tmp_path.glob("datasets/dp-*")) == [kept]
    assert (tmp_path / "datasets/.staging").exists() == (how == "SIGKILL")
    dpgen.write(tmp_path / "datasets", n=10)
    assert list((tmp_path / "datasets").iterdir()) == [kept]
    assert dpgen.load(kept).n == 10


@posix
def test_a_write_that_runs_out_of_room_leaves_nothing(start, tmp_path):
    import resource

    job = start("generate", "n=1e6", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (10**6, 10**6)))
    out, err = job.communicate()
    assert job.returncode == 1
    assert "failed" in out
    assert "Traceback" not in err
    assert not list((tmp_path / "datasets").iterdir())


def test_only_dpgens_own_leftovers_are_removed(tmp_path):
    for name in ("mine", "0123abcd-77-0123abcd"):
        (tmp_path / ".staging" / name).mkdir(parents=True)
        os.utime(tmp_path / ".staging" / name, (0, 0))
    dpgen.write(tmp_path)
    assert os.listdir(tmp_path / ".staging") == ["mine"]  # noqa: PTH208


def test_jobs_that_race_for_one_dataset_all_succeed(start, tmp_path):
    jobs = [start("generate", "n=2e6", "json=true") for _ in range(8)]
    folders = {json.loads(job.communicate()[0])["dataset"] for job in jobs}
    assert [job.returncode for job in jobs] == [0] * 8
    assert [tmp_path / folder for folder in folders] == list((tmp_path / "datasets").iterdir())
    assert dpgen.load(tmp_path / folders.pop()).n == 2_000_000


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_memory_does_not_grow_with_n(tmp_path):
    code = "import dpgen, shutil; shutil.rmtree(dpgen.write('.', n=2e7, dim=4))"
    code += "; print(open('/proc/self/status').read())"
    status = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True)
    assert int(status.split("VmHWM:")[1].split()[0]) < 300_000  # kB; the data are 720 MB
