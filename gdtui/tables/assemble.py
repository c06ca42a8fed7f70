"""From the chosen columns to the final table, with a note for everything that was changed on the way."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from gdtui.errors import InputError, printable, quote
from gdtui.figures import counted
from gdtui.tables import limits
from gdtui.tables.choice import unique_names
from gdtui.tables.column import Column
from gdtui.tables.progress import paced
from gdtui.tables.table import Table
from gdtui.tables.wording import listed


def assemble(target: Column, features: Sequence[Column], notes: list[str], many_classes: bool) -> Table:
    """Drop the rows with gaps, and turn text into indicators."""
    used = [*features, target]
    keep, dropped = _complete_rows(used, notes)
    notes += _recodings(used)
    y, labels = _target_values(target, keep, notes, many_classes)
    levels = [_indicators(column, keep, notes) if column.kind == "text" else None for column in features]
    names = []
    for column, found in zip(features, levels, strict=True):
        if found is None:
            names.append(column.name)
        else:
            names += [f"{column.name}={level}" for _, level in found]
    if not names:
        raise InputError(f"column {quote(features[0].name)} has the same text in every row; choose another with -x")
    check_size(len(y), len(names))
    x = np.empty((len(y), len(names)), order="F")
    slots = iter(x.T)
    for column, found in paced(zip(features, levels, strict=True)):
        values = column.values()[keep]
        column.release()  # so that the table is never in memory twice
        if found is None:
            next(slots)[:] = values
        else:
            for code, _ in paced(found):
                next(slots)[:] = values == code
    return Table(x, y, unique_names(names), target.name, dropped, tuple(notes), labels)


def check_size(rows: float, features: int) -> None:
    limits.check(features, limits.FEATURES, "features", "choose some with -x")
    limits.check(rows, limits.ROWS, "rows", "use a sample of them")
    limits.check(rows * (features + 1), limits.VALUES, "values", "use fewer rows, or choose columns with -x")


Rows = NDArray[np.bool_] | slice


def _complete_rows(used: Sequence[Column], notes: list[str]) -> tuple[Rows, int]:
    incomplete = np.zeros(len(used[0].values()), bool)
    counts = []
    for column in paced(used):
        gaps = np.isnan(column.values())
        if gaps.all():
            raise InputError(f"column {quote(column.name)} has no values")
        if count := np.count_nonzero(gaps):
            incomplete |= gaps
            counts.append((int(count), column.name))
    dropped = int(np.count_nonzero(incomplete))
    where = listed([f"{name} ({count:,})" for count, name in sorted(counts, key=lambda pair: -pair[0])])
    if dropped == len(incomplete):
        raise InputError(f"every row has a gap, in {where}; choose other columns with -x")
    if not dropped:
        return slice(None), 0
    notes.append(f"Dropped {counted(dropped, 'row')} of {len(incomplete):,} for gaps in {where}.")
    return ~incomplete, dropped


def _recodings(used: Sequence[Column]) -> Iterator[str]:
    if flags := [column.name for column in used if column.kind == "flag"]:
        yield f"Yes is 1 and no is 0 in {listed(flags)}."
    if grouped := [column.name for column in used if column.points_taken_for_groups]:
        yield f"A point groups thousands in {listed(grouped)}."
    if units := [f"{column.name} ({column.unit})" for column in used if column.kind == "number" and column.unit]:
        yield f"Numbers are taken as written, without their unit, in {listed(units)}."


def _levels(column: Column, keep: Rows) -> list[tuple[int, str]]:
    """The codes and the texts that occur in the kept rows, in alphabetical order."""
    counts = np.bincount(column.values()[keep].astype(np.intp), minlength=len(column.levels))
    return [level for _, level in sorted(column.levels.items()) if counts[level[0]]]


def _indicators(column: Column, keep: Rows, notes: list[str]) -> list[tuple[int, str]]:
    (_, baseline), *others = _levels(column, keep)
    count = counted(len(others), "indicator")
    notes.append(f"{printable(column.name)} is text: it became {count}, with {quote(baseline)} as the baseline.")
    return others


def _target_values(
    target: Column, keep: Rows, notes: list[str], many_classes: bool
) -> tuple[NDArray[np.float64], tuple[str, ...]]:
    if target.kind != "text":
        return target.values()[keep], ()
    codes, labels = zip(*_levels(target, keep), strict=True)
    if len(labels) != 2 and not many_classes:
        found, hint = listed([*map(quote, labels)], 4), "; --cost softmax takes more" if labels[1:] else ""
        raise InputError(f"the target {quote(target.name)} must hold numbers or exactly two values, not {found}{hint}")
    if not many_classes:
        notes.append(f"In {printable(target.name)}, {quote(labels[1])} is 1 and {quote(labels[0])} is 0.")
    places = np.zeros(max(codes) + 1)
    places[list(codes)] = range(len(codes))
    return places[target.values()[keep].astype(np.intp)], labels
