"""The demo in a live window. Keys are taken from the window and from the terminal alike."""

import os
import queue
import sys
import threading
from typing import Any

from dpgen.errors import SpecError
from dpgen.model.scene import Scene
from dpgen.reporting.pictures.colours import FAINT
from dpgen.reporting.pictures.projection import Projection
from dpgen.reporting.pictures.stage import draw_scene, set_stage


def open_window(view: Projection, heading: str, wanted: bool | None) -> "Window | None":
    """A window if one is ``wanted``; when that is unset, if a person at a display would see it."""
    remote = "SSH_CONNECTION" in os.environ and "DISPLAY" not in os.environ
    if wanted is False or (wanted is None and (remote or not (sys.stdin.isatty() and sys.stdout.isatty()))):
        return None
    from matplotlib import pyplot

    with pyplot.rc_context({"toolbar": "none"}):
        figure = pyplot.figure("dpgen demo")
    if figure.canvas.required_interactive_framework:
        return Window(figure, view, heading)
    pyplot.close(figure)
    if wanted:
        raise SpecError("window=true needs a display, and a toolkit that matplotlib can use, such as Tk or Qt")
    return None


class Window:
    def __init__(self, figure: Any, view: Projection, heading: str) -> None:
        self._canvas, self._ax = figure.canvas, set_stage(figure, view, heading)
        self._typed = figure.text(0.98, 0.98, "", ha="right", va="top", color=FAINT, size="x-large")
        self._lines: queue.SimpleQueue[str] = queue.SimpleQueue()
        self._canvas.mpl_disconnect(self._canvas.manager.key_press_handler_id)  # its keys rescale the axes
        self._canvas.mpl_connect("key_press_event", self._press)
        self._closing = self._canvas.mpl_connect("close_event", lambda _: self._enter(""))
        self._canvas.manager.show()
        threading.Thread(target=self._listen, daemon=True).start()

    def show(self, scene: Scene, view: Projection) -> None:
        draw_scene(self._ax, scene, view)
        self._canvas.draw_idle()
        print(scene.title)

    def read(self) -> str:
        """The next line, or "" at the end of input. The window stays alive meanwhile."""
        self._canvas.flush_events()
        while self._lines.empty():
            self._canvas.start_event_loop(0.03)
        return self._lines.get()

    def close(self) -> None:
        from matplotlib import pyplot

        self._canvas.mpl_disconnect(self._closing)
        pyplot.close(self._canvas.figure)

    def _listen(self) -> None:
        # Unbuffered: Python aborts on exit if a thread is still waiting inside sys.stdin.
        with open(sys.stdin.fileno(), "rb", buffering=0, closefd=False) as keyboard:
            for line in keyboard:
                self._lines.put(line.decode(errors="replace"))
        self._enter("")

    def _press(self, event: Any) -> None:
        key, digits = event.key or "", self._typed.get_text()
        if key in ("enter", "x", "X"):
            self._enter(digits + "\n" if key == "enter" else "x")
        self._typed.set_text(digits + key if key.isdecimal() else digits[:-1] if key == "backspace" else "")
        self._canvas.draw_idle()

    def _enter(self, line: str) -> None:
        print(line.strip())  # as the terminal would have echoed it
        self._lines.put(line)
