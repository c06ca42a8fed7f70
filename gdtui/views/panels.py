"""The panels of numbers: parameters, cost, setup, watches and history."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from gdtui.debugger.commands.breakpoints import written
from gdtui.engine.optimizers import OPTIMIZERS, Floats
from gdtui.engine.state import direction
from gdtui.figures import counted, figure
from gdtui.views.canvas import Canvas, Span, width_of
from gdtui.views.layout import fitted, shortened
from gdtui.views.scene import Scene, cost_title, symbol, title
from gdtui.views.theme import Ink

WAYS = {"up": ("▲ go up", Ink.GOOD), "down": ("▼ go down", Ink.BAD), "stay": ("  stay", Ink.DIM)}


def first_shown(chosen: int, count: int, room: int) -> int:
    """Where a list starts that is turned a page at a time, so that it does not move with every key."""
    return max(min(chosen // max(room, 1) * room, count - room), 0)


@dataclass(frozen=True)
class _Column:
    header: str
    cell: Callable[[int, int], Span]  # from the parameter and the width
    need: int  # the lowest are kept when there is no room for all


def _numbers(header: str, values: Floats | None, ink: Ink, need: int, digits: int = 9, absent: str = "?") -> _Column:
    def cell(j: int, width: int) -> Span:
        return absent if values is None else fitted(float(values[j]), width, min(digits, max(width - 3, 6))), ink

    return _Column(header, cell, need)


def _columns(scene: Scene) -> list[_Column]:
    problem, best = scene.problem, scene.best
    columns = [_numbers("value", scene.theta, Ink.STRONG, 0)]
    if scene.state.scaled:
        columns.append(_numbers("original", problem.to_original(scene.theta), Ink.TEXT, 4, 6))
    columns.append(_numbers("gradient", None if scene.hidden else scene.slopes, Ink.TEXT, 1, 5))
    if not (scene.segment.exact or scene.hidden):
        used, wrong = scene.ahead.gradient[0], scene.segment.disagreements(scene.step)

        def cell(j: int, width: int) -> Span:
            return (
                ("≠" + fitted(used[j], width - 1, 5), Ink.BAD) if wrong[j] else (fitted(used[j], width, 5), Ink.OTHER)
            )

        columns.append(_Column("yours" if problem.custom else "batch", cell, 3))

    def way(j: int, width: int) -> Span:
        text, ink = WAYS["stay" if scene.state.status == "converged" else direction(scene.slopes[j])]
        return ("?", Ink.DIM) if scene.hidden else (text if width >= 9 else text[2:], ink)

    columns.append(_Column("", way, 2))
    if scene.table:
        absent = "?" if scene.hidden else "none" if best else "…"
        columns.append(_numbers("best", scene.best_theta, Ink.DIM, 5, 6, absent))
    return columns


def parameters_width(scene: Scene) -> int:
    """What it takes to show every column."""
    return 19 + 9 * (4 + scene.state.scaled + (not scene.segment.exact))


def draw_parameters(canvas: Canvas, scene: Scene) -> None:
    problem, inner = scene.problem, canvas.box("Parameters")
    first = first_shown(scene.j, problem.size, inner.height - 1)
    shown = range(first, min(first + inner.height - 1, problem.size))
    columns, footer = _columns(scene), [f"{first + 1}-{shown.stop} of {problem.size}"] * (len(shown) < problem.size)
    longest = max(width_of(title(problem, j)) for j in shown) + 1
    least = min(longest, 12 if inner.width > 50 or scene.segment.exact else 8)
    while len(columns) > 3 and least + 9 * len(columns) - 1 > inner.width:
        spare = max(columns, key=lambda column: column.need)
        columns.remove(spare)
        footer.insert(len(shown) < problem.size, f"{spare.header} {spare.cell(scene.j, 8)[0]}".strip())
    footer += [f"scaling {'on' if scene.state.scaled else 'off'}"] * bool(scene.table)
    while len("  ".join(footer)) > canvas.width - 6 and len(footer) > 1:
        footer.pop()
    canvas.footer("  ".join(footer))
    names = min(longest, max(inner.width - 10 * len(columns) - 2, least))
    room = inner.width - names - (inner.width - names > 9 * len(columns))
    way = 8 if room < 9 * len(columns) + 2 else 11 if room < 12 * len(columns) else min(room // len(columns), 16)
    width = min((room - way) // (len(columns) - 1), 18)
    for row, j in enumerate(shown, 1):
        inner.part(0, row, inner.width, 1).on_click(f"choose {problem.symbols[j]}")
        mark = "▸" if j == scene.j and problem.size > 1 else " "
        inner.write(0, row, shortened(mark + title(problem, j), names), Ink.KEY if j == scene.j else Ink.TEXT, names)
    x = names
    for column in columns:
        x += width if column.header else way
        inner.write_right(x, 0, column.header, Ink.DIM)
        for row, j in enumerate(shown, 1):
            text, ink = column.cell(j, width - 1 if column.header else way)
            inner.write_right(x, row, text if column.header else text.ljust(min(way - 1, 9)), ink)


def cost_rows(scene: Scene) -> int:
    return 3 + (scene.table is not None and cost_title(scene.problem) != "MSE")


def draw_cost(canvas: Canvas, scene: Scene) -> None:
    state, name = scene.state, cost_title(scene.problem)
    inner = canvas.box("Cost")
    label = name if inner.width >= 24 or len(name) < 5 else "cost"
    rows: list[tuple[str, float | None, Span]] = [(label, state.cost, _change(state.cost, scene.previous_cost))]
    if state.mse is not None and name != "MSE":
        rows.append(("MSE", state.mse, ("", Ink.TEXT)))
    if state.accuracy is not None:
        rows.append(("accuracy", round(100 * state.accuracy, 1), ("%", Ink.TEXT)))
    if not scene.table:
        rows.append(
            ("slope", None if scene.hidden else float(np.hypot.reduce(scene.slopes, initial=0)), ("", Ink.TEXT))
        )
    else:
        rows.append(("lowest", scene.best_cost, ("", Ink.TEXT)))
    labels = max(len(label) for label, _, _ in rows)
    end = min(inner.width - 7, labels + 16)
    for y, (label, value, (note, ink)) in enumerate(rows[: max(inner.height - 1, 1)]):
        inner.write(1, y, label, Ink.DIM)
        absent = "?" if scene.hidden else "none" if scene.best else "…"
        stop = max(end, len(label) + (7 if note == "%" else 9)) if y else end
        room = stop - len(label) - 2
        inner.write_right(
            stop,
            y,
            absent if value is None else fitted(value, room, 6 if room < 11 else 8),
            Ink.TEXT if y else Ink.STRONG,
        )
        inner.write(stop + 1, y, note, ink)
    y = min(len(rows), inner.height - 1)
    x = inner.write_spans(1, y, [("alpha ", Ink.DIM), (figure(state.alpha), Ink.STRONG)])
    if scene.limit and not scene.hidden:
        _gauge(inner.part(x + 1, y, min(inner.width - x - 1, 20), 1), state.alpha / scene.limit)
        if inner.height > y + 1:
            inner.write(1, y + 1, "limit", Ink.DIM)
            inner.write(7, y + 1, fitted(scene.limit, 9, 4))
        else:
            canvas.footer(f"limit {figure(scene.limit, 3)}")


def _change(cost: float, before: float) -> Span:
    if np.isnan(before):
        return "", Ink.DIM
    share = abs(cost - before) / abs(before) if before else np.inf
    if cost == before or share < 1e-14:
        return "= 0%", Ink.DIM
    amount = f"{share:.0%}" if 0.095 <= share < 9.95 else f"{share:.1%}" if 0.001 <= share < 0.095 else "<.1%"
    amount = amount if share < 9.95 else f"×{share + 1:.0f}" if share < 998 else "much"
    return (f"▼ {amount}", Ink.GOOD) if cost < before else (f"▲ {amount}", Ink.BAD)


def _gauge(canvas: Canvas, share: float) -> None:
    """Alpha as a bar, which passes the upright line when it is beyond its limit."""
    length = canvas.width - 2
    if length >= 3:
        filled = int(np.clip(np.ceil(min(share, 1) * length - 0.5), 1, length))
        ink = Ink.BAD if share >= 1 else Ink.GOOD
        canvas.write_spans(
            0, 0, [("━" * filled, ink), ("─" * (length - filled), Ink.FRAME), ("┃", Ink.TEXT), ("▸" * (share > 1), ink)]
        )


def draw_setup(canvas: Canvas, scene: Scene) -> None:
    settings, rule, inner = scene.settings, scene.settings.rule, canvas.box("Setup", "m changes it")
    canvas.on_click("setup")
    tuning = [(name, f"{getattr(rule, name):g}") for name in OPTIMIZERS[settings.optimizer].settings if name != "eps"]
    penalties = [f"{name} {figure(value)}" for name in ("l1", "l2") if (value := getattr(settings, name))]
    rows = [("optimizer", settings.optimizer)]
    if scene.table:
        size = scene.segment.schedule.size
        rows += [("batch", counted(size, "row") if size else "all rows"), ("penalty", ", ".join(penalties) or "none")]
    rows += tuning
    rows += [("pace", f"{scene.workspace.display.pace:,} a second"), ("runs", str(len(scene.descent.runs)))]
    for y, (label, value) in enumerate(rows):
        inner.write(1, y, label, Ink.DIM)
        inner.write(11, y, value)


def watch_lines(scene: Scene, width: int) -> list[list[Span]]:
    """Watches and breakpoints, flowed into lines. Each keeps its place as its value changes."""
    workspace = scene.workspace
    items = [
        [(f"{watch.text} = ", Ink.DIM), (written(workspace.value(watch), 6).ljust(11), Ink.STRONG)]
        for watch in workspace.watches
    ]
    items += [
        [(f"break {number}: ", Ink.DIM), (f"{test.text}  ", Ink.OTHER)]
        for number, test in workspace.breakpoints.items()
    ]
    lines: list[list[Span]] = []
    for item in items:
        if lines and sum(width_of(text) for text, _ in (*lines[-1], *item)) < width:
            lines[-1] += [(" ", Ink.TEXT), *item]
        else:
            lines.append(item)
    return lines


def draw_history(canvas: Canvas, scene: Scene) -> None:
    path, cursor, problem = scene.path, scene.workspace.display.cursor, scene.problem
    thinned = "thinned  " * (len(path.steps) <= scene.run.end)
    inner = canvas.box(
        "History", f"{thinned}{'↑↓ scroll, Enter goes there' * (scene.workspace.view == 'history')}".strip()
    )
    chosen = min(int(path.steps.searchsorted(scene.step if cursor is None else cursor)), len(path.steps) - 1)
    stride = max(inner.height // 3, 1)  # scrolling at every step would redraw every row
    first = max(-((inner.height - 2 - chosen) // stride) * stride, 0)
    steps = max(len(f"{scene.run.end:,}"), 4) + 2
    count = max(min((inner.width - steps) // 11 - 1, problem.size), 0)
    width = min((inner.width - steps - 1) // (count + 1), 16)
    start = first_shown(scene.j, problem.size, count)
    shown = range(start, start + count)
    headers = [cost_title(problem), *(symbol(problem, j) for j in shown)]
    inner.write(0, 0, "step".rjust(steps) + "".join(header.rjust(width) for header in headers), Ink.DIM)
    for y, k in enumerate(range(first, min(first + inner.height - 1, len(path.steps))), 1):
        step = int(path.steps[k])
        inner.part(0, y, inner.width, 1).on_click(f"goto {step}")
        cells = "".join(
            fitted(value, width - 1).rjust(width) for value in (path.cost[k], *path.theta[k, start : shown.stop])
        )
        mark = "●" if step == scene.step else "▸" if k == chosen else " "
        ink = (
            Ink.NOTE
            if k == chosen and cursor is not None
            else Ink.BALL
            if step == scene.step
            else Ink.DIM
            if step > scene.step
            else Ink.TEXT
        )
        inner.write(0, y, f"{mark}{step:>{steps - 1},}{cells}", ink)


def draw_cost_line(canvas: Canvas, scene: Scene) -> None:
    """The cost panel in one line, beside a lesson or on a narrow terminal."""
    state, name = scene.state, cost_title(scene.problem)
    change, ink = _change(state.cost, scene.previous_cost)
    spans = [(f"{name} ", Ink.DIM), (fitted(state.cost, 8).ljust(9), Ink.STRONG), (change.ljust(7), ink)]
    x = canvas.write_spans(1, 0, [*spans, ("alpha ", Ink.DIM), (fitted(state.alpha, 8, 3), Ink.STRONG)])
    if state.accuracy is not None:
        canvas.write(x + 1, 0, f"{state.accuracy:.0%} right")
    elif scene.limit and not scene.hidden:
        _gauge(canvas.part(x + 1, 0, min(canvas.width - x - 1, 20), 1), state.alpha / scene.limit)
