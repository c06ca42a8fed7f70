"""From the arrays, frames and functions that a Python caller gives to what the engine works on."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from gdtui.engine.arrays import Floats
from gdtui.engine.data import Data
from gdtui.engine.models.formula import Formula
from gdtui.engine.models.own_gradient import Gradient, OwnGradient, WrongShape
from gdtui.engine.problem import Problem
from gdtui.errors import InputError, printable, quote, unknown
from gdtui.figures import counted, listed


def problem_from(
    X: Any, y: Any, *, formula: str | None, target: str | None, features: Sequence[str] | None, gradient: Any
) -> Problem:
    if formula is not None:
        beside = {"X": X, "y": y, "target": target, "features": features, "gradient": gradient}
        if given := [name for name, value in beside.items() if value is not None]:
            raise InputError(f"a formula has no data and its own gradient, so it takes no {given[0]}")
        return Problem(fixed=Formula(formula))
    if X is None:
        raise InputError("give either X and y, or a formula")
    return table_problem(_table(X, y, features, target), None if gradient is None else _checked(gradient))


def table_problem(data: Data, gradient: Gradient | None) -> Problem:
    return Problem(data, partial(OwnGradient, gradient=gradient)) if gradient else Problem(data)


def _table(X: Any, y: Any, features: Sequence[str] | None, target: str | None) -> Data:
    names: list[Any] | None
    if hasattr(X, "columns"):
        X, y = _choose_columns(X, y, features, target)
        names = list(X.columns)
    elif features is not None or target is not None:
        raise InputError("target and features name the columns of a DataFrame, and X is not one")
    else:
        names = None if getattr(X, "name", None) is None else [X.name]
    if y is None:
        raise InputError("y is missing: give it, or name a column of a DataFrame with target")
    codes, labels = _coded(y)
    return Data(_floats("X", X), _floats("y", codes), names, _name_of(y) if target is None else target, labels)


def features_from(X: Any, data: Data) -> Floats:
    """New rows for a table. A DataFrame that has the table's columns may have them in any order, and others too."""
    if hasattr(X, "to_frame") and {str(label) for label in X.index} & set(data.features):  # one row, with its names
        X = X.to_frame().T
    if hasattr(X, "columns"):
        columns = {str(name): name for name in X.columns}
        lacking = [name for name in data.features if name not in columns]
        if not lacking:
            X = X[[columns[name] for name in data.features]]
        elif len(lacking) < data.width:
            raise InputError(f"X has no column {quote(lacking[0])}")
    x = _floats("X", X)
    if x.ndim < 2:
        x = x.reshape(-1, 1) if data.width == 1 else x.reshape(1, -1)
    if x.ndim != 2 or x.shape[1] != data.width:
        wanted = f"{counted(data.width, 'value')} ({listed([printable(name) for name in data.features], 8)})"
        raise InputError(f"a row needs {wanted}, not {x.shape[-1]:,}")
    if not np.isfinite(x).all():
        raise InputError(f"row {np.isfinite(x).all(axis=1).argmin()} of X has a gap, or a number that is not finite")
    return x


def _name_of(y: Any) -> Any:
    if hasattr(y, "columns"):
        return next(iter(y.columns), None)
    return getattr(y, "name", None)


def _choose_columns(frame: Any, y: Any, features: Sequence[str] | None, target: str | None) -> tuple[Any, Any]:
    def known(name: str) -> str:
        if name not in frame.columns:
            raise unknown("column", str(name), map(str, frame.columns))
        return name

    if y is None and target is not None:
        y, copies = frame[known(target)], [target]
    else:
        copies = _copies_of(y, frame, target)
    if features is None:
        name = _name_of(y) if target is None else target
        if isinstance(name, str) and name in frame.columns and name not in copies:
            raise InputError(f"X and y both have a {quote(name)}, with other values; choose X's columns with features")
        return frame.drop(columns=copies), y
    chosen = [known(name) for name in ([features] if isinstance(features, str) else features)]
    for name in chosen:
        if name in copies:
            raise InputError(f"column {quote(name)} cannot be both the target and a feature")
    return frame[chosen], y


def _copies_of(y: Any, frame: Any, target: str | None) -> list[Any]:
    """The columns that are y itself. A lone column that only happens to equal y, as in y = x, is not."""
    try:
        values = np.ravel(y)
    except ValueError:
        return []
    equal = [name for name, column in frame.items() if np.array_equal(column.to_numpy(na_value=np.nan), values)]
    name = _name_of(y) if target is None else target
    if name in equal:
        return [name]
    return equal if name is None and len(equal) < len(frame.columns) else []


def _coded(y: Any) -> tuple[Any, list[str]]:
    """Text becomes 0, 1 and so on, in the alphabetical order of its labels."""
    try:
        values = np.asanyarray(y)
    except ValueError:
        return y, []
    if values.dtype.kind in "OU" and all(isinstance(value, str) for value in values.flat):
        labels, codes = np.unique(values, return_inverse=True)
        if len(labels) == 2 or not all(map(_is_number, labels)):
            return codes, labels.tolist()
    return y, []


def _is_number(text: str) -> bool:
    try:
        float(text)
    except ValueError:
        return False
    return True


def _floats(name: str, values: Any) -> Floats:
    """Gaps of every kind become NaN, which `Data` refuses with their row."""
    try:
        array = values if type(values) is np.ndarray else np.ma.asarray(values)
        if array.dtype.kind == "c":
            raise TypeError("these are complex")
        floats = np.asarray(array, dtype=float)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must hold only numbers ({error})") from None
    if array.dtype.kind in "mMO":  # as a float, NaT is a very negative number
        import pandas as pd

        floats = np.where(pd.isna(np.asarray(array)), np.nan, floats)
    if type(array) is not np.ndarray and np.ma.is_masked(array):
        floats = np.where(np.ma.getmaskarray(array), np.nan, floats)
    return floats


def _checked(gradient: Callable[..., Any]) -> Gradient:
    """The same function, refusing an answer that NumPy would broadcast without a word."""
    if not callable(gradient):
        raise InputError("gradient must be a function (X, y, w, b) -> (dw, db)")

    def checked(x: Floats, y: Floats, w: Floats, b: float) -> tuple[Floats, float]:
        answer = gradient(x, y, w, b)
        wanted = f"gradient must return (dw, db), with dw of shape {w.shape} and one number for db"
        try:
            dw, db = (np.asarray(part, dtype=float) for part in answer)
        except (TypeError, ValueError):
            raise WrongShape(f"{wanted}, not {quote(answer)}") from None
        if dw.squeeze().shape != w.squeeze().shape or db.size != 1:
            raise WrongShape(f"{wanted}, not shapes {dw.shape} and {db.shape}")
        return dw.ravel(), db.item()

    return checked
