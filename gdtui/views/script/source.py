"""The source panel: the script around its current line, the variables on that line, and what it has printed."""

from gdtui.engine.listing import Listing, Variable
from gdtui.errors import printable
from gdtui.views.canvas import Canvas, Span, width_of
from gdtui.views.layout import wrapped
from gdtui.views.scene import Scene
from gdtui.views.script.syntax import highlighted
from gdtui.views.theme import Ink

ROOMY = 12  # rows from which the variables and the prints get sections of their own
CONTEXT = 3  # lines that stay in sight on each side of the current one, if there is room
Row = list[Span]


def draw(canvas: Canvas, scene: Scene, listing: Listing) -> None:
    inner = canvas.box(listing.place)
    if inner.height >= ROOMY:
        variables, prints = min(inner.height // 5, 8), min(inner.height // 6, 8)
        code = inner.height - variables - prints - 2
        _variable_table(_section(inner, code, variables, "Variables on this line"), listing.variables)
        _prints(_section(inner, code + variables + 1, prints, "Printed"), listing, scene.step)
    else:
        code = max(inner.height - (2 if inner.height > 7 else 1), 1)
        _variable_flow(inner.part(1, code, inner.width - 2, inner.height - code), listing.variables)
        if listing.printed:
            step, text = listing.printed[-1]
            ink = Ink.TEXT if step == scene.step else Ink.DIM
            foot = canvas.part(2, canvas.height - 1, canvas.width - 4, 1)
            foot.write_spans(0, 0, [(f" printed at step {step:,}: ", Ink.DIM), (f"{text[: canvas.width]} ", ink)])
    _code(inner.part(0, 0, inner.width, code), scene, listing)


def _section(canvas: Canvas, y: int, height: int, title: str) -> Canvas:
    canvas.write(0, y, "─" * canvas.width, Ink.FRAME)
    canvas.write(1, y, f" {title} ", Ink.STRONG)
    return canvas.part(1, y + 1, canvas.width - 2, height)


def _code(canvas: Canvas, scene: Scene, listing: Listing) -> None:
    source = highlighted(listing.text)
    now, margin = min(max(listing.line, 1), source.count), len(str(source.count)) + 3
    width = max(canvas.width - margin, 8)
    raised = [[(line, Ink.ALARM)] for line in wrapped(listing.exception[: 4 * width], width)]
    raised = raised[: min(max(canvas.height - 1, 0), 3)]
    strong: Row = [(text, Ink.STRONG if ink == Ink.TEXT else ink) for text, ink in source.line(now)]
    current = _folded(strong, width)[: max(min(canvas.height - len(raised), 3), 1)] + raised
    room = max(canvas.height - len(current) + 1, 1)
    first, y = _first_line(scene, listing, now, source.count, room), 0
    for number in range(first, min(first + room, source.count + 1)):
        label = (source.within_cell(number) or "") if listing.file.lower().endswith(".ipynb") else number
        if number == now:
            canvas.write(0, y, f"▸{label:>{margin - 3}} ", Ink.ALARM if listing.exception else Ink.BAR)
        else:
            canvas.write(1, y, f"{label:>{margin - 3}}", Ink.DIM)
        for row in current if number == now else [source.line(number)]:
            canvas.write_spans(margin, y, row)
            y += 1


def _first_line(scene: Scene, listing: Listing, now: int, count: int, room: int) -> int:
    """The text holds still for as long as the current line stays clear of its edges."""
    context = min((room - 1) // 2, CONTEXT)
    first: int | None = scene.cache.recall("source", listing.file)
    if first is None or not first - room < now < first + 2 * room:
        first = now - room // 2
    first = min(max(first, now + context - room + 1), now - context)
    first = max(min(first, count - room + 1), 1)
    scene.cache.keep("source", listing.file, first)
    return first


def _folded(spans: Row, width: int) -> list[Row]:
    """A line that is too long, in several rows."""
    rows: list[Row] = [[]]
    left = width
    for text, ink in spans:
        if width_of(text) <= left:
            rows[-1].append((text, ink))
            left -= width_of(text)
            continue
        for character in printable(text):
            if width_of(character) > left:
                rows.append([])
                left = width
            rows[-1].append((character, ink))
            left -= width_of(character)
    return rows


def _variable_table(canvas: Canvas, variables: tuple[Variable, ...]) -> None:
    if len(variables) > canvas.height:
        _variable_flow(canvas, variables)
        return
    names = min(max((width_of(each.name) for each in variables), default=0), canvas.width // 3)
    shapes = max((width_of(each.shape) + 2 for each in variables if each.shape), default=0)
    for y, (name, shape, value) in enumerate(variables):
        canvas.write(0, y, name, Ink.KEY, names)
        canvas.write(names + 2, y, shape, Ink.DIM)
        canvas.write(names + 2 + shapes, y, value)


def _variable_flow(canvas: Canvas, variables: tuple[Variable, ...]) -> None:
    """Side by side. The longest values are cut first, so that every name and shape shows if it can."""
    for most in (canvas.width, 60, 45, 36, 30, 24, 20, 16, 12, 0):
        rows: list[Row] = []
        for variable in variables:
            item = _variable(variable, most)
            if rows and sum(width_of(text) for text, _ in (*rows[-1], *item)) + 2 <= canvas.width:
                rows[-1] += [("  ", Ink.TEXT), *item]
            else:
                rows.append(item)
        if len(rows) <= canvas.height:
            break
    if 0 < canvas.height < len(rows):
        rows[canvas.height - 1] += [(" …", Ink.DIM)]
    for y, row in enumerate(rows):
        canvas.write_spans(0, y, row)


def _variable(variable: Variable, most: int) -> Row:
    name, shape, value = variable
    spans = [(name, Ink.KEY), (f" {shape}" if shape else "", Ink.DIM)]
    if not shape:
        most = max(most, 24)  # a number that is cut would be another number
    if most:
        spans += [(" = ", Ink.DIM), (_cut(value, most), Ink.TEXT)]
    return spans


def _cut(value: str, most: int) -> str:
    """Between two items, if it has any."""
    if len(value) <= most:
        return value
    whole_items, space, _ = value[: most - 1].rpartition(" ")
    return f"{whole_items} …" if space else f"{value[: most - 1]}…"


def _prints(canvas: Canvas, listing: Listing, now: int) -> None:
    if not listing.printed:
        canvas.write(0, 0, "Nothing so far.", Ink.DIM)
    latest = listing.printed[-canvas.height :]
    digits = max((len(f"{step:,}") for step, _ in latest), default=0)
    for y, (step, text) in enumerate(latest):
        x = canvas.write(0, y, f"step {step:>{digits},}  ", Ink.DIM)
        canvas.write(x, y, text[: 2 * canvas.width].expandtabs(), Ink.STRONG if step == now else Ink.TEXT)
