"""A sweep's runs as a table and, for a setting of the model, as a plot against that setting."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from gdtui.debugger.commands.sweep import MODEL_SWEEPS
from gdtui.debugger.workspace import Workspace
from gdtui.figures import figure
from gdtui.views.axes import Axis
from gdtui.views.canvas import Canvas
from gdtui.views.layout import shortened, table
from gdtui.views.plot import Plot
from gdtui.views.state_text import flat
from gdtui.views.theme import Ink

Data = dict[str, Any]
HEIGHT, WIDEST = 10, 76
PATHS = 8  # weights that are drawn


@dataclass(frozen=True)
class _Values(Axis):
    """A place for each value of the setting, evenly apart."""

    labels: tuple[str, ...] = ()

    def ticks(self, most: int) -> tuple[tuple[float, str], ...]:
        stride = math.ceil(len(self.labels) / (1.5 * most))
        return tuple(((k - self.low) / self.span, label) for k, label in enumerate(self.labels))[::stride]


def sweep_lines(data: Data, workspace: Workspace, width: int) -> list[str]:
    """The table comes last, since a dialog makes its rows choices."""
    if data["setting"] not in MODEL_SWEEPS:
        return _table(data, workspace, width)
    canvas, labels = Canvas.blank(max(min(width, WIDEST), 30), HEIGHT), [run["value"] for run in data["runs"]]
    x = _Values(-0.3, len(labels) - 0.7, labels=tuple(labels))
    (_draw_path if data["setting"] == "l1" else _draw_costs)(canvas, x, data, workspace)
    return [*canvas.lines(), *_table(data, workspace, width)]


def _costs(runs: list[Data], name: str) -> Any:
    """NaN for a run that exploded."""
    return np.array([None if run["verdict"] == "exploded" else run[name] for run in runs], float)


def _draw_costs(canvas: Canvas, x: Axis, data: Data, workspace: Workspace) -> None:
    train, val = _costs(data["runs"], "train_cost"), _costs(data["runs"], "val_cost")
    has_val, known = np.isfinite(val).any(), np.append(train, val)[np.isfinite([*train, *val])]
    low, high = (known.min(), known.max()) if known.size else (0.0, 1.0)
    y = Axis.around((low + high) / 2, 0.55 * (high - low))
    if high > 20 * low > 0:
        y = Axis(math.log10(max(low, 1e-9 * high)) - 0.1, math.log10(high) + 0.1, log=True)
    legend = "● train  ○ val  * best" if has_val else "--validation 0.2 adds the held-out cost"
    canvas.write(0, 0, f"Cost by {data['setting']}{', log scale' if y.log else ''}   {legend}")
    plot, places = Plot(canvas.part(0, 1, canvas.width, canvas.height - 1), x, y), np.arange(len(train))
    for costs in (train, val):
        plot.line(places, costs, Ink.TEXT, blend=True)
    plot.marks(places, train, "●", Ink.TEXT)
    plot.marks(places, val, "○", Ink.TEXT)
    if has_val:
        plot.marks([np.nanargmin(val)], [np.nanmin(val)], "*", Ink.TEXT)


def _draw_path(canvas: Canvas, x: Axis, data: Data, workspace: Workspace) -> None:
    model = workspace.descent.model
    weights = np.array([flat(run) for run in data["runs"]], float)
    weights[np.isnan(_costs(data["runs"], "cost"))] = np.nan
    sizes = np.where(model.parameters.penalised, np.nan_to_num(abs(weights)).max(axis=0), -1)
    shown = np.argsort(-sizes, kind="stable")[: min(PATHS, int(model.parameters.penalised.sum()))]
    known = np.nan_to_num(weights[:, shown])
    which = "Weights" if len(shown) == model.parameters.penalised.sum() else f"The {len(shown)} largest weights"
    canvas.write(0, 0, f"{which} by l1")
    x = _Values(-0.3 * x.span, x.high, labels=tuple(run["value"] for run in data["runs"]))  # room for their names
    y = Axis.over(min(known.min(), 0), max(known.max(), 0))
    plot = Plot(canvas.part(0, 1, canvas.width, canvas.height - 1), x, y)
    for j in shown:
        plot.line(np.arange(len(weights)), weights[:, j], Ink.TEXT, blend=True)
    for j in shown.tolist():
        name = model.feature(j) if model.linear else model.parameters.label(j)
        plot.caption(x.low, weights[0, j], shortened(name or "", plot.area.width // 5), Ink.TEXT)


def _table(data: Data, workspace: Workspace, width: int) -> list[str]:
    runs, setting, model = data["runs"], data["setting"], workspace.descent.model
    columns = {"run": [str(run["run"]) for run in runs], setting: [run["value"] for run in runs]}
    if setting == "optimizer":
        columns["alpha"] = [figure(run["alpha"]) for run in runs]
    first_weights = [figure(run["w"][0] if run["w"] else None, 5) for run in runs]
    if setting == "start-w":  # where each ends is the point
        columns["w"] = first_weights
    if setting in MODEL_SWEEPS:
        columns["train"] = [figure(run["train_cost"]) for run in runs]
        columns["val"] = [figure(run["val_cost"]) for run in runs]
    if setting == "l1":
        columns["zeros"] = [str(np.count_nonzero(np.array(flat(run))[model.parameters.penalised] == 0)) for run in runs]
    columns["verdict"] = [run["verdict"] for run in runs]
    if setting not in MODEL_SWEEPS:
        columns["gap to best"] = [figure(run["gap"], 3) for run in runs]
        columns["cost"] = [figure(run["cost"], 5) for run in runs]
        columns["val"] = [figure(run.get("val_cost"), 5) for run in runs]
    columns["step"] = [f"{run['step']:,}" for run in runs]
    if workspace.script:
        for j in range(0 if model.parameters.is_sampled else min(model.size, 2)):
            columns[f" {model.parameters.label(j)}"] = [figure(flat(run)[j], 5) for run in runs]  # it may be "cost"
    elif setting not in MODEL_SWEEPS and (model.linear or not model.table):
        columns |= {"w": first_weights, "b": [figure(run["b"], 5) for run in runs]}
    columns = {name: cells for name, cells in columns.items() if set(cells) != {"none"} or name == setting}
    return table(list(columns), list(zip(*columns.values(), strict=True)), (1, list(columns).index("verdict")), width)
