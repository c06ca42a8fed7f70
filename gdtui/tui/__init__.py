"""The full-screen debugger."""

from gdtui.tui.app import DebuggerApp
from gdtui.tui.headless import screen_text

__all__ = ["DebuggerApp", "screen_text"]
