"""The optimizer, the batches and the penalties."""

from gdtui.engine.settings import Settings
from gdtui.figures import counted, figure
from gdtui.views.canvas import Canvas
from gdtui.views.scene import Scene
from gdtui.views.theme import Ink


def draw_setup(canvas: Canvas, scene: Scene) -> None:
    inner = canvas.box("Setup", "m changes it" if scene.segment else "")
    rows = []
    if scene.segment:
        canvas.on_click("setup")
        settings = scene.segment.settings
        if model := _model(settings):
            rows.append(("model", model))
        rows.append(("optimizer", settings.optimizer))
        if scene.model.data:
            penalties = [f"{name} {figure(value)}" for name in ("l1", "l2") if (value := getattr(settings, name))]
            rows.append(("batch", counted(scene.batch_size, "row") if scene.batch_size else "all rows"))
            rows.append(("penalty", ", ".join(penalties) or "none"))
        if settings.schedule:
            rows.append(("schedule", settings.schedule))
        rows += [(name, f"{getattr(settings, name):g}") for name in settings.method.options if name != "eps"]
    rows += [("pace", f"{scene.workspace.display.pace:,} a second"), ("runs", str(len(scene.descent.runs)))]
    for y, (label, value) in enumerate(rows):
        inner.write(1, y, label, Ink.DIM, room=9)
        inner.write(11, y, value)


def _model(settings: Settings) -> str:
    """Nothing for a plain line."""
    parts = [f"degree {settings.degree}"] if settings.degree > 1 else []
    if settings.layers:
        parts.insert(0, f"{','.join(map(str, settings.layers))} {settings.activation}")
    if settings.boost:
        parts.insert(0, f"boost {settings.boost}")
    return ", ".join(parts)
