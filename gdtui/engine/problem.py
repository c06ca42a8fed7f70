"""What is descended, whatever the settings: a table with a kind of model, or a cost without data."""

from collections.abc import Callable
from dataclasses import dataclass, field

from gdtui.engine.data import Data
from gdtui.engine.interrupt import patiently
from gdtui.engine.models.boosting import Boosting
from gdtui.engine.models.linear import Linear
from gdtui.engine.models.model import Model
from gdtui.engine.models.network import Network
from gdtui.engine.settings import Settings
from gdtui.engine.training import Training
from gdtui.errors import InputError

NEED_DATA = ("scale", "bias", "cost", "l1", "l2", "batch_size", "degree", "validation", "layers", "boost")
MODELS: dict[str, Callable[[Training, Settings], Model]] = {
    "linear": Linear,
    "softmax": Network,
    "network": Network,
    "boosting": Boosting,
}


@dataclass(eq=False)
class Problem:
    """Give it `data`, or else a `fixed` model. `build` takes the place of the model that the settings choose."""

    data: Data | None = None
    build: Callable[[Training, Settings], Model] | None = None
    fixed: Model | None = None
    _built: dict[tuple[object, ...], Model] = field(default_factory=dict, init=False)
    _trainings: dict[tuple[object, ...], Training] = field(default_factory=dict, init=False)

    def model(self, settings: Settings) -> Model:
        if self.data is None:
            assert self.fixed is not None
            for name in NEED_DATA:
                if getattr(settings, name) != getattr(Settings, name):
                    raise InputError(f"{name.replace('_', '-')} needs a table, and this cost has no data")
            return self.fixed
        if settings.shape not in self._built:
            key = settings.degree, settings.split
            if key not in self._trainings:
                is_long = settings.degree > 1 or bool(settings.split)
                self._trainings[key] = patiently(Training, self.data, settings, is_long=is_long)
            self._built[settings.shape] = (self.build or MODELS[settings.kind])(self._trainings[key], settings)
        return self._built[settings.shape]

    def without(self, column: int) -> "Problem":
        if self.data is None or self.data.width == 1:
            raise InputError("there is no column to spare")
        return Problem(self.data.without(column), self.build)
