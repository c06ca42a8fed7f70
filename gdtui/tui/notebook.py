"""The screen as a notebook shows it."""

from concurrent.futures import ThreadPoolExecutor

from gdtui.debugger.workspace import Workspace
from gdtui.tui import still
from gdtui.views.canvas import Canvas
from gdtui.views.dashboard import Dashboard
from gdtui.views.picture import canvas_html

SIZE = 100, 30


def _screen(workspace: Workspace) -> Canvas:
    with ThreadPoolExecutor(1) as thread:  # a notebook's own thread has an event loop running already
        return thread.submit(still.draw, Dashboard(), workspace, SIZE).result().whole()


def as_html(workspace: Workspace) -> str:
    return canvas_html(_screen(workspace), workspace.display.theme)


def as_text(workspace: Workspace) -> str:
    return "\n".join(_screen(workspace).lines()).rstrip()
