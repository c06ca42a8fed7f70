"""The widget of one panel. It shows a canvas that the worker drew, and repaints only the rows that changed."""

from rich.segment import Segment
from textual import events
from textual.geometry import Region
from textual.message import Message
from textual.strip import Strip
from textual.widget import Widget

from gdtui.views.canvas import Canvas, Change
from gdtui.views.picture import segments

EMPTY = Canvas.blank(0, 0)


class PanelWidget(Widget):
    ALLOW_SELECT = False

    class Clicked(Message):
        def __init__(self, target: str) -> None:
            super().__init__()
            self.target = target  # what the panel gave to `Canvas.on_click`

    def __init__(self, id: str, classes: str = "") -> None:
        super().__init__(id=id, classes=f"absent {classes}")
        self.canvas = EMPTY
        self._palette = "dark"
        self._strips: dict[int, Strip] = {}

    def show(self, canvas: Canvas, palette: str, changes: list[Change] | None) -> None:
        """`changes` are those since the canvas before, or None for everything."""
        self.canvas, self._palette = canvas, palette
        if changes is None:
            self._strips.clear()
            self.refresh()
        elif changes:
            for change in changes:
                self._strips.pop(change.y, None)
            self.refresh(*(Region(start, y, stop - start, 1) for y, start, stop in changes))

    def render_lines(self, crop: Region) -> list[Strip]:
        """A canvas has its own frame and colours, so the time that Textual takes to add those is saved."""
        strips = [self.render_line(y) for y in crop.line_range]
        if crop.size == (self.canvas.width, self.canvas.height):
            return strips
        background = self.rich_style
        return [strip.crop_extend(crop.x, crop.right, background) for strip in strips]

    def render_line(self, y: int) -> Strip:
        if y >= self.canvas.height:
            return Strip([], 0)
        if y not in self._strips:
            line = segments(self.canvas, y, self._palette)
            self._strips[y] = Strip(Segment.remove_color(line) if self.app.no_color else line, self.canvas.width)
        return self._strips[y]

    def on_click(self, event: events.Click) -> None:
        if target := self.canvas.target_at(event.x, event.y):
            self.post_message(self.Clicked(target))
