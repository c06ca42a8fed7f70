"""From a SOURCE and the SETUP options to a first run."""

import os
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from gdtui.debugger.origin import Origin, code_fingerprint, file_stamp, lasting_path
from gdtui.engine.costs import COSTS
from gdtui.engine.data import Data
from gdtui.engine.inputs import table_problem
from gdtui.engine.models.formula import Formula
from gdtui.engine.models.function import Function
from gdtui.engine.models.model import Model
from gdtui.engine.models.own_gradient import Gradient
from gdtui.engine.parameters import Parameters
from gdtui.engine.problem import Problem
from gdtui.engine.run import Run
from gdtui.engine.settings import SETTINGS, Reader, choice
from gdtui.engine.timelines.replayed import Replayed
from gdtui.errors import InputError, quote
from gdtui.tables.examples import EXAMPLES, data_path
from gdtui.tables.reader import read_table
from gdtui.tables.table import Progress, Source


def _texts(name: str, value: Any) -> tuple[str, ...]:
    return tuple(map(str, value.split(",") if isinstance(value, str) and name == "features" else np.ravel(value)))


TABLE_OPTIONS: dict[str, Reader] = {
    "target": lambda name, value: str(value),
    "features": _texts,
    "missing": _texts,
    "sheet": lambda name, value: str(value),
    "decimal": choice((".", ",")),
}


def open_run(
    name: str | None, options: Mapping[str, Any], progress: Progress | None = None, frame: Any = None
) -> tuple[Run, Origin]:
    """A DataFrame takes the place of the name."""
    options = {key: value for key, value in options.items() if value is not None and (key != "missing" or value)}
    choices = {key: read(key, options.pop(key)) for key, read in TABLE_OPTIONS.items() if key in options}
    formula, spec = options.pop("formula", None), options.pop("code", None)
    if frame is not None:
        if formula is not None or spec:
            raise InputError("a DataFrame cannot go with a formula or with code; Descent takes a gradient")
        return _open_source("-", choices, options, progress, frame=frame)
    if formula is not None:
        _refuse_data(f"{quote(formula)} is a cost without data", spec or name, choices)
        return Run(Replayed.from_options(Problem(fixed=Formula(formula)), options)), Origin("formula", formula=formula)
    if spec:
        return _open_code(spec, name, choices, options, progress)
    return _open_source(name or "rent", choices, options, progress)


def _open_code(
    spec: str, name: str | None, choices: dict[str, Any], options: dict[str, Any], progress: Progress | None
) -> tuple[Run, Origin]:
    from gdtui.analysis.code.stepping import OwnCost, load_code

    code = load_code(spec)
    if isinstance(code, OwnCost):
        _refuse_data(f"{quote(spec)} has a cost of its own", name, choices)
        problem = Problem(fixed=Function(code.cost, code.start, code.gradient))
        run = Run(Replayed.from_options(problem, {"alpha": code.alpha} | options))
        origin = Origin(os.path.basename(spec), notes=(code.about,))
    else:
        name = name or ("cancer" if code.cost == "logistic" else "rent")
        if name in EXAMPLES and not EXAMPLES[name].file:
            _refuse_data(f"{quote(name)} is a cost without data", spec, choices)
        its_own: dict[str, Any] = {"cost": code.cost} if code.bias else {"cost": code.cost, "bias": False}
        if code.alpha:
            its_own["alpha"] = code.alpha
        run, origin = _open_source(name, choices, its_own | options, progress, code.gradient)
        origin = replace(origin, notes=(*origin.notes, f"Stepping with {code.about}."))
    return run, replace(origin, code=spec, code_sha256=code_fingerprint(spec))


def _open_source(
    name: str,
    choices: dict[str, Any],
    options: dict[str, Any],
    progress: Progress | None,
    gradient: Gradient | None = None,
    frame: Any = None,
) -> tuple[Run, Origin]:
    example = EXAMPLES.get(name)
    preset: dict[str, Any] = _fitting(example.setup, options) if example else {}
    if example and not example.file:
        _refuse_data(f"{quote(name)} is a cost without data", None, choices)
        preset.pop("program", None)
        origin = Origin(name, formula=preset.pop("formula", None))
        problem = Problem(fixed=model_without_data(origin))
    else:
        cost = COSTS[SETTINGS["cost"]("cost", (preset | options).get("cost", "mse"))]
        source = Source(name, **choices, classes=cost.multiclass, two_classes=cost.classifies and not cost.multiclass)
        data, origin = _read(source, progress, frame)
        problem = table_problem(data, gradient)
        if "cost" not in preset | options and _has_two_values(data):
            note = "The target has two values; --cost logistic would classify it."
            origin = replace(origin, notes=(*origin.notes, note))
    timeline = Replayed.from_options(problem, preset | options)
    if "alpha" in preset and "alpha" not in options and (choices or not _still_suits(timeline, preset)):
        timeline = Replayed.from_options(problem, preset | options | {"alpha": None})
    return Run(timeline), origin


def _fitting(preset: Mapping[str, object], options: Mapping[str, Any]) -> dict[str, Any]:
    """An example's setup, without what is meant for another model than the user asks for."""
    asked = {name: SETTINGS[name](name, options[name]) for name in ("layers", "boost", "degree") if name in options}
    unfit: list[str] = []
    if asked.get("layers") or asked.get("boost"):
        unfit += ["alpha", "bias", "start_w"]
    if asked.get("boost"):
        unfit += ["layers", "optimizer"]
    if asked.get("degree", 1) > 1:
        unfit.append("start_w")
    if "l1" in options:
        unfit.append("optimizer")
    return {name: value for name, value in preset.items() if name not in unfit}


def _read(source: Source, progress: Progress | None, frame: Any) -> tuple[Data, Origin]:
    path = lasting_path(source.name)
    stamp = file_stamp(path) if path else None
    table = read_table(source, progress, frame)
    title = "standard input" if source.name == "-" else os.path.basename(source.name)
    origin = Origin(
        title if frame is None else "DataFrame",
        source,
        rows_dropped=table.rows_dropped,
        notes=table.notes,
        path=path,
        stamp=stamp,
    )
    return Data(table.x, table.y, table.features, table.target, table.labels), origin


def _has_two_values(data: Data) -> bool:
    return data.rows > 4 and len(set(data.y[:: data.rows // 1000 + 1].tolist())) == 2


def model_without_data(origin: Origin) -> Model:
    """A formula, or a built-in example that is a program. No user's code is ever run from here."""
    if origin.formula is not None:
        return Formula(origin.formula)
    import runpy

    program = runpy.run_path(data_path(str(EXAMPLES[origin.name].setup["program"])))
    parameters = Parameters.named(program["SHAPES"], numbered=True)
    return Function(program["cost"], program["start"], program["gradient"], parameters)


def _refuse_data(reason: str, source: str | None, choices: Mapping[str, object]) -> None:
    if source or choices:
        raise InputError(f"{reason}, so it cannot be used with {quote(source or '--' + next(iter(choices)))}")


def _still_suits(timeline: Replayed, preset: Mapping[str, object]) -> bool:
    """Whether an example's own alpha is sound for the setup as the user has changed it."""
    settings, theta = timeline.start
    if settings.widening is None or (settings.batch_size and not settings.method.plain):
        return False
    same_bowl = settings.scale == preset.get("scale", False)
    return same_bowl and timeline.problem.model(settings).is_stable(settings, theta, settings.widening)
