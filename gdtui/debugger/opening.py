"""From a SOURCE and the SETUP options to a first run."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from gdtui.engine.data import Data
from gdtui.engine.defaults import steepest
from gdtui.engine.descent import first_run
from gdtui.engine.optimizers import widening
from gdtui.engine.regression import Regression
from gdtui.engine.run import Run, Subject
from gdtui.engine.settings import Reader, choice
from gdtui.engine.surface import Formula, Surface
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


@dataclass(frozen=True)
class Origin:
    """Where a subject came from: what the screen says about it, and what a saved file needs to get it again."""

    name: str
    source: Source | None = None
    formula: str | None = None
    code: str | None = None
    rows_dropped: int = 0
    notes: tuple[str, ...] = ()
    path: str | None = None  # of a table that is an ordinary file, in full
    stamp: str | None = None  # of that file, when it was read
    code_sha256: str | None = None

    @property
    def identities(self) -> list[str]:
        """What `--resume` can be asked for, to get this work."""
        names = [self.path or (self.source.name if self.source else self.name)]
        if self.code:
            names.append(identity(code_file(self.code)))
        return names


def identity(name: str) -> str:
    """The same for every way of writing a file's path, and different for files that only share a name."""
    if name in ("-", *EXAMPLES) or "\0" in name:
        return name
    return os.path.realpath(os.path.expanduser(name))


def file_stamp(path: str) -> str | None:
    """Changes whenever the file is written."""
    try:
        status = os.stat(path)
    except OSError:
        return None
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def code_file(spec: str) -> str:
    """The FILE of FILE:FUNCTION."""
    return re.sub(r"(?i)(\.py|\.ipynb):[\w.]+$", r"\1", spec)


def code_fingerprint(spec: str) -> str:
    import hashlib

    with open(code_file(spec), "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _lasting_path(name: str) -> str | None:
    """Where another process could read the table, if anywhere."""
    private = name in ("-", *EXAMPLES) or os.path.abspath(name).startswith(("/dev/stdin", "/dev/fd/", "/proc/"))
    return None if private or not os.path.isfile(identity(name)) else identity(name)


def open_run(name: str | None, options: Mapping[str, Any], progress: Progress | None = None) -> tuple[Run, Origin]:
    options = {key: value for key, value in options.items() if value is not None and (key != "missing" or value)}
    choices = {key: read(key, options.pop(key)) for key, read in TABLE_OPTIONS.items() if key in options}
    formula, spec = options.pop("formula", None), options.pop("code", None)
    gradient, about, code_sha256 = None, "", None
    if spec:
        from gdtui.analysis.code.stepping import OwnCost, load_code

        code, code_sha256 = load_code(spec), code_fingerprint(spec)
        if isinstance(code, OwnCost):
            _refuse_data(f"{quote(spec)} has a cost of its own", name or formula, choices)
            run = first_run(Subject(Surface(code.cost, code.start, code.gradient)), {"alpha": code.alpha} | options)
            return run, Origin(os.path.basename(spec), code=spec, notes=(code.about,), code_sha256=code_sha256)
        gradient, about, options = (
            code.gradient,
            code.about,
            {"cost": code.cost} | ({} if code.bias else {"bias": False}) | options,
        )
        name = name or ("cancer" if code.cost == "logistic" else None)
    name = name or ("" if formula is not None else "rent")
    example = EXAMPLES.get(name)
    preset: dict[str, Any] = dict(example.setup) if example else {}
    if formula is not None or (example and not example.file):
        _refuse_data(f"{quote(formula or name)} is a cost without data", spec or (formula and name), choices)
        origin = Origin(name or "formula", formula=preset.pop("formula", formula))
        subject = Subject(surface_of(origin))
        preset.pop("program", None)
    else:
        source, path = Source(name, **choices), _lasting_path(name)
        stamp = file_stamp(path) if path else None
        table = read_table(source, progress)
        subject = Subject(Data(table.x, table.y, table.features, table.target), gradient)
        title = "standard input" if name == "-" else os.path.basename(name)
        notes = (*table.notes, f"Stepping with {about}.") if about else table.notes
        if (
            "cost" not in preset | options
            and len(table.y) > 4
            and len(set(table.y[:: len(table.y) // 1000 + 1].tolist())) == 2
        ):
            notes += ("The target has two values; --cost logistic would classify it.",)
        origin = Origin(title, source, None, spec, table.rows_dropped, notes, path, stamp, code_sha256)
    run = first_run(subject, preset | options)
    if "alpha" in preset and "alpha" not in options and (choices or not _still_suits(run, preset)):
        run = first_run(subject, preset | options | {"alpha": None})
    return run, origin


def surface_of(origin: Origin) -> Surface:
    """A formula, or a built-in example that is a program. No user's code is ever run from here."""
    if origin.formula is not None:
        return Formula(origin.formula)
    import runpy

    program = runpy.run_path(data_path(str(EXAMPLES[origin.name].setup["program"])))
    return Surface(program["cost"], program["start"], program["gradient"])


def _refuse_data(reason: str, source: str | None, choices: Mapping[str, object]) -> None:
    if source or choices:
        raise InputError(f"{reason}, so it cannot be used with {quote(source or '--' + next(iter(choices)))}")


def _still_suits(run: Run, preset: Mapping[str, object]) -> bool:
    """Whether an example's own alpha is sound for the setup as the user has changed it."""
    segment = run.segments[0]
    problem, settings, theta = segment.problem, segment.settings, segment.origin.theta[0]
    factor = widening(settings.rule) if settings.optimizer == "gd" or not settings.batch_size else None
    if isinstance(problem, Surface):
        return bool(factor and settings.alpha * abs(problem.hessian(theta)).max() < 1.5 * min(factor, 1))
    assert isinstance(problem, Regression)
    same_bowl = problem.squared and settings.scale == preset.get("scale", False)
    most = 1.0 if settings.batch_size else 1.9  # near the limit, batch noise is blown up many times
    return bool(same_bowl and factor and settings.alpha * steepest(problem, settings) < most * factor)


def without_column(run: Run, origin: Origin, column: int) -> tuple[Run, Origin]:
    """A fresh start on the same rows, with one feature fewer."""
    data = run.subject.source
    if not isinstance(data, Data) or data.width == 1:
        raise InputError("there is no column to spare")
    settings = run.segment(run.position).settings
    note = f"Dropped {quote(data.features[column])}."
    return first_run(Subject(data.without(column), run.subject.gradient), vars(settings)), replace(
        origin, notes=(note,)
    )
