"""One frame of a workspace, laid out as on the screen, with no worker and no keys. The workspace is only read."""

import asyncio

from textual.app import App

from gdtui.debugger.workspace import Workspace
from gdtui.tui import frames
from gdtui.tui.dashboard_screen import STYLESHEET, DashboardScreen
from gdtui.views.dashboard import Dashboard


class _LayoutApp(App[None]):
    CSS_PATH = STYLESHEET

    def __init__(self) -> None:
        super().__init__()
        self.shared = frames.SharedLayout()

    def get_default_screen(self) -> DashboardScreen:
        return DashboardScreen(self.shared)


def draw(dashboard: Dashboard, workspace: Workspace, size: tuple[int, int]) -> frames.Drawing:
    async def run() -> frames.Drawing:
        app = _LayoutApp()
        async with app.run_test(size=size):
            try:
                return await asyncio.to_thread(frames.draw, dashboard, workspace, app.shared)
            finally:
                app.shared.close()

    return asyncio.run(run())
