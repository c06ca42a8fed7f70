"""What is descended, whatever the settings: a table with a kind of model, or a cost without data."""

from collections.abc import Callable
from dataclasses import dataclass, field

from gdtui.engine.data import Data
from gdtui.engine.models.linear import Linear
from gdtui.engine.models.model import Model
from gdtui.engine.settings import Settings
from gdtui.errors import InputError

NEED_DATA = ("scale", "bias", "cost", "l1", "l2", "batch_size")


@dataclass(eq=False)
class Problem:
    """Give it `data` and what to `build` on it, or else a `fixed` model."""

    data: Data | None = None
    build: Callable[[Data, Settings], Model] = Linear
    fixed: Model | None = None
    _built: dict[tuple[object, ...], Model] = field(default_factory=dict, init=False)

    def model(self, settings: Settings) -> Model:
        if self.data is None:
            assert self.fixed is not None
            for name in NEED_DATA:
                if getattr(settings, name) != getattr(Settings, name):
                    raise InputError(f"{name.replace('_', '-')} needs a table, and this cost has no data")
            return self.fixed
        if settings.shape not in self._built:
            self._built[settings.shape] = self.build(self.data, settings)
        return self._built[settings.shape]

    def without(self, column: int) -> "Problem":
        if self.data is None or self.data.width == 1:
            raise InputError("there is no column to spare")
        return Problem(self.data.without(column), self.build)
