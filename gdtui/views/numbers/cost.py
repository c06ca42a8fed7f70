"""The cost, how it changed, and alpha beside its limit."""

import math
from typing import NamedTuple

from gdtui.engine.layers import gradient_norm
from gdtui.engine.parameters import norm
from gdtui.figures import figure
from gdtui.views.canvas import Canvas, Span
from gdtui.views.layout import fitted
from gdtui.views.numbers.parameters import DIGITS
from gdtui.views.scene import Scene
from gdtui.views.script.cost import last_move, latest_costs
from gdtui.views.theme import Ink


class _Row(NamedTuple):
    label: str
    value: float | None
    note: Span = ("", Ink.TEXT)
    is_exact: bool = True


def _script_row(scene: Scene) -> _Row:
    """The latest cost that the script computed or, if it computes none, the size of the move."""
    if not scene.knows_cost:
        before = last_move(scene)
        return _Row("move", before if math.isnan(scene.move) else scene.move, _change(scene.move, before))
    cost, before, *_ = [*(cost for _, cost in latest_costs(scene)), math.nan, math.nan]
    return _Row("cost", cost, _change(cost, before))


def _validation_rows(scene: Scene) -> list[_Row]:
    """The row is there as soon as it is known that one will come, so that the others hold still."""
    if not len(scene.timeline.scores):
        return []
    before, latest = [math.nan, math.nan, *map(float, scene.timeline.scores.until(scene.step).values[-2:])][-2:]
    return [_Row("val", latest, _change(latest, before))]


def _held_out_row(scene: Scene) -> _Row:
    if scene.hidden or (cost := scene.state.val_cost) is None:
        return _Row("val", None)
    return _Row("val", cost, _change(cost, scene.previous_val_cost))


def _gradient_row(scene: Scene) -> _Row:
    if not scene.model.parameters.is_sampled:
        return _Row("|grad|", norm(scene.slopes))
    size = gradient_norm(scene.layers)
    return _Row("|grad|", size.value, is_exact=size.is_exact)


def _script_note(scene: Scene) -> str:
    if not scene.knows_cost:
        return "none in the script"
    if not (latest := latest_costs(scene)):
        return "not computed yet"
    if latest[0][0] != scene.step:
        return f"cost at step {latest[0][0]:,}"
    validated = scene.timeline.scores.until(scene.step).steps
    return f"val at step {validated[-1]:,}" if len(validated) else ""


def _rows(scene: Scene, label: str) -> list[_Row]:
    if scene.listing:
        return [_script_row(scene), *_validation_rows(scene), _gradient_row(scene)]
    state = scene.state
    rows = [_Row(label, scene.cost, _change(scene.cost, scene.previous_cost))]
    if state.val_cost is not None:
        rows.append(_held_out_row(scene))
    if state.mse is not None and scene.model.cost_title != "MSE":
        rows.append(_Row("MSE", state.mse))
    if state.accuracy is not None:
        rows.append(_Row("accuracy", round(100 * state.accuracy, 1), ("%", Ink.TEXT)))
    if scene.model.convex:
        rows.append(_Row("lowest", scene.best_cost))
    elif state.r2 is not None:
        rows.append(_Row("r2", round(state.r2, 4)))
    elif not scene.model.boosting:
        rows.append(_Row("slope", None if scene.hidden else norm(scene.slopes)))
    return rows


def cost_rows(scene: Scene) -> int:
    """How many lines the panel needs inside its frame."""
    return len(_rows(scene, "")) + 1


def draw_cost(canvas: Canvas, scene: Scene) -> None:
    inner, name = canvas.box("Cost", _script_note(scene) if scene.listing else ""), scene.model.cost_title
    rows = _rows(scene, name if inner.width >= 24 or len(name) < 5 else "cost")
    end = min(inner.width - 7, max(len(row.label) for row in rows) + 16)
    for y, (label, value, (note, ink), is_exact) in enumerate(rows[: max(inner.height - 1, 1)]):
        stop = end
        if y:
            stop = max(end, len(label) + (7 if note == "%" else 9))
        room = stop - len(label) - 2
        text = scene.missing_best if value is None else fitted(value, room, DIGITS)
        if not is_exact and value is not None and math.isfinite(value):
            text = "~" + fitted(value, room - 1, 3)
        inner.write(1, y, label, Ink.DIM)
        inner.write_right(stop, y, text, Ink.TEXT if y else Ink.STRONG)
        inner.write(stop + 1, y, note, ink)
    y = min(len(rows), inner.height - 1)
    x = inner.write_spans(1, y, [("alpha ", Ink.DIM), (figure(scene.state.alpha), Ink.STRONG)])
    if scene.limit and not scene.hidden:
        _gauge(inner.part(x + 1, y, min(inner.width - x - 1, 20), 1), scene)
        if inner.height > y + 1:
            inner.write_spans(1, y + 1, [("limit ", Ink.DIM), (fitted(scene.limit, 9, 4), Ink.TEXT)])
        else:
            canvas.footer(f"limit {figure(scene.limit, 3)}")


def draw_cost_line(canvas: Canvas, scene: Scene) -> None:
    """The same in one line, beside a lesson or on a narrow terminal."""
    label, value, (change, ink), _ = _rows(scene, scene.model.cost_title)[0]
    cost = [(f"{label} ", Ink.DIM), (fitted(value, 8, DIGITS).ljust(9), Ink.STRONG)]
    if scene.state.val_cost is not None and scene.segment:
        _, cost_there, trend, _ = _held_out_row(scene)
        val = [
            (" val ", Ink.DIM),
            (("?" if scene.hidden else fitted(cost_there, 8, DIGITS)).ljust(8), Ink.STRONG),
            trend,
        ]
        canvas.write_spans(1, 0, [*cost, (change.ljust(7), ink), *val])
        return
    alpha = [("alpha ", Ink.DIM), (fitted(scene.state.alpha, 8, 3), Ink.STRONG)]
    x = canvas.write_spans(1, 0, [*cost, (change.ljust(7), ink), *alpha])
    if scene.state.accuracy is not None:
        canvas.write(x + 1, 0, f"{scene.state.accuracy:.0%} right")
    elif scene.limit and not scene.hidden:
        _gauge(canvas.part(x + 1, 0, min(canvas.width - x - 1, 20), 1), scene)


def _change(cost: float, before: float) -> Span:
    if math.isnan(before) or math.isnan(cost) or math.isinf(before):
        return "", Ink.DIM
    share = abs(cost - before) / abs(before) if before else math.inf
    if cost == before or share < 1e-14:
        return "= 0%", Ink.DIM
    return (f"▼ {_amount(share)}", Ink.GOOD) if cost < before else (f"▲ {_amount(share)}", Ink.BAD)


def _amount(share: float) -> str:
    """In at most four cells."""
    if share < 0.001:
        return "<.1%"
    if share < 0.095:
        return f"{share:.1%}"
    if share < 9.95:
        return f"{share:.0%}"
    return f"×{share + 1:.0f}" if share < 998 else "much"


def _gauge(canvas: Canvas, scene: Scene) -> None:
    """Alpha as a bar, which passes the upright line when it is beyond its limit."""
    length, share = canvas.width - 2, scene.alpha_share or 0.0
    if length < 3:
        return
    filled = max(math.ceil(min(share, 1) * length - 0.5), 1)
    ink = Ink.BAD if share >= 1 else Ink.GOOD
    end = canvas.write_spans(0, 0, [("━" * filled, ink), ("─" * (length - filled), Ink.FRAME), ("┃", Ink.TEXT)])
    if share > 1:
        canvas.write(end, 0, "▸", ink)
