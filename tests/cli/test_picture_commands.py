import io
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from matplotlib.backend_bases import CloseEvent, KeyEvent

import dpgen
from dpgen.cli.window import Window
from dpgen.evaluation.runner import score_labels
from dpgen.model.scene import Scene
from dpgen.reporting.pictures.stage import view_of

TITLE = r"^N = (\d+), #means = (\d+), #clust = (\d+)$"


@pytest.fixture
def demo(cli, monkeypatch):
    def run(keys, *words):
        monkeypatch.setattr(sys, "stdin", io.StringIO(keys))
        monkeypatch.setenv("COLUMNS", "80")
        return cli("demo", *words)

    return run


def test_plot_draws_the_latest_run_unless_told(cli):
    data = dpgen.load(dpgen.write("datasets", n=40))

    def run_drawn(*words):
        return cli("plot", f"data={data.folder}", "file=a.svg", "json=true", *words).row["run"]

    assert run_drawn() is None
    older = Path(score_labels(data, data.labels, "older").predictions).parent
    os.utime(older / "run.json", (0, 0))
    score_labels(data, 0 * data.labels, "newer")
    assert run_drawn().startswith("newer-")
    assert "newer: 1 cluster, ARI 0.000" in Path("a.svg").read_text()
    assert run_drawn(f"run={older}") == run_drawn("run=older") == older.name
    assert run_drawn("run=none") is None
    assert "Did you mean 'older'" in cli("plot", f"data={data.folder}", "file=b.png", "run=oldr").err


@pytest.mark.parametrize("alphas", ["0.5,7", "[0.5,7]"])
def test_gallery_takes_a_list_of_alphas(cli, alphas):
    row = cli("gallery", f"alpha={alphas}", "draws=1", "n=2e1", "base=niw", "file=a.svg", "json=true").row
    assert row == {"dataset": None, "n": 20, "dim": 2, "k_true": None, "file": "a.svg"}
    assert re.findall(r"α = ([\d.]+)", Path("a.svg").read_text(encoding="utf-8")) == ["0.5", "7"]


def test_demo_and_film_show_the_same_draw(cli, demo):
    film = cli("animate", "n=400", "frames=2", "alpha=9", "seed=3", "file=a.gif", "json=true").row
    assert film == demo("399\n\n", "alpha=9", "seed=3", "json=true").row | {"file": "a.gif"}
    assert film["means"] > film["k_true"] > 9


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("plot file=a.png", "data=PATH"),
        ("gallery", "file=PATH"),
        ("gallery file=a.gif", ".png"),
        ("gallery file=a.png alpha=2,-1", "alpha"),
        ("gallery file=a.png draws=1000", "draws"),
        ("gallery file=a.png -m seed=1,2", "swept"),
        ("gallery file=a.png clusters=3", "unknown key"),
        ("animate file=a.png", ".gif"),
        ("animate file=new/a.gif n=1e9", "n must"),
        ("animate file=a.gif alpha=1e12", "lower alpha"),
        ("demo window=maybe", "true or false"),
        ("demo base=niw base.nu=0.5", "base.nu"),
    ],
)
def test_bad_input_writes_nothing(cli, line, cause):
    ran = cli(*line.split())
    assert (ran.code, ran.out, list(Path().iterdir())) == (2, "", [])
    assert cause in ran.err


def test_demo_keys(demo):
    ran = demo("\n 41 \nhelp\n-3\n2.5\nnan\n1e9\n\nx\n5\n")
    assert ran.code == 0
    assert [int(n) for n, _, _ in re.findall(TITLE, ran.out, re.M)] == [0, 1, 42, 43]
    assert ran.out.count("not a number of points") == 4
    assert "room for 999,958 more" in ran.out


@pytest.mark.parametrize("dim", [1, 2, 5])
def test_a_pipe_gets_the_stick_and_the_points_as_plain_text(demo, dim):
    out = demo("3\n", f"dim={dim}", "seed=1").out
    scene = Scene.of(dpgen.DirichletProcess(dim=dim), 3, 1)
    marker, stick = re.findall(r"^( +v)\n(\[.*\])$", out, re.M)[-1]
    assert stick[len(marker) - 1] == chr(ord("a") + scene.labels[-1])
    assert stick.count("a") == pytest.approx(scene.weights[0] * (len(stick) - 2), abs=1)
    assert stick.count(" ") == pytest.approx((1 - scene.weights.sum()) * (len(stick) - 2), abs=1)
    drawn = "".join(re.findall(r"^\|(.*)\|$", out, re.M)).replace(" ", "")
    assert set(drawn.lower()) == {chr(ord("a") + k) for k in range(len(scene.means))}
    assert "\x1b" not in out


def test_without_a_display_a_window_is_refused(start):
    process = start("demo", "window=true", stdin=subprocess.DEVNULL, env=os.environ | {"MPLBACKEND": "agg"})
    assert "needs a display" in process.communicate()[1]
    assert process.returncode == 2


@pytest.mark.filterwarnings("ignore:.*non-interactive")
def test_a_window_takes_lines_from_its_keys_and_from_the_terminal(monkeypatch):
    from matplotlib import pyplot

    pyplot.switch_backend("agg")
    reader, writer = os.pipe()
    with os.fdopen(reader) as stdin, os.fdopen(writer, "w") as terminal:
        monkeypatch.setattr(sys, "stdin", stdin)
        figure = pyplot.figure()
        window = Window(figure, view_of([Scene.of(dpgen.DirichletProcess(), 5, 0)]), "")
        for key in ["4", "7", "backspace", "2", "enter", "enter", "x"]:
            figure.canvas.callbacks.process("key_press_event", KeyEvent("key_press_event", figure.canvas, key))
        figure.canvas.callbacks.process("close_event", CloseEvent("close_event", figure.canvas))
        assert [window.read() for _ in range(4)] == ["42\n", "\n", "x", ""]
        terminal.write("7\n")
        terminal.close()
        assert [window.read(), window.read()] == ["7\n", ""]
    window.close()
    assert not pyplot.get_fignums()
