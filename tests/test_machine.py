"""Limits that containers set, and the code paths of Windows and macOS, as far as Linux can walk them."""

import errno
import io
import json
import os
import platform
import signal
import subprocess
import tomllib
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest
from packaging.requirements import Requirement

import dpgen
from dpgen import machine
from dpgen.cli.terminal import write_line
from dpgen.evaluation import isolation, worker
from dpgen.evaluation.algorithms import command
from dpgen.evaluation.concurrency import counted_fit, counting_together

GB = 10**9


@pytest.fixture
def cgroups(tmp_path, monkeypatch):
    """Makes a machine of 16 cores and 64 GB, with the given control groups."""

    def forget():
        machine._control_groups.cache_clear()
        machine._cpu_limits.cache_clear()

    def make(own, files):
        for name, text in (files | {"own": own}).items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(f"{text}\n")
        forget()

    monkeypatch.setattr(machine, "CGROUPS", tmp_path)
    monkeypatch.setattr(machine, "OWN_CGROUPS", tmp_path / "own")
    monkeypatch.setattr(os, "sched_getaffinity", lambda pid: range(16), raising=False)
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=64 * GB))
    yield make
    forget()


V2_ABOVE = {
    "job/cpu.max": "250000 100000",
    "job/memory.max": 4 * GB,
    "job/memory.stat": f"anon {GB}\nfile {2 * GB}\nanon_thp {GB}",
    "job/step/cpu.max": "max 100000",
    "job/step/memory.max": "max",
}
V1_CONTAINER = {
    "cpu/cpu.cfs_quota_us": 300000,
    "cpu/cpu.cfs_period_us": 100000,
    "memory/memory.limit_in_bytes": 4 * GB,
    "memory/memory.stat": f"rss {GB}\ntotal_cache {2 * GB}\ntotal_rss {GB}",
}
V1_UNLIMITED = {"cpu/cpu.cfs_quota_us": -1, "cpu/cpu.cfs_period_us": 100000, "memory/memory.limit_in_bytes": 2**63 - 1}


@pytest.mark.parametrize(
    ("own", "files", "cores", "free"),
    [
        ("0::/job/step", V2_ABOVE, 3, 3),
        ("4:cpu,cpuacct:/docker/a\n3:memory:/docker/a\n1:name=systemd:/", V1_CONTAINER, 3, 3),
        ("4:cpu,cpuacct:/\n3:memory:/", V1_UNLIMITED, 16, 64),
        ("0::/other", V2_ABOVE, 16, 64),
    ],
)
def test_the_limits_of_control_groups_hold(cgroups, own, files, cores, free):
    cgroups(own, files)
    assert (machine.core_count(), machine.free_memory()) == (cores, free * GB)


def test_omp_num_threads_limits_threads_and_not_cores(cgroups, monkeypatch):
    cgroups("0::/", {})
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    assert (machine.thread_count(), machine.thread_count(4), machine.core_count()) == (1, 4, 16)
    with machine.held_to(2):
        assert machine.thread_count() == 2
    assert os.environ["OMP_NUM_THREADS"] == "1"


def test_fits_count_each_other_through_a_folder(tmp_path):
    with counting_together(tmp_path, 3):
        with counted_fit() as long:
            for _ in range(2):
                with counted_fit() as short:
                    assert short() == 2
            assert long() == 2
        with counted_fit() as alone:
            assert alone() == 1
    assert not list(tmp_path.iterdir())


def test_a_name_that_the_terminal_cannot_show(start, tmp_path):
    (tmp_path / "a.csv").write_text("長さ,幅\n1,2\n3,5\n4,7\n", encoding="utf-8")
    job = start(
        "import", "file=a.csv", "label=none", env=os.environ | {"PYTHONIOENCODING": "cp1252"}, encoding="cp1252"
    )
    assert json.dumps("幅").strip('"') in job.communicate()[0]
    assert job.returncode == 0


@pytest.mark.parametrize(
    ("system", "line", "words"),
    [
        (
            "win32",
            r'"C:\Program Files\R.exe" --file="D:\a b\fit.R"',
            [r"C:\Program Files\R.exe", r"--file=D:\a b\fit.R"],
        ),
        ("win32", r"C:\R\R.exe \\host\fit#1.R", [r"C:\R\R.exe", r"\\host\fit#1.R"]),
        ("linux", r"R a\ b.R '#c'", ["R", "a b.R", "#c"]),
    ],
)
def test_a_programs_line_is_split_as_its_system_would(monkeypatch, system, line, words):
    monkeypatch.setattr(command, "sys", SimpleNamespace(platform=system))
    monkeypatch.setattr(command.shutil, "which", lambda name: name)
    assert command.Command(line + " {input} {output}")._words == [*words, "{input}", "{output}"]


@pytest.mark.parametrize(("code", "is_pipe"), [(errno.EINVAL, True), (errno.ENOSPC, False)])
def test_windows_calls_a_broken_pipe_an_invalid_argument(code, is_pipe):
    class Closed(io.StringIO):
        def flush(self):
            raise OSError(code, os.strerror(code))

    with pytest.raises(OSError) as raised:
        write_line("text", Closed())
    assert isinstance(raised.value, BrokenPipeError) == is_pipe


def test_on_windows_ctrl_c_does_not_reach_the_server(monkeypatch):
    def refuse(*words, **options):
        raise RuntimeError(options["creationflags"], options["env"]["TMPDIR"])

    monkeypatch.setattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0x200, raising=False)
    monkeypatch.setattr(subprocess, "Popen", refuse)
    with pytest.raises(RuntimeError) as raised:
        isolation._Connection(keeps_modules=False)
    flags, folder = raised.value.args
    Path(folder).rmdir()
    assert flags == 0x200


def test_on_windows_ctrl_break_does_not_end_the_server(monkeypatch, tmp_path):
    handlers = {}
    monkeypatch.setattr(signal, "SIGBREAK", 21, raising=False)
    monkeypatch.setattr(signal, "signal", handlers.__setitem__)
    monkeypatch.setattr(worker, "_Server", lambda: SimpleNamespace(spawn=None, kill=None, input=[], running={}))
    worker.serve(str(tmp_path / "root"), "spawn")
    monkeypatch.undo()
    assert handlers[21] == signal.SIG_IGN


def test_a_dead_server_is_not_taken_for_process_zero(monkeypatch):
    """On Windows and macOS that is the kernel, and every process is its descendant."""
    killed = []

    class Kernel:
        pid, info = 0, property(lambda self: {"environ": None})

        def children(self, recursive):
            return []

        def kill(self):
            killed.append(self.pid)

    kernel = Kernel()
    monkeypatch.setattr(psutil, "process_iter", lambda attributes: [kernel])
    server = isolation._Connection(keeps_modules=False)
    server._process.kill()
    server._process.wait()
    server.stop()
    assert not killed


def test_a_fit_without_forking(monkeypatch):
    monkeypatch.setattr(isolation, "START_METHOD", "spawn")
    monkeypatch.setattr(isolation, "_servers", {})
    data = dpgen.generate(n=20)

    def fit(X):
        assert os.environ["TEMP"] == os.environ["TMP"] == os.environ["TMPDIR"]
        return data.labels

    try:
        assert dpgen.evaluate(data, fit, timeout=60).ari == 1
    finally:
        isolation.stop_servers()


def test_apple_chips_are_told_apart(monkeypatch):
    monkeypatch.setattr(platform, "system", lambda: "Darwin")
    monkeypatch.setattr(subprocess, "run", lambda words, **options: SimpleNamespace(stdout="Apple M2 Pro\n"))
    assert machine.machine_name.__wrapped__().startswith("Apple M2 Pro, ")


@pytest.mark.parametrize(
    ("system", "chip", "is_capped"),
    [("darwin", "x86_64", True), ("darwin", "arm64", False), ("linux", "x86_64", False)],
)
def test_intel_macs_get_the_last_numba_with_wheels(system, chip, is_capped):
    project = tomllib.loads((Path(__file__).resolve().parents[1] / "pyproject.toml").read_text())["project"]
    here = {"sys_platform": system, "platform_machine": chip}
    needs = [need for need in map(Requirement, project["dependencies"]) if need.name == "numba"]
    allowed = [need.specifier for need in needs if not need.marker or need.marker.evaluate(here)]
    assert all("0.62.1" in versions for versions in allowed)
    assert any("0.63.0" not in versions for versions in allowed) == is_capped
