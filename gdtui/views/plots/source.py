"""A script's source, with all the room of the plots."""

from gdtui.debugger.view_registry import view
from gdtui.views.canvas import Canvas
from gdtui.views.scene import Scene
from gdtui.views.script import source
from gdtui.views.theme import Ink


@view("source", place=5, suits=lambda model: not (model.has_cost or model.table))
def draw(canvas: Canvas, scene: Scene) -> None:
    if scene.listing:
        source.draw(canvas, scene, scene.listing)
    else:
        canvas.box("Source").write(1, 0, "Only a script's run has one.", Ink.DIM)
