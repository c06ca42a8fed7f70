"""The dialog on `o`: choose an example or a file, see its first rows, and choose its columns."""

import os
import shlex
from dataclasses import replace
from typing import ClassVar

from rich.text import Text
from textual import events, work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal
from textual.widgets import Input, OptionList, Static
from textual.worker import get_current_worker

from gdtui.engine.interrupt import Interrupted
from gdtui.errors import InputError, printable
from gdtui.tables.examples import EXAMPLES
from gdtui.tables.reader import preview
from gdtui.tables.table import Preview, Source
from gdtui.tui.dialogs import Dialog
from gdtui.views.layout import shortened, table

TABLES: tuple[str, ...] = (".csv", ".tsv", ".txt", ".dat", ".data", ".xlsx", ".xls", ".ods", ".parquet", ".gdtui")
TABLES += (".gz", ".bz2", ".xz", ".zip", ".json", ".jsonl", ".ndjson", ".npy", ".arff")
FORMULA = "a formula..."
MOST = 500  # files that are listed


def _entries(typed: str) -> list[str]:
    """The examples, folders and tables that begin with what is typed, or else the text itself."""
    folder, start = os.path.split(typed)
    try:
        with os.scandir(os.path.expanduser(folder) or ".") as found:
            names = sorted((entry.is_dir(), entry.name) for entry in found if entry.name.startswith(start))
    except (OSError, ValueError):
        names = []
    wanted = [
        (is_dir, name)
        for is_dir, name in names
        if start or (name[0] != "." and (is_dir or name.lower().endswith(TABLES)))
    ]
    files = [os.path.join(folder, name + os.sep if is_dir else name) for is_dir, name in wanted[:MOST]]
    return [*(name for name in (*EXAMPLES, FORMULA) if name.startswith(typed)), *files] or [typed]


def _top(seen: Preview, width: int) -> list[str]:
    names, *rows = ([shortened(cell, 12) for cell in row] for row in (seen.names, *seen.rows[:4]))
    return table(names, rows, (), width)


class ChangingList(OptionList):
    """A list whose rows can go between a click and its turn. Textual would look for the row all the same."""

    def on_click(self, event: events.Click) -> None:
        if event.style.meta.get("option", 0) >= self.option_count:
            event.prevent_default()


class Picker(Dialog):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "open", priority=True),
        Binding("tab,shift+tab", "cross", priority=True),
    ]

    def __init__(self, current: Source | None) -> None:
        super().__init__()
        self.current, self.entries = current, _entries("")
        if current and current.name not in (*self.entries, "-"):
            self.entries.insert(0, current.name)
        self.source: Source | None = None  # with the choices that were made here
        self.seen: Preview | None = None
        self.path = Input(placeholder="type a path, or choose below", compact=True)
        self.path.cursor_blink = False
        self.files, self.columns = ChangingList(compact=True, id="files"), ChangingList(compact=True, id="columns")
        self.about, self.rows = Static(id="about"), Static(id="rows")
        self.files.can_focus = False

    def compose(self) -> ComposeResult:
        with self.frame("open", "Enter opens, Tab to columns: y target, Space feature, s sheet").add_class("tall"):
            yield self.path
            yield Horizontal(self.files, self.columns)
            yield self.about
            yield self.rows

    def on_mount(self) -> None:
        self._list(self.current.name if self.current else "")

    def _list(self, chosen: str = "") -> None:
        self.files.clear_options().add_options(Text(printable(name), no_wrap=True) for name in self.entries)
        self.files.highlighted = self.entries.index(chosen) if chosen in self.entries else 0

    def on_input_changed(self, event: Input.Changed) -> None:
        self.entries = _entries(event.value)
        self._list(event.value)

    @property
    def chosen(self) -> str:
        return self.entries[self.files.highlighted or 0]

    def on_option_list_option_highlighted(self, event: OptionList.OptionHighlighted) -> None:
        if event.option_list is self.files:
            name, example = self.chosen, EXAMPLES.get(self.chosen)
            self.source = self.current if self.current and self.current.name == name else Source(name)
            self._show(None, example.about if example else "")
            if (example.file if example else name != FORMULA) and not name.endswith((os.sep, ".gdtui")):
                self._look(self.source)
            elif example:
                self.rows.update(Text(str(example.setup.get("formula", ""))))

    @work(thread=True, exclusive=True)
    def _look(self, source: Source) -> None:
        try:
            seen, about = (
                preview(source, progress=_stop_if_cancelled),
                EXAMPLES[source.name].about if source.name in EXAMPLES else "",
            )
        except Interrupted:
            return
        except InputError as error:
            seen, about = None, str(error)
        if not get_current_worker().is_cancelled:
            self.app.call_later(lambda: self._show(seen, about) if self.source == source else None)

    def _show(self, seen: Preview | None, about: str) -> None:
        self.seen, place = seen, self.columns.highlighted or 0
        if not about and seen and seen.sheets and self.source:
            about = f"sheet {self.source.sheet or seen.sheets[0]}, of {len(seen.sheets)}"
        self.about.update(Text(printable(about)))
        self.rows.update(Text("\n".join(_top(seen, self.rows.size.width or 76)) if seen else "", no_wrap=True))
        self.columns.clear_options()
        if seen:
            roles = dict.fromkeys(seen.features, "feature") | {seen.target: "TARGET"}
            self.columns.add_options(
                Text(f"{roles.get(name, '-'):<8}{printable(name)}", no_wrap=True) for name in seen.names
            )
            self.columns.highlighted = min(place, len(seen.names) - 1)

    def action_cross(self) -> None:
        (self.columns if self.path.has_focus and self.seen else self.path).focus()

    def on_key(self, event: events.Key) -> None:
        if self.path.has_focus and event.key in ("up", "down"):
            (self.files.action_cursor_up if event.key == "up" else self.files.action_cursor_down)()
        elif self.columns.has_focus and event.key in ("y", "space", "x", "s"):
            self._mark(event.key)

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        if event.option_list is self.columns:
            self._mark("x")

    def _mark(self, key: str) -> None:
        seen, source = self.seen, self.source
        if not (seen and source):
            return
        if key == "s":
            if seen.sheets:
                place = seen.sheets.index(source.sheet) if source.sheet in seen.sheets else 0
                self.source = Source(source.name, sheet=seen.sheets[(place + 1) % len(seen.sheets)])
                self._look(self.source)
            return
        name = seen.names[self.columns.highlighted or 0]
        target = name if key == "y" else seen.target
        features = tuple(
            other for other in seen.names if other != target and (other in seen.features) != (other == name)
        )
        self.source = replace(source, target=target, features=features)
        self._show(replace(seen, target=target, features=features), "")

    def action_open(self) -> None:
        if self.chosen.endswith(os.sep):
            self.path.value = self.chosen
            self.path.action_end()
        elif self.chosen == FORMULA:
            self.finish("set formula ")
        elif self.chosen not in EXAMPLES and not os.path.exists(os.path.expanduser(self.chosen)):
            return  # the line under the list says that there is no such file
        elif self.source and self.source.features == ():
            self.about.update("Choose at least one feature, with Space.")
        else:
            source = self.source if self.source and self.source.name == self.chosen else Source(self.chosen)
            options = {
                "-y": source.target,
                "-x": ",".join(source.features or ()),
                "--sheet": source.sheet,
                "--decimal": source.decimal,
            }
            pairs = [*options.items(), *(("--missing", mark) for mark in source.missing)]
            self.finish(
                "open " + shlex.join([source.name, *(word for flag, value in pairs if value for word in (flag, value))])
            )


def _stop_if_cancelled(_: float) -> None:
    if get_current_worker().is_cancelled:
        raise Interrupted
