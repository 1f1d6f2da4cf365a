import multiprocessing
import os
import pickle
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import psutil
import pytest
from sklearn.cluster import AffinityPropagation

import dpgen
from dpgen.studies.tasks import side_by_side

pytestmark = pytest.mark.skipif(os.name != "posix", reason="uses signals")
DATA = dpgen.generate(n=50)
SLEEPER = [sys.executable, "-c", "import time; time.sleep(300)"]


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def is_gone(pid):
    try:
        return psutil.Process(int(pid)).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_a_timeout_stops_a_fit_that_holds_the_interpreter_and_all_its_children(tmp_path):
    record, sleeper = tmp_path / "pids", SLEEPER

    def stubborn(X):
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        bare = subprocess.Popen(sleeper, start_new_session=True, env={})
        orphan = subprocess.check_output("sleep 300 >/dev/null & echo $!", shell=True, start_new_session=True)
        record.write_text(f"{os.getpid()} {bare.pid} {int(orphan)}")
        sum(range(10**13))

    result = dpgen.evaluate(DATA, stubborn, timeout=1.5)
    assert (result.status, result.timeout, result.ari) == ("timeout", 1.5, None)
    wait_until(lambda: all(map(is_gone, record.read_text().split())))


@pytest.mark.parametrize(
    ("algorithm", "cause"),
    [
        (lambda X: os.kill(os.getpid(), signal.SIGKILL), "killed by SIGKILL"),
        (lambda X: os._exit(3), "exited with status 3"),
        (lambda X: sys.exit("gave up"), "gave up"),
        (lambda X: 1 / 0, "ZeroDivisionError"),
        (lambda X: [0, 1], "2 labels for 50 rows"),
        (lambda X: None, "one label a row"),
        (lambda X: [[0, 1], list(range(2, 50))], "lists a cluster's rows"),
    ],
)
def test_a_fault_is_a_result_with_its_cause(algorithm, cause):
    result = dpgen.evaluate(DATA, algorithm, isolate=True)
    assert result.status == "failed"
    assert cause in result.reason
    assert result.machine  # or a report filtered by machine would lose the failure


def test_peak_memory_is_the_fits_own():
    def taking(megabytes):
        return lambda X: np.ones(megabytes * 125_000 + 50)[:50].copy()

    assert dpgen.evaluate(DATA, taking(300), isolate=True).peak_memory_mb == pytest.approx(300, abs=20)
    assert dpgen.evaluate(DATA, taking(0), isolate=True).peak_memory_mb < 20


def test_memory_taken_in_small_pieces_counts_every_time_and_sleeping_children_do_not():
    def pieces(X):
        return [len([bytes(1000) + b"x" for _ in range(200_000)])] * len(X)

    def pool(X):
        with multiprocessing.get_context("fork").Pool(8) as children:
            children.map(time.sleep, [0.4] * 8)
        return [0] * len(X)

    assert [dpgen.evaluate(DATA, pieces, isolate=True).peak_memory_mb for _ in range(2)] == pytest.approx(
        [210] * 2, abs=20
    )
    assert dpgen.evaluate(DATA, pool, isolate=True).peak_memory_mb < 40


def test_an_error_keeps_its_traceback_and_a_warning_is_kept_too():
    def faulty(X):
        return np.linalg.inv(X)

    result = dpgen.evaluate(DATA, faulty, isolate=True)
    assert f"test_isolation.py, line {faulty.__code__.co_firstlineno + 1}" in result.reason
    assert "in faulty" in result.traceback
    result = dpgen.evaluate(DATA, AffinityPropagation(max_iter=5), isolate=True)
    assert (result.converged, result.warnings[0].partition(":")[0]) == (False, "ConvergenceWarning")


@pytest.mark.parametrize(("launcher", "how"), [("basic", "kill"), ("joblib", "kill"), ("joblib", "terminate")])
def test_killing_dpgen_kills_the_fit(start, tmp_path, launcher, how):
    more = ["-m", "seed=0,1", "hydra/launcher=joblib", "hydra.launcher.n_jobs=2"] if launcher == "joblib" else []
    (tmp_path / "slow.py").write_text(
        "import os, pathlib, time\n"
        "def fit(X):\n    pathlib.Path('pid').write_text(str(os.getpid()))\n    time.sleep(300)\n"
    )
    job, record = start("n=10", "algorithm._target_=slow.fit", *more), Path(tmp_path, "pid")
    wait_until(lambda: record.exists() and record.read_text())
    getattr(job, how)()
    job.wait(timeout=30)
    wait_until(lambda: is_gone(record.read_text()))


def test_a_request_that_cannot_be_loaded_fails_with_its_cause(monkeypatch):
    class Unloadable:
        def __reduce__(self):
            return int, ("stale",)

    monkeypatch.setattr(DATA, "features", Unloadable)
    assert "stale" in dpgen.evaluate(DATA, "kmeans", isolate=True).reason


def test_an_interrupt_also_stops_a_fit_that_had_not_begun():
    results = []

    def task(delay):
        if not delay:
            time.sleep(0.1)
            raise KeyboardInterrupt
        time.sleep(delay)
        results.append(dpgen.evaluate(DATA, lambda X: time.sleep(20), isolate=True))

    with pytest.raises(KeyboardInterrupt):
        list(side_by_side(task, [0, 0.4], lambda item: 2))
    assert not results


def test_a_loaded_dataset_is_whole_after_pickling(tmp_path):
    data = dpgen.load(dpgen.write(tmp_path, n=50))
    copy = pickle.loads(pickle.dumps(data))
    assert copy.folder == data.folder and (copy.posterior() == data.posterior()).all()
    assert dpgen.evaluate(copy, lambda X: data.labels, isolate=True).ari == 1
