import contextlib
from functools import partial

from dpgen.checks import flag, whole
from dpgen.cli.commands import lines
from dpgen.cli.job import Job, Outcome, Task
from dpgen.cli.picturing import PROCESS_KEYS, refuse_sweep, scene_row, settings
from dpgen.cli.text_screen import TextScreen
from dpgen.cli.window import Window, open_window
from dpgen.evaluation.rows import Row
from dpgen.model.process import DirichletProcess
from dpgen.model.scene import Scene, most_points
from dpgen.reporting.pictures.stage import caption, view_of

PROMPT = "Enter draws a point, a number draws that many, x quits: "
LOOK_AHEAD = 300
"""Points that are drawn unseen at the start, to choose a frame that can then hold still."""


def tasks(job: Job) -> list[Task]:
    refuse_sweep(job)
    process = DirichletProcess(**settings(job, *PROCESS_KEYS))
    window = None if job["window"] is None else flag("window", job["window"])
    return [Task(partial(_demo, process, whole("seed", job["seed"], low=0), window))]


def _demo(process: DirichletProcess, seed: int, window: bool | None) -> list[Row]:
    most, n = most_points(process.dim), 0
    ahead = Scene.of(process, min(LOOK_AHEAD, most), seed)
    view = view_of([ahead])
    screen = open_window(view, caption(process, seed), window) or TextScreen()
    with contextlib.closing(screen):
        screen.show(ahead.first(0), view)
        while count := _ask(screen, most - n):
            if n + count > len(ahead.X):
                ahead = Scene.of(process, min(2 * (n + count), most), seed)
                view = view_of([ahead])
            n += count
            screen.show(ahead.first(n), view)
    return [scene_row(ahead.first(n))]


def _ask(screen: Window | TextScreen, room: int) -> int:
    """How many points to draw next; none means quit."""
    while True:
        print(PROMPT, end="", flush=True)
        try:
            line = screen.read()
        except KeyboardInterrupt:
            print()
            return 0
        if not line or line.strip().lower() == "x":
            return 0
        try:
            count = whole("points", float(line.strip() or 1))
        except ValueError:
            print("That is not a number of points.")
            continue
        if count <= room:
            return count
        print(f"There is room for {room:,} more points.")


def show(outcomes: list[Outcome]) -> str:
    return lines(outcomes, lambda row: "")
