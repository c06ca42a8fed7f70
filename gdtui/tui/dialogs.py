"""What opens over the screen: a reply to read, perhaps with commands to choose from, and the setup menu."""

from collections.abc import Sequence
from typing import Any, ClassVar

from rich.text import Text
from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical, VerticalScroll
from textual.screen import ModalScreen
from textual.widgets import OptionList, Static

from gdtui.errors import printable
from gdtui.figures import figure


class Dialog(ModalScreen[str]):
    """Ends with the command that was chosen, if any."""

    AUTO_FOCUS = "*"
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape,ctrl+c", "close", priority=True), ("q", "close")]

    def frame(self, title: str, keys: str) -> Vertical:
        box = Vertical(classes="dialog")
        box.border_title, box.border_subtitle = Text(title), Text(keys)
        return box

    def action_close(self) -> None:
        self.finish()

    def finish(self, command: str = "") -> None:
        if self.is_active:
            self.dismiss(command)


class ReplyDialog(Dialog):
    """Lines of text. Each offer is a row that can be chosen, with its command."""

    def __init__(
        self, title: str, lines: Sequence[str], offers: Sequence[tuple[str, str]] = (), chosen: int = 0
    ) -> None:
        super().__init__()
        self.heading, self.lines, self.offers, self.chosen = title, lines, offers, chosen

    def compose(self) -> ComposeResult:
        with self.frame(self.heading, "Enter chooses, Esc closes" if self.offers else "arrows scroll, Esc closes"):
            with VerticalScroll(can_focus=not self.offers):
                yield Static(Text("\n".join(self.lines), no_wrap=True, overflow="ellipsis"))
            if self.offers:
                labels = ("\n".join(map(printable, label.split("\n"))) for label, _ in self.offers)
                options = OptionList(*map(Text, labels), compact=True)
                options.highlighted = self.chosen
                yield options

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        self.finish(self.offers[event.option_index][1])

    def on_key(self, event: events.Key) -> None:
        named = {command.split()[1]: command for _, command in self.offers}
        if self.heading == "why":
            named = {str(k): command for k, (_, command) in enumerate(self.offers, 1)}
            if "fix 1" in named.values():
                named["f"] = "fix 1"
        if event.key in named:
            self.finish(named[event.key])
        elif event.character in ("w", "?") or (event.key == "enter" and not self.offers):
            self.finish()
        elif event.key in ("pageup", "pagedown") and self.offers:
            self.query_one(VerticalScroll).scroll_relative(y=5 if event.key == "pagedown" else -5, animate=False)


class SetupMenu(Dialog):
    """One row for each setting. Nothing changes until Enter."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("left", "turn(-1)", priority=True),
        Binding("right,space", "turn(1)", priority=True),
    ]
    FITTING, KEPT = "one that suits", "as it is"
    RESHAPING = ("optimizer", "cost", "batch-size", "scale", "bias", "layers", "activation", "boost", "degree")

    def __init__(self, settings: Sequence[dict[str, Any]]) -> None:
        super().__init__()
        rows = [*settings, {"name": "alpha", "value": self.FITTING, "choices": [self.FITTING, self.KEPT]}]
        self.was = {row["name"]: row["value"] for row in rows}
        self.choices = {row["name"]: list(dict.fromkeys([*row["choices"], row["value"]])) for row in rows}
        self.values = dict(self.was)

    def _row(self, name: str) -> Text:
        shown = {value: figure(value) if isinstance(value, float) else str(value) for value in self.choices[name]}
        return Text(
            f"{name:<11}"
            + "".join(f"[{text}]" if value == self.values[name] else f" {text} " for value, text in shown.items())
        )

    def compose(self) -> ComposeResult:
        with self.frame("setup", "arrows choose, Enter applies, Esc closes"):
            yield OptionList(*map(self._row, self.values), compact=True)

    def action_turn(self, way: int) -> None:
        rows = self.query_one(OptionList)
        name = list(self.values)[rows.highlighted or 0]
        choices = self.choices[name]
        self.values[name] = choices[(choices.index(self.values[name]) + way) % len(choices)]
        rows.replace_option_prompt_at_index(rows.highlighted or 0, self._row(name))

    def on_option_list_option_selected(self) -> None:
        changes = [
            f"{name} {value}" for name, value in self.values.items() if value != self.was[name] and name != "alpha"
        ]
        reshaped = any(change.startswith(self.RESHAPING) for change in changes)
        if reshaped and self.values["alpha"] == self.FITTING:
            changes.append("alpha default")
        self.finish(f"setup {' '.join(changes)}" if changes else "")
