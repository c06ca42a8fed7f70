"""Checking a cost function against the engine's."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from gdtui.analysis.code.explain import Account, fit, row_losses
from gdtui.analysis.code.guard import Failure
from gdtui.analysis.code.mistakes import ADVICE, scale_mistakes
from gdtui.analysis.code.probes import Probe, built_in
from gdtui.analysis.code.results import numbers
from gdtui.analysis.code.trials import Trial
from gdtui.analysis.code.watching import Caller, Record
from gdtui.engine.arrays import Floats
from gdtui.engine.models.function import central_differences

LOG_ZERO = (
    "a confident prediction rounds to exactly 0 or 1, and the logarithm of 0 is not a number. "
    "Clip it with np.clip(p, 1e-15, 1 - 1e-15), or use np.logaddexp(0, z) - y * z"
)


def _value(result: object) -> float:
    found = numbers(result, (0,) if isinstance(result, tuple) else ())
    return float(found[0]) if len(found) == 1 else np.nan


def _sums(probe: Probe, cost: str, table: bool) -> Floats:
    predictions = probe.points @ probe.design.T
    losses = row_losses(cost, predictions[:, :, None], probe.y if table else probe.y[:, None])[0]
    return np.asarray(losses.sum(axis=(1, 2)))


def judge_cost(caller: Caller, records: list[Record]) -> Iterator[Trial]:
    seen = [np.array([_value(result) for result in record.results]) for record in records]
    probe = records[0].probe
    for cost in ["logistic"] * caller.binary + ["mse"]:
        true = _sums(probe, cost, False)[0] / probe.rows
        name = "log loss" if cost == "logistic" else "mean squared error"
        evidence = f" On {probe.rows} {probe.name} it gives {seen[0][0]:.6g}, where the {name} is {true:.6g}."
        for table in (False, True):
            if scale := fit((r.probe, s, _sums(r.probe, cost, table)) for r, s in zip(records, seen, strict=True)):
                found = {"broadcast": ADVICE["broadcast"]} if table else scale_mistakes(scale, (1, 0.5))
                if "sign" in found:
                    found["sign"] = "the cost is negative, so a better fit looks worse. Change its sign"
                yield Trial(caller, found, (Account(cost, "", "", False, scale),), evidence=evidence)
        root = fit((r.probe, s**2, _sums(r.probe, cost, False)) for r, s in zip(records, seen, strict=True))
        if root and cost == "mse" and not scale_mistakes(root, (1,)):  # the root has the same minimum
            yield Trial(caller, {}, (Account(cost, "", "", False, root),))
        advice = f"the cost is not the {name}. Check the prediction and the formula"
        yield Trial(caller, {"mismatch": advice}, (None,) * int(np.isfinite(seen[0]).all()), evidence=evidence)


def with_confidence(trial: Trial) -> Trial:
    """Try a logistic cost on predictions that are sure, and right."""
    if not trial.account or trial.account.cost != "logistic":
        return trial
    probe = built_in(17, trial.caller.form.width or 2, True)
    x = np.column_stack([2 * probe.y - 1, probe.x[:, 1:]])
    for z in (50.0, -50.0):
        try:
            value = _value(trial.caller(x, probe.y, z * np.eye(probe.width + 1)[0]))
        except Failure as failure:
            value = np.nan if "domain" in str(failure) else 0.0
        if not np.isfinite(value):
            true = row_losses("logistic", z * x[:, 0], probe.y)[0].mean()
            evidence = f" With every w·x + b at ±50 it gives {value}, where the log loss is {true:.3g}."
            return replace(trial, mistakes=trial.mistakes | {"log-zero": LOG_ZERO}, evidence=evidence)
    return trial


def slopes(caller: Caller, probe: Probe, points: Floats) -> Floats:
    """Finite differences of the file's own cost."""

    def costs(thetas: Floats) -> Floats:
        return np.array([_value(caller(probe.x, probe.y, theta)) for theta in thetas])

    return np.array([central_differences(costs, point) for point in points])
