"""The rows that a model is fitted to: a table without its held-out rows, and with its polynomial features."""

import math
from collections import Counter
from functools import cached_property
from itertools import combinations_with_replacement

import numpy as np

from gdtui.engine.arrays import Floats, Steps
from gdtui.engine.data import Data
from gdtui.engine.settings import Settings
from gdtui.errors import InputError
from gdtui.figures import counted

MOST_FEATURES, MOST_VALUES = 2_000, 100_000_000  # that polynomial features may come to


class Training(Data):
    held_out: Data | None = None
    order: Steps | None = None  # where the held-out rows, and then these, lie in the whole

    def __init__(self, whole: Data, settings: Settings) -> None:
        self.whole, self.degree = whole, settings.degree
        self.prepared: dict[object, Floats] = {}
        """These rows as each kind of model wants them. Models that differ only in a penalty share one copy."""
        if settings.degree == 1 and not settings.validation:  # the same table, so it is not copied
            self.table, self.rows, self.width = whole.table, whole.rows, whole.width
            self.features, self.target, self.labels = whole.features, whole.target, whole.labels
            self.largest = whole.largest
            return
        (x, names), y = _with_powers(whole, settings.degree), whole.y
        if settings.validation:
            self.order, count = _split(whole.rows, settings.validation, settings.seed)
            self.held_out = Data(x[self.order[:count]], y[self.order[:count]], names, whole.target)
            x, y = x[self.order[count:]], y[self.order[count:]]
        super().__init__(x, y, names, whole.target, whole.labels)

    @cached_property
    def factor(self) -> Floats:
        return self.whole.factor if self.table is self.whole.table else super().factor

    def places(self, index: Steps) -> Steps:
        """Where some of these rows lie in the whole table."""
        return index if self.order is None else self.order[self.whole.rows - self.rows + index]

    @property
    def held_out_places(self) -> Steps:
        return np.arange(0) if self.order is None else self.order[: self.whole.rows - self.rows]


def _split(rows: int, share: float, seed: int) -> tuple[Steps, int]:
    """As scikit-learn's `train_test_split` does, which takes a second to import."""
    count = math.ceil(share * rows)
    if count >= rows:
        raise InputError(f"validation {share:g} leaves none of the {counted(rows, 'row')} to train on")
    return np.random.RandomState(seed).permutation(rows), count


def terms(width: int, degree: int) -> list[tuple[int, ...]]:
    """The columns that each polynomial feature multiplies, in the order of scikit-learn's `PolynomialFeatures`."""
    return [term for size in range(1, degree + 1) for term in combinations_with_replacement(range(width), size)]


def powers(x: Floats, degree: int) -> Floats:
    if degree == 1:
        return x
    wanted = terms(x.shape[1], degree)
    columns = np.empty((len(wanted), len(x)))
    made = dict(zip(wanted, columns, strict=True))
    with np.errstate(all="ignore"):
        for term, column in made.items():
            column[:] = x[:, term[0]] * made.get(term[1:], 1.0)
    return columns.T


def _with_powers(data: Data, degree: int) -> tuple[Floats, list[str]]:
    count = math.comb(data.width + degree, degree) - 1
    if degree > 1 and (count > MOST_FEATURES or count * data.rows > MOST_VALUES):
        raise InputError(
            f"degree {degree} would make {counted(count, 'feature')} of {counted(data.rows, 'row')}; the most is "
            f"{MOST_FEATURES:,} features and {MOST_VALUES:,} values. Lower it, or choose fewer columns with -x"
        )
    x = powers(data.x, degree)
    if degree > 1 and not abs(x).max() < 1e150:
        raise InputError(f"degree {degree} makes numbers too large to work with; lower it")
    return x, [_name(term, data.features) for term in terms(data.width, degree)]


def _name(term: tuple[int, ...], features: tuple[str, ...]) -> str:
    return " ".join(features[j] if power == 1 else f"{features[j]}^{power}" for j, power in Counter(term).items())
