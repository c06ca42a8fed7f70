"""The views that `view` can choose. Each adds itself from `views/plots/`, so this layer never knows what they draw."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from pkgutil import iter_modules
from typing import Any, TypeVar

from gdtui.engine.models.model import Model

PLUG_INS = "gdtui.views.plots"
Draw = TypeVar("Draw", bound=Callable[[Any, Any], None])


@dataclass(frozen=True)
class View:
    draw: Callable[[Any, Any], None]  # on a canvas, from a scene
    place: int  # in the order that `view` goes through them
    suits: Callable[[Model], object]


_VIEWS: dict[str, View] = {}


def view(name: str, place: int, suits: Callable[[Model], object] = lambda model: True) -> Callable[[Draw], Draw]:
    def register(draw: Draw) -> Draw:
        _VIEWS[name] = View(draw, place, suits)
        return draw

    return register


@cache
def all_views() -> dict[str, View]:
    for module in iter_modules(import_module(PLUG_INS).__path__):
        import_module(f"{PLUG_INS}.{module.name}")
    return dict(sorted(_VIEWS.items(), key=lambda item: item[1].place))
