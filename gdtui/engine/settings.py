"""The settings of a descent, and the checks that every interface puts them through."""

import math
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

from gdtui.engine.activations import ACTIVATIONS
from gdtui.engine.costs import COSTS
from gdtui.engine.data import Data
from gdtui.engine.optimizers import OPTIMIZERS, OPTIONS, Hyperparameters, Optimizer, Rates
from gdtui.errors import InputError, quote, unknown
from gdtui.expressions import parse

MAX_STEP = 10**15
MOST_LAYERS, HIGHEST_DEGREE, DEEPEST_TREE = 30, 50, 30
SCHEDULE_NAMES = ("alpha", "step", "epoch")
NOTHING = ("", "none", "off")  # the ways to turn a setting off


@dataclass(frozen=True)
class Settings(Hyperparameters):
    scale: bool = False
    bias: bool = True
    cost: str = "mse"
    l1: float = 0.0
    l2: float = 0.0
    optimizer: str = "gd"
    batch_size: int | None = None
    seed: int = 42
    degree: int = 1
    validation: float = 0.0  # the share of the rows that is held out
    layers: tuple[int, ...] = ()  # the units in each hidden layer
    activation: str = "relu"
    boost: int = 0  # the depth of each tree
    schedule: str | None = None

    def changed(self, changes: Mapping[str, object]) -> "Settings":
        """A copy with these changes, which may be typed text or Python values."""
        new = replace(self, **{name: read_option(name, value, SETTINGS) for name, value in changes.items()})
        if refusal := next(_refusals(new), None):
            raise InputError(refusal)
        return new

    @property
    def kind(self) -> str:
        """Of model."""
        if self.boost:
            return "boosting"
        if self.layers:
            return "network"
        return "softmax" if COSTS[self.cost].multiclass else "linear"

    @property
    def split(self) -> tuple[float, int] | None:
        """What decides which rows are held out."""
        return (self.validation, self.seed) if self.validation else None

    @property
    def design(self) -> tuple[object, ...]:
        """The settings that decide what the parameters mean and where they start. A change of them is a new start."""
        particular: dict[str, tuple[object, ...]] = {
            "network": (self.layers, self.activation, self.seed, COSTS[self.cost].multiclass),
            "boosting": (self.boost, self.cost, self.seed),
        }
        return self.kind, self.degree, self.split, particular.get(self.kind)

    @property
    def shape(self) -> tuple[object, ...]:
        """The settings that decide the cost at each point, whatever way it is descended."""
        return self.design, self.scale, self.bias, self.cost, self.l1, self.l2

    @property
    def method(self) -> Optimizer:
        return OPTIMIZERS[self.optimizer]

    @property
    def rates(self) -> Any:
        return _rates(self)

    @property
    def widening(self) -> float | None:
        """The largest stable alpha on a bowl, as a multiple of plain descent's. Adaptive optimizers have none."""
        return self.method.limit(self) if self.method.limit else None

    def uses_batches(self, data: Data) -> bool:
        return self.batch_size is not None and self.batch_size < data.rows


def _refusals(settings: Settings) -> Iterator[str]:
    """The settings that do not go together, each with the reason."""
    if settings.l1 and not settings.method.plain:
        yield (
            f"l1 works only with optimizer gd: {settings.optimizer} resizes its steps, "
            "so shrinking each weight by alpha × l1 would not lead to the lasso's optimum"
        )
    if settings.boost:
        if settings.layers:
            yield "boost and layers are two kinds of model; turn one of them off, as in 'setup layers none boost 3'"
        if not settings.method.plain:
            yield f"boosting works only with optimizer gd: a tree has no weights for {settings.optimizer} to remember"
        if settings.l1 or settings.l2:
            yield "boosting takes no penalty, since a tree has no weights to shrink; use a smaller depth or alpha"
        if settings.batch_size:
            yield "boosting takes no batch-size: each tree is fitted to the residuals of all the rows"
        if COSTS[settings.cost].multiclass:
            yield "boosting does not take the softmax cost, which needs a tree for each class; logistic takes two"
    if not settings.bias and settings.kind != "linear":
        yield f"bias can be turned off only for a line: {settings.kind} starts from the best constant"
    if (settings.validation or settings.boost) and settings.seed >= 2**32:
        yield f"with validation or boosting the seed must be below {2**32:,}, as in scikit-learn"


@lru_cache(maxsize=64)  # every step asks
def _rates(settings: Settings) -> Any:
    values = {name: getattr(settings, name) for name in ("alpha", *OPTIONS)}
    return Rates(**values | {"eps": settings.eps or settings.method.eps})


Reader = Callable[[str, Any], Any]


def number(name: str, value: Any, wanted: str = "a number", fits: Callable[[float], bool] = math.isfinite) -> float:
    try:
        result = float(value)
    except (TypeError, ValueError, OverflowError):
        result = math.nan
    if not (math.isfinite(result) and fits(result)):
        nearest = f"; did you mean {-result:g}?" if math.isfinite(result) and fits(-result) else ""
        raise InputError(f"{name} must be {wanted}, not {quote(value)}{nearest}")
    return result


def whole(name: str, value: Any, least: int = 0, most: int = MAX_STEP) -> int:
    """A whole number, also when typed as 300,000 or 3e5."""
    if isinstance(value, str) and re.fullmatch(r"-?\d{1,3}(,\d{3})+", value):
        value = value.replace(",", "")
    if least <= -MAX_STEP:
        wanted = "a whole number"
    elif most < MAX_STEP:
        wanted = f"a whole number from {least:,} to {most:,}"
    else:
        wanted = f"a whole number, {least:,} or more"
    result = int(number(name, value, wanted, lambda n: n % 1 == 0 and n >= least))
    if result > most:
        raise InputError(f"{name} can be at most {most:,}, not {quote(value)}")
    return result


def numbers(name: str, value: Any) -> tuple[float, ...]:
    if isinstance(value, str):
        value = value.split(",")
    parts = value if isinstance(value, Iterable) else [value]
    return tuple(number(name, part) for part in parts)


def switch(name: str, value: Any) -> bool:
    word = str(value).lower()
    if word not in ("on", "true", "yes", "1", "off", "false", "no", "0"):
        raise InputError(f"{name} must be on or off, not {quote(value)}")
    return word in ("on", "true", "yes", "1")


def choice(names: Iterable[str]) -> Reader:
    def read(name: str, value: Any) -> str:
        if str(value).lower() not in names:
            raise unknown(name, str(value), names)
        return str(value).lower()

    return read


def _positive(name: str, value: Any) -> float:
    return number(name, value, "a number above 0, such as 0.01", lambda x: x > 0)


def _penalty(name: str, value: Any) -> float:
    return number(name, value, "a number, 0 or more", lambda x: x >= 0)


def _hyperparameter(name: str, value: Any) -> float | None:
    option = OPTIONS[name.replace("-", "_")]
    if option.default is None:
        return None if value in (None, "default") else _positive(name, value)
    below = option.metadata["below"]
    if below == math.inf:
        return _penalty(name, value)
    return number(name, value, f"at least 0 and below {below:g}", lambda x: 0 <= x < below)


def _is_off(value: Any) -> bool:
    return value is None or (isinstance(value, str) and value.strip().lower() in NOTHING)


def _share(name: str, value: Any) -> float:
    wanted = "a share of the rows, at least 0 and below 1, such as 0.2"
    return 0.0 if _is_off(value) else number(name, value, wanted, lambda x: 0 <= x < 1)


def _layers(name: str, value: Any) -> tuple[int, ...]:
    if _is_off(value):
        return ()
    if isinstance(value, str):
        value = re.split(r"\s*,\s*|\s+", value.strip("()[], "))
    widths = list(value) if isinstance(value, Iterable) else [value]
    if len(widths) > MOST_LAYERS:
        raise InputError(f"a network can have at most {MOST_LAYERS} hidden layers, not {len(widths):,}")
    return tuple(whole(f"each of the {name}, as in 8,8,", width, least=1) for width in widths)


def _schedule(name: str, value: Any) -> str | None:
    return None if _is_off(value) else parse(str(value), SCHEDULE_NAMES).text


def _start_weights(name: str, value: Any) -> tuple[float, ...]:
    """None at all stands for the model's own start."""
    return () if isinstance(value, str) and value == "default" else numbers(name, value)


SETTINGS: dict[str, Reader] = {
    "alpha": _positive,
    "scale": switch,
    "bias": switch,
    "cost": choice(COSTS),
    "l1": _penalty,
    "l2": _penalty,
    "optimizer": choice(OPTIMIZERS),
    "batch_size": lambda name, value: None if value in (None, "full", "all") else whole(name, value, least=1),
    "seed": whole,
    "degree": lambda name, value: whole(name, value, least=1, most=HIGHEST_DEGREE),
    "validation": _share,
    "layers": _layers,
    "activation": choice(ACTIVATIONS),
    "boost": lambda name, value: 0 if _is_off(value) else whole(f"the depth for {name}", value, most=DEEPEST_TREE),
    "schedule": _schedule,
    **dict.fromkeys(OPTIONS, _hyperparameter),
}
START: dict[str, Reader] = {"start_w": _start_weights, "start_b": number}


def read_option(name: str, value: object, readers: Mapping[str, Reader]) -> Any:
    if name not in readers:
        raise unknown("option", name, readers)
    return readers[name](name.replace("_", "-"), value)
