"""Drawing a frame off the screen's thread: ask the screen where the panels go, then draw each on its own canvas."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass
from threading import Condition
from typing import NamedTuple

import numpy as np
from textual import geometry
from textual.geometry import Region

from gdtui.debugger.workspace import Workspace
from gdtui.views.canvas import Canvas, Change
from gdtui.views.dashboard import Dashboard, Size
from gdtui.views.scene import Scene

MOST_LAYOUTS = 4  # for one frame; a panel's height can depend on the width that it was given


class Wanted(NamedTuple):
    rows: int | None
    columns: int | None


Request = dict[str, Wanted]  # the panels that a scene has
Regions = dict[str, Region]  # the panels and containers that show, by their ids


class SharedLayout:
    """The latest layout, between the thread that draws and the screen's. Only the one that draws ever waits."""

    def __init__(self) -> None:
        self.on_resize: Callable[[], object] = lambda: None
        self._ready = Condition()
        self._regions: Regions = {}
        self._answered: Request = {}
        self._closed = False

    def connect(self, size: geometry.Size, lay_out: Callable[[Request], object]) -> None:
        """`lay_out` is called on this thread, and leads to a `report`."""
        with self._ready:
            self._loop, self._lay_out = asyncio.get_running_loop(), lay_out
            self._regions = {"screen": size.region}
            self._ready.notify_all()

    def report(self, request: Request, regions: Regions) -> None:
        with self._ready:
            is_resize = request == self._answered and regions != self._regions
            self._answered, self._regions = request, regions
            self._ready.notify_all()
        if is_resize:
            self.on_resize()

    def close(self) -> None:
        with self._ready:
            self._closed = True
            self._regions = self._regions or {"screen": Region()}
            self._ready.notify_all()

    def regions(self) -> Regions:
        with self._ready:
            self._ready.wait_for(lambda: self._regions)
            return self._regions

    def regions_for(self, request: Request) -> Regions:
        """Most frames ask for the same as the one before, and so do not wait."""
        with self._ready:
            if request != self._answered and not self._closed:
                self._loop.call_soon_threadsafe(self._lay_out, request)
                self._ready.wait_for(lambda: self._answered == request or self._closed)
            return self._regions


@dataclass(frozen=True)
class Drawing:
    """Every panel that shows, by its id."""

    canvases: dict[str, Canvas]
    regions: Regions
    plain: bool

    def whole(self) -> Canvas:
        screen = Canvas.blank(*self.regions["screen"].size, self.plain)
        for name, canvas in self.canvases.items():
            screen.paste(canvas, *self.regions[name].offset)
        return screen


@dataclass(frozen=True)
class Frame:
    """What the worker sends to the screen."""

    canvases: dict[str, Canvas]
    changes: dict[str, list[Change] | None]  # since the frame before; None if the whole panel is new
    theme: str


def draw(dashboard: Dashboard, workspace: Workspace, layout: SharedLayout) -> Drawing:
    with np.errstate(all="ignore"):  # a diverging run is an ordinary thing to draw
        scene, regions = Scene(workspace, dashboard.cache), layout.regions()
        for _ in range(MOST_LAYOUTS if dashboard.plots_ready else 1):  # the first frame is soon replaced
            panels = dashboard.panels(scene, {name: Size(*region.size) for name, region in regions.items()})
            before = regions
            regions = layout.regions_for({name: Wanted(panel.rows, panel.columns) for name, panel in panels.items()})
            if regions == before:
                break
        canvases = {name: Canvas.blank(*regions[name].size, dashboard.plain) for name in regions if name in panels}
        for name, canvas in canvases.items():
            panels[name].draw(canvas, scene)
    return Drawing(canvases, regions, dashboard.plain)
