"""The command line on `:`, with history, completion and a line of help."""

from os.path import commonprefix

from textual import events
from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical
from textual.widgets import Input, Static

from gdtui.debugger.debugger import Debugger
from gdtui.errors import InputError, printable


class CommandLine(Vertical):
    def __init__(self, debugger: Debugger) -> None:
        super().__init__()
        self.debugger, self.display = debugger, False
        self.field, self.help = Input(compact=True, select_on_focus=False), Static(markup=False, id="usage")
        self.field.cursor_blink = False
        self.history: list[str] = []
        self._recalled = 0

    def compose(self) -> ComposeResult:
        yield self.help
        yield Horizontal(Static(":", id="colon"), self.field)

    def open(self, text: str) -> None:
        self.display, self._recalled = True, len(self.history)
        self._set(text)
        self.screen.set_focus(self.field)

    def close(self) -> None:
        self.display = False
        self.screen.set_focus(None)

    def _set(self, text: str) -> None:
        self.field.value, self.field.cursor_position = text, len(text)
        self.on_input_changed()

    def take(self, event: events.Key) -> str | None:
        """Handle a key at once, so that fast typing stays in order. Returns the line when it is entered."""
        line = self.field.value
        if event.key in ("enter", "escape", "ctrl+c") or (event.key == "backspace" and not line):
            self.close()
            if event.key == "enter" and line.strip():
                self.history = [*(old for old in self.history if old != line), line]
                return line
        elif event.key in ("up", "down"):
            self._recalled = min(max(self._recalled + (1 if event.key == "down" else -1), 0), len(self.history))
            self._set([*self.history, ""][self._recalled])
        elif event.key == "tab":
            options = self.debugger.complete(line)
            shared = commonprefix(options)  # noqa: RUF071  (these are not paths)
            if len(options) == 1 and " " not in shared:
                shared += " "
            self._set(shared or line)
        elif event.is_printable and event.character:
            self.field.insert_text_at_cursor(event.character)
        else:
            for binding in Input.BINDINGS:
                if not isinstance(binding, tuple) and event.key in binding.key.split(",") and "(" not in binding.action:
                    getattr(self.field, f"action_{binding.action}")()
        return None

    def on_input_changed(self) -> None:
        name, space, argument = self.field.value.lstrip().partition(" ")
        options = [option.rpartition(" ")[2] for option in self.debugger.complete(self.field.value)]
        try:
            found = self.debugger.find(name)
            about = f"{found.usage}: {found.about}"
        except InputError as error:
            about = str(error)
        listing = options and (argument if space else options != [name])
        told = "  ".join(options) if listing else about
        self.help.update(
            printable(told) if name else "Type a command. Tab completes, Up recalls, 'help' lists them all."
        )
