"""The main screen: a widget for each panel, which `dashboard.tcss` lays out."""

from pathlib import Path

from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical
from textual.geometry import Size
from textual.screen import Screen
from textual.widget import Widget

from gdtui.tui.frames import Frame, Regions, Request, SharedLayout
from gdtui.tui.panel_widget import EMPTY, PanelWidget
from gdtui.views.dashboard import MOST_PLOTS

STYLESHEET = Path(__file__).with_name("dashboard.tcss")


class Responsive(Vertical):
    """A container with breakpoints of its own. Textual's follow the terminal, of which a lesson takes a part."""

    def __init__(self, id: str, widths: tuple[int, ...], heights: tuple[int, ...]) -> None:
        super().__init__(id=id)
        self._widths, self._heights = widths, heights

    def apply_breakpoints(self, size: Size) -> bool:
        """Set its classes, but leave the restyling to the screen. Returns whether they changed."""
        before = self.classes
        for width in self._widths:
            self.set_class(size.width >= width, f"min-width-{width}", update=False)
        for height in self._heights:
            self.set_class(size.height >= height, f"min-height-{height}", update=False)
        return self.classes != before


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
                with Vertical(id="stage"):
                    yield PanelWidget("source")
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
        self._numbers = self.query_one("#numbers")
        for area in self.query(Responsive):
            area.apply_breakpoints(self.app.size)  # a first guess, which often saves a layout
        self.screen_layout_refresh_signal.subscribe(self, self._laid_out, immediate=True)
        self._shared.connect(self.app.size, lambda request: self.call_later(self._lay_out, request))

    def show(self, frame: Frame, palette: str) -> None:
        for name, panel in self.panels.items():
            if name in frame.canvases:
                panel.show(frame.canvases[name], palette, frame.changes[name])
            elif panel.canvas is not EMPTY:  # or it would come back with its old content for a moment
                panel.show(EMPTY, palette, None)

    def _lay_out(self, request: Request) -> None:
        """Textual repaints all that is restyled, so only what changes is touched."""
        before, self._request = self._request, request
        toggled = request.keys() ^ before.keys()
        for name in toggled:
            self.panels[name].set_class(name not in request, "absent", update=False)
            self.set_class(name in request, f"has-{name}", update=False)
        if toggled == {"notice"}:  # it comes and goes often, and moves nothing else
            self.app.stylesheet.update(self.panels["notice"])
        elif toggled:
            self.app.stylesheet.update(self)
        for name, wanted in request.items():
            panel = self.panels[name]
            if wanted != before.get(name):
                panel.styles.width = wanted.columns
                if self._numbers not in panel.ancestors:
                    panel.styles.height = wanted.rows
        self._fit_numbers()

    def _fit_numbers(self) -> None:
        """The panels of numbers stand side by side, so all get the height of the tallest that shows."""
        shown = [name for name, panel in self.panels.items() if panel.display and self._numbers in panel.ancestors]
        self._numbers.styles.height = max((self._request[name].rows or 0 for name in shown), default=0)
        self.refresh(repaint=False, layout=True)

    def _laid_out(self, screen: Screen[object]) -> None:
        """Tell the worker where everything is, once no container crosses a breakpoint any more."""
        if not self._request:
            return
        crossed = [area for area in self.query(Responsive) if area.apply_breakpoints(area.region.size)]
        if crossed:
            self.app.stylesheet.update(self)
            self._fit_numbers()
        else:
            self._shared.report(self._request, self._regions())

    def _regions(self) -> Regions:
        """In the order of painting, since a panel that lies over others is composed after them."""
        widgets = self.walk_children(Widget, with_self=True)
        return {widget.id: widget.region for widget in widgets if widget.id and widget.visible and widget.region}
