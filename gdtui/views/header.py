"""The bar at the top: what is open on the left, and where the run stands on the right."""

from gdtui.figures import counted
from gdtui.views.canvas import Canvas, width_of
from gdtui.views.scene import Scene
from gdtui.views.theme import TROUBLE, Ink


def draw(canvas: Canvas, scene: Scene, activity: str = "") -> None:
    """`activity` is the long work that is under way, if any."""
    ink = Ink.ALARM if scene.state.status in TROUBLE else Ink.BAR
    canvas.fill(ink)
    room = canvas.write_right(canvas.width - 1, 0, _position(scene, activity), ink) - 3
    canvas.write(1, 0, _dataset(scene, room), ink, room)


def draw_working(canvas: Canvas, seconds: float) -> None:
    """Over a header that is already drawn: a sign that a command is still at work."""
    canvas.write_right(
        canvas.width, 0, f"{seconds:.1f} s: working, Esc stops ".rjust(min(canvas.width // 2, 44)), Ink.BAR
    )


def _position(scene: Scene, activity: str) -> str:
    display, state, runs = scene.workspace.display, scene.state, scene.descent.runs
    parts = []
    if len(runs) > 1:
        parts.append(f"run {runs.index(scene.run) + 1}")
    if scene.run.end > state.step:
        parts.append(f"step {state.step:,} of {scene.run.end:,}")
    else:
        parts.append(f"step {state.step:,}")
    if scene.segment and scene.batch_size:
        batches = scene.segment.batches
        parts.append(f"epoch {state.epoch:,}, batch {batches.batch_at(state.step) + 1}/{batches.per_epoch}")
    if activity:
        parts.append(activity)
    elif display.playing:
        parts.append(f"playing {display.pace:,}/s")
    else:
        parts.append(state.status)
    return " · ".join(parts)


def _dataset(scene: Scene, room: int) -> str:
    origin = scene.workspace.origin
    about, rows = origin.formula or "", ""
    if data := scene.model.data:
        table = data.whole
        about = f"{data.target} from {table.features[0] if table.width == 1 else counted(table.width, 'feature')}"
        rows = counted(data.rows, "row")
        if data.degree > 1:
            about += f", degree {data.degree}"
        if data.held_out:
            rows += f", {data.held_out.rows:,} held out"
        if origin.rows_dropped:
            rows += f", {origin.rows_dropped:,} dropped"
    parts = [part for part in ("gdtui", origin.name, about, rows) if part]
    first_to_go = ["gdtui", about, origin.name] if origin.rows_dropped else [rows, "gdtui", about]
    for part in first_to_go:
        if width_of(" · ".join(parts)) > room and part in parts:
            parts.remove(part)
    return " · ".join(parts)
