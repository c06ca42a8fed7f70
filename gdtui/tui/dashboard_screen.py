"""The main screen: a widget for each panel, which `dashboard.tcss` lays out."""

from pathlib import Path

from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical
from textual.geometry import Size
from textual.screen import Screen
from textual.widget import Widget

from gdtui.tui.frames import Frame, Regions, Request, SharedLayout
from gdtui.tui.panel_widget import PanelWidget

STYLESHEET = Path(__file__).with_name("dashboard.tcss")
MOST_PLOTS = 6


class Responsive(Vertical):
    """A container with breakpoints of its own. Textual's follow the terminal, of which a lesson takes a part."""

    def __init__(self, id: str, widths: tuple[int, ...], heights: tuple[int, ...]) -> None:
        super().__init__(id=id)
        self._widths, self._heights = widths, heights

    def apply_breakpoints(self, size: Size) -> bool:
        """Returns whether its classes changed."""
        classes = {f"min-width-{width}" for width in self._widths if size.width >= width}
        classes |= {f"min-height-{height}" for height in self._heights if size.height >= height}
        if classes == self.classes:
            return False
        self.set_classes(classes)
        return True


class DashboardScreen(Screen[None]):
    def __init__(self, shared: SharedLayout, *overlays: Widget) -> None:
        super().__init__(id="screen")
        self._shared, self._overlays = shared, overlays
        self._request: Request = {}
        self.panels: dict[str, PanelWidget] = {}

    def compose(self) -> ComposeResult:
        yield PanelWidget("too-small")
        yield PanelWidget("header")
        with Horizontal(id="body"):
            yield PanelWidget("lesson")
            with Responsive("debugger", widths=(72, 116, 144), heights=(26,)):
                with Horizontal(id="numbers"):
                    with Horizontal(id="values"):
                        yield PanelWidget("parameters")
                        yield PanelWidget("cost")
                    yield PanelWidget("setup")
                yield PanelWidget("cost-line")
                yield PanelWidget("watches")
                yield PanelWidget("lesson-table")
                with Responsive("plots", widths=(72, 110, 150), heights=(7, 26)):
                    yield PanelWidget("whiteboard")
                    for number in range(1, MOST_PLOTS + 1):
                        yield PanelWidget(f"plot-{number}", classes="plot")
                yield PanelWidget("notice")
        yield PanelWidget("update")
        yield PanelWidget("sentence")
        yield PanelWidget("keys")
        yield from self._overlays

    def on_mount(self) -> None:
        self.panels = {str(panel.id): panel for panel in self.query(PanelWidget)}
        self.screen_layout_refresh_signal.subscribe(self, self._laid_out, immediate=True)
        self._shared.connect(self.app.size, lambda request: self.call_later(self._lay_out, request))

    def show(self, frame: Frame, palette: str) -> None:
        for name, canvas in frame.canvases.items():
            self.panels[name].show(canvas, palette, frame.changes[name])

    def _lay_out(self, request: Request) -> None:
        for name, panel in self.panels.items():
            panel.set_class(name not in request, "absent", update=False)
            self.set_class(name in request, f"has-{name}", update=False)
            if name in request and not self._is_in_numbers(panel):
                panel.styles.height = request[name].rows
            if name in request:
                panel.styles.width = request[name].columns
        self._request = request
        self.app.stylesheet.update(self)
        self._fit_numbers()
        self.refresh(repaint=False, layout=True)

    def _is_in_numbers(self, panel: PanelWidget) -> bool:
        return self.query_one("#numbers") in panel.ancestors

    def _fit_numbers(self) -> None:
        """The panels of numbers stand side by side, so all get the height of the tallest that shows."""
        shown = (name for name, panel in self.panels.items() if panel.display and self._is_in_numbers(panel))
        self.query_one("#numbers").styles.height = max((self._request[name].rows or 0 for name in shown), default=0)

    def _laid_out(self, screen: Screen[object]) -> None:
        """Tell the worker where everything is, once no container crosses a breakpoint any more."""
        if not self._request:
            return
        crossed = [area for area in self.query(Responsive) if area.apply_breakpoints(area.region.size)]
        if crossed:
            self._lay_out(self._request)
        else:
            self._shared.report(self._request, self._regions())

    def _regions(self) -> Regions:
        """In the order of painting, since a panel that lies over others is composed after them."""
        widgets = self.walk_children(Widget, with_self=True)
        return {widget.id: widget.region for widget in widgets if widget.id and widget.visible and widget.region}
