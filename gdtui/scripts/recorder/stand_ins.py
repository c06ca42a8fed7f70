"""Objects that accept any use and do nothing, in place of figures, axes and progress bars."""

from __future__ import annotations

import dis
import math
import sys
from collections.abc import Iterator
from typing import Any

OPERATORS = ("add", "sub", "mul", "truediv", "floordiv", "mod", "pow", "matmul", "and", "or")
PALETTE_SIZE = 10


def is_special(name: str) -> bool:
    """Libraries probe for these names to learn what an object is."""
    return name.startswith("__") or name in ("_typ", "_fields")


class StandIn:
    def __init__(self, *args: Any, **options: Any) -> None:
        pass

    def __getattr__(self, name: str) -> Any:
        if is_special(name):
            raise AttributeError(name)
        return ANSWERS.get(name, ANYTHING)

    def __setattr__(self, name: str, value: Any) -> None:
        if self is not ANYTHING:  # which all runs share
            super().__setattr__(name, value)

    def __call__(self, /, *args: Any, **options: Any) -> Any:
        return ANYTHING

    def __getitem__(self, key: Any) -> Any:
        return ANYTHING

    def __setitem__(self, key: Any, value: Any) -> None:
        pass

    def __delitem__(self, key: Any) -> None:
        pass

    def __iter__(self) -> Iterator[Any]:
        """As many items as the caller is unpacking."""
        frame = sys._getframe(1)
        operation, count = frame.f_code.co_code[frame.f_lasti : frame.f_lasti + 2]
        if dis.opname[operation] not in ("UNPACK_SEQUENCE", "UNPACK_EX"):
            count = len(self)
        elif dis.opname[operation] == "UNPACK_EX":
            count += PALETTE_SIZE  # enough for the names after the star
        return iter([ANYTHING] * count)

    def __array__(self, dtype: Any = None, copy: Any = None) -> Any:
        """For `np.ravel(axes)` and the like. Only NumPy calls this, so it is imported."""
        shape = vars(self).get("shape", ())
        array = sys.modules["numpy"].empty(shape, dtype=object)
        array.fill(ANYTHING)
        return array if dtype in (None, object) else sys.modules["numpy"].ones(shape, dtype)

    def __next__(self) -> Any:
        return ANYTHING

    def __len__(self) -> int:
        return 0

    def __bool__(self) -> bool:
        return True

    def __enter__(self) -> Any:
        return self

    def __exit__(self, *error: object) -> None:
        pass

    def __index__(self) -> int:
        return 1

    def __float__(self) -> float:
        return 1.0

    def __lt__(self, other: object) -> bool:
        return False

    __le__ = __gt__ = __ge__ = __instancecheck__ = __subclasscheck__ = __lt__
    __neg__ = __abs__ = __round__ = __call__

    def __mro_entries__(self, bases: object) -> tuple[type, ...]:
        return (StandIn,)

    def __format__(self, spec: str) -> str:
        return repr(self)

    def __repr__(self) -> str:
        return "<not drawn>"


for _operator in OPERATORS:
    setattr(StandIn, f"__{_operator}__", StandIn.__call__)
    setattr(StandIn, f"__r{_operator}__", StandIn.__call__)

ANYTHING = StandIn()


class Grid(StandIn):
    """An array of axes. Its size matters, as in `for ax, alpha in zip(axes, alphas)`."""

    def __init__(self, *shape: int) -> None:
        self.shape, self.size, self.ndim = shape, math.prod(shape), len(shape)

    def __len__(self) -> int:
        return self.shape[0]

    def __iter__(self) -> Iterator[Any]:
        return iter([self[row] for row in range(len(self))])

    def __getitem__(self, key: Any) -> Any:
        keys = key if isinstance(key, tuple) else (key,)
        shape = [len(range(size)[part]) for size, part in zip(self.shape, keys) if isinstance(part, slice)]
        shape += self.shape[len(keys) :]
        return Grid(*shape) if shape else ANYTHING

    def flatten(self, order: str = "C") -> Grid:
        return Grid(self.size)

    def reshape(self, *shape: Any) -> Grid:
        sizes = shape[0] if isinstance(shape[0], (tuple, list)) else shape
        return Grid(*(self.size // -math.prod(sizes) if size == -1 else size for size in sizes))

    def tolist(self) -> list[Any]:
        return list(self)

    ravel = flatten
    flat = property(flatten)
    T = property(lambda self: Grid(*reversed(self.shape)))


class Colours(StandIn):
    """A colour map or a palette. Its length matters, as in `for colour, alpha in zip(colours, alphas)`."""

    def __init__(self, length: int = PALETTE_SIZE) -> None:
        self.shape = (length,)

    def __getattr__(self, name: str) -> Any:
        if is_special(name):
            raise AttributeError(name)
        return self

    def __getitem__(self, key: Any) -> Any:
        return self

    def __len__(self) -> int:
        return self.shape[0]

    def __call__(self, /, *args: Any, **options: Any) -> Any:
        for value in (*args, options.get("n_colors")):
            if isinstance(value, int):
                return Colours(max(value, 0))
            if isinstance(value, (list, range)) or getattr(value, "ndim", 0) == 1:
                return Colours(len(value))  # type: ignore[arg-type]
        return self


def axes(nrows: int = 1, ncols: int = 1, *args: Any, squeeze: bool = True, **options: Any) -> Any:
    shape = [size for size in (nrows, ncols) if size != 1 or not squeeze]
    return Grid(*shape) if shape else ANYTHING


def _limits(*args: Any, **options: Any) -> tuple[float, float]:
    return (0.0, 1.0)


ANSWERS: dict[str, Any] = {
    "subplots": axes,
    **dict.fromkeys(("get_xlim", "get_ylim", "get_zlim", "xlim", "ylim"), _limits),
    **dict.fromkeys(("cm", "colormaps", "get_cmap", "color_palette", "rcParams", "TABLEAU_COLORS"), Colours()),
}
"""Attributes, of any stand-in, whose results a script computes with."""


class Progress(StandIn):
    """As `tqdm.tqdm`, without the bar."""

    def __init__(self, iterable: Any = None, *args: Any, total: Any = None, **options: Any) -> None:
        self.iterable, self.total, self.n = iterable, total, 0
        if total is None and hasattr(iterable, "__len__"):
            self.total = len(iterable)

    def __iter__(self) -> Iterator[Any]:
        items: Iterator[Any] = iter(self.iterable)
        return items

    def __len__(self) -> int:
        return int(self.total or 0)

    def update(self, n: int = 1) -> None:
        self.n += n

    @staticmethod
    def write(text: str, file: Any = None, end: str = "\n", nolock: bool = False) -> None:
        print(text, file=file, end=end)

    @staticmethod
    def pandas(**options: Any) -> None:
        pandas = sys.modules.get("pandas")
        if pandas is not None:
            for table in (pandas.Series, pandas.DataFrame):
                table.progress_apply = table.apply
            pandas.Series.progress_map = pandas.Series.map
