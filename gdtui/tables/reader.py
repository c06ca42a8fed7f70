"""Read a table, or take a look at its top."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from gdtui.errors import InputError, printable, quote
from gdtui.tables import limits
from gdtui.tables.assemble import assemble, check_size
from gdtui.tables.choice import (
    Choice,
    asked_for,
    complete,
    has_id_name,
    unique_names,
    with_class_column,
    with_two_class_column,
)
from gdtui.tables.column import Column
from gdtui.tables.examples import EXAMPLES
from gdtui.tables.files import open_frame, open_grid
from gdtui.tables.grid import Batch, Grid, Wanted
from gdtui.tables.progress import paced, report, reporting, share_reported, wait_for
from gdtui.tables.table import Preview, Progress, Source, Table
from gdtui.tables.wording import listed


def read_table(source: Source, progress: Progress | None = None, frame: Any = None) -> Table:
    """The target and the features as numbers, of the source or of a DataFrame. Raises InputError rather than guess."""
    with reporting(progress), open_grid(source) if frame is None else open_frame(frame, source) as grid:
        opened = share_reported()
        reading = _Reading(source, grid)
        reading.check()
        for batch in grid.rest(reading.wanted):
            reading.add(batch)
            reading.check(batch.done)
            report(opened + (1 - opened) * batch.done)
        table = wait_for(reading.finish)  # NumPy releases the GIL, and one long column can take it a while
    if progress:
        progress(1.0)
    return table


def preview(source: Source, rows: int = 5, progress: Progress | None = None) -> Preview:
    """The first rows, and the columns that they suggest. A bad value is left for `read_table` to report."""
    with reporting(progress), open_grid(source) as grid:
        reading = _Reading(source, grid)
        choice, _ = reading.choose()
    names = reading.names
    top = zip(*([str(cell).strip() for cell in cells[:rows]] for cells in grid.head.columns.values()), strict=True)
    target = None if choice.target is None else names[choice.target]
    return Preview(names, tuple(top), target, tuple(names[i] for i in choice.features or ()), grid.sheets)


class _Reading:
    """The columns that may end up in the table, filled batch by batch."""

    def __init__(self, source: Source, grid: Grid) -> None:
        if source.decimal not in (None, ".", ","):
            raise InputError(f"--decimal takes . or , and not {quote(source.decimal)}")
        if not grid.head.size:
            raise InputError("the file has no data rows")
        self.grid = grid
        self.names = unique_names(grid.header or [""] * len(grid.head.columns))
        self.asked, self.many_classes = _with_defaults(source, self.names), source.classes
        if source.classes and self.asked.target is None:
            self.asked = with_class_column(self.asked, self.names, grid)
        if source.two_classes and self.asked.target is None:
            self.asked = with_two_class_column(self.asked, grid)
        named = {self.asked.target, *(self.asked.features or ())}
        all_named = self.asked.target is not None and self.asked.features is not None
        self.columns = {
            i: Column(name, source.missing, source.decimal, named=i in named)
            for i, name in enumerate(self.names)
            if i in named or not all_named
        }
        for i in self.columns.keys() & grid.texts:
            self.columns[i].kind = "text"
        self.may_label_rows = {i for i in paced(self.columns) if i in grid.labels or has_id_name(grid.header, i)}
        self.rows = 0
        self.unused_marks: set[str] | None = None  # looked for only when a used column is in doubt
        self.add(grid.head)

    def wanted(self) -> Wanted:
        return {i: column.held for i, column in self.columns.items() if column.named or column.kind != "text"}

    def add(self, batch: Batch) -> None:
        wanted = self.wanted()
        for i in paced(wanted):
            self.columns[i].study(batch.columns[i])
        if self.unused_marks is None and any(column.in_doubt for column in self.columns.values()):
            self.unused_marks = self._marks_of_unused()
        marks = {column.mark for column in self.columns.values() if column.mark} | (self.unused_marks or set())
        for i in paced(wanted):
            self.columns[i].add(batch.columns[i], batch, marks, self.grid.separator)
        self.rows += batch.size

    def _marks_of_unused(self) -> set[str]:
        head = self.grid.head.columns
        others = {i: Column("", (), None, named=False) for i in head if i not in self.columns}
        for i, column in paced(others.items()):
            column.study(head[i])
        return {column.mark for column in others.values() if column.mark}

    def choose(self) -> tuple[Choice, list[str]]:
        return complete(self.asked, self.columns, self.grid)

    def check(self, done: float = 0.0) -> None:
        """Stop early for what is sure to be refused in the end."""
        sure = [column for i, column in paced(self.columns.items()) if self._is_sure_to_be_used(i)]
        _raise_first_fault(sure)
        check_size(limits.forecast(self.rows, done), len(sure) - 1)

    def _is_sure_to_be_used(self, position: int) -> bool:
        column = self.columns[position]
        if column.named:
            return True
        return self.asked.features is None and column.is_numeric and position not in self.may_label_rows

    def finish(self) -> Table:
        choice, left_out = self.choose()
        if choice.target is None or not choice.features:
            lack = "no numeric column for the target" if choice.target is None else "no column left to be a feature"
            others = f"left out: {listed(left_out, 4)}" if left_out else f"the columns are: {listed(self.names, 4)}"
            raise InputError(f"there is {lack}; name columns with -y and -x ({others})")
        target, features = self.columns[choice.target], [self.columns[i] for i in choice.features]
        _raise_first_fault([target, *features])
        notes = [f"Target: {printable(target.name)}. Features: {listed([column.name for column in features])}."]
        if self.asked.features is not None:
            used = {choice.target, *choice.features}
            header = self.grid.header or self.names
            left_out = [name for i, name in enumerate(self.names) if i not in used and header[i].strip()]
        if left_out:
            notes.append(f"Left out: {listed(left_out)}.")
        return assemble(target, features, notes + self.grid.notes, self.many_classes)


def _with_defaults(source: Source, names: tuple[str, ...]) -> Choice:
    """The user's choice of columns, and where there is none, that of the built-in example."""
    asked = asked_for(source, names)
    if (example := EXAMPLES.get(source.name)) is None:
        return asked
    usual = asked_for(replace(source, target=example.target, features=example.features), names)
    target = usual.target if asked.target is None and usual.target not in (asked.features or ()) else asked.target
    if asked.features is None and usual.features:
        return Choice(target, tuple(i for i in usual.features if i != target) or None)
    return Choice(target, asked.features)


def _raise_first_fault(columns: Iterable[Column]) -> None:
    if faults := [column.fault for column in columns if column.fault]:
        raise InputError(min(faults)[1])
