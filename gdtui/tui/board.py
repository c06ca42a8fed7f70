"""The widget that shows the dashboard's frames."""

from functools import cache

from rich.console import COLOR_SYSTEMS
from rich.segment import Segment
from textual import events
from textual.geometry import Region
from textual.message import Message
from textual.strip import Strip
from textual.widget import Widget

from gdtui.tui.worker import Frame
from gdtui.views.picture import segments
from gdtui.views.theme import styles


@cache
def _escapes(theme: str, colours: str | None) -> tuple[str, ...]:
    """For each ink, the code that switches to it."""
    wanted = [style if colours else style.without_color for style in styles(theme)]
    system = COLOR_SYSTEMS[colours or "standard"]
    return tuple("\x1b[0;" + (style.render("|", color_system=system).partition("|")[0][2:] or "m") for style in wanted)


class Board(Widget):
    ALLOW_SELECT = False
    frame: Frame | None = None
    own_colours = False  # whether to use the terminal's 16 colours, whatever the theme

    class Clicked(Message):
        def __init__(self, x: int, y: int) -> None:
            super().__init__()
            self.x, self.y = x, y

    def _theme(self, frame: Frame) -> str:
        return "terminal" if self.own_colours else frame.theme

    def show(self, frame: Frame, uncovered: bool) -> None:
        self.frame, driver = frame, self.app._driver
        if frame.changes is None or not uncovered or driver is None or driver.is_headless:
            self.refresh()
            return
        # Textual repaints a line from the widget's left edge, which takes several times the bytes
        # and the time. With nothing on top of the board, only the changed cells need to go out.
        escapes = _escapes(self._theme(frame), None if self.app.no_color else self.app.console.color_system)
        parts, current = [], -1
        for y, start, stop in frame.changes:
            parts.append(f"\x1b[{y + 1};{start + 1}H")
            for text, ink in frame.canvas.runs(y, start, stop):
                parts.append(text if ink == current else escapes[ink] + text)
                current = ink
        driver.write("".join(parts) + "\x1b[0m")

    def render_lines(self, crop: Region) -> list[Strip]:
        """Always from the latest frame: Textual's cache of lines knows nothing of what `show` wrote."""
        strips = [self.render_line(y).crop_extend(crop.x, crop.right, None) for y in crop.line_range]
        return [Strip(Segment.remove_color(strip)) for strip in strips] if self.app.no_color else strips

    def render_line(self, y: int) -> Strip:
        if self.frame is None or y >= self.frame.canvas.height:
            return Strip.blank(self.size.width, self.rich_style)
        return Strip(segments(self.frame.canvas, y, self._theme(self.frame)), self.frame.canvas.width)

    def on_click(self, event: events.Click) -> None:
        self.post_message(self.Clicked(event.x, event.y))
