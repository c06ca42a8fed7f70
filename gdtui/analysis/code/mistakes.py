"""From an explanation of the numbers to findings in words."""

import re
from collections.abc import Sequence

import numpy as np

from gdtui.analysis.code.explain import BIAS, NOTHING, ROWS, TOLERANCE, WEIGHTS, Account, Scale, Track, near, sums

ADVICE = {
    "sign": "it points the wrong way, so the cost rises at any alpha. Use prediction - y, and subtract in the update",
    "sum-not-mean": "the sum is not divided by the number of rows, so more rows make it explode. Divide by len(y)",
    "broadcast": "an (n, 1) array meets an (n,) one and makes an n by n table of errors, which acts as if every y "
    "were the mean. Give the predictions and y the same shape, with .ravel() on both",
    "missing-x": "the weight's gradient lacks its factor x. Multiply each row's error by its x, as in X.T @ error",
    "bias-not-updated": "b never moves. Its gradient is the mean error; subtract alpha times that in each step",
    "not-simultaneous": "one parameter's gradient uses another's new value. Compute all gradients, then update",
    "not-reset": "gradients pile up from step to step. Set the sums to zero at the start of each step",
    "integer": "whole numbers swallow the update. Use / and not //, and create arrays with floats",
}
UNUSED_BIAS = "b is left out of the prediction, so its value changes nothing. Predict with X @ w + b"
ROUNDS = re.compile(r"//|floor|round|trunc|\bint\b|\bint\d|array\([\[\]\d, -]+\)|full\(.*, \d+\)|\[0\] \*")


def scale_mistakes(scale: Scale, usual: Sequence[float]) -> dict[str, str]:
    """`usual` holds the factors that are conventions."""
    size = abs(scale.factor)
    found = {"sign": ADVICE["sign"]} if scale.factor < 0 else {}
    if scale.divisor == NOTHING and near(size, *usual):
        found["sum-not-mean"] = ADVICE["sum-not-mean"]
    elif scale.divisor != ROWS or (near(size, 0.5) and 0.5 not in usual):
        divisor = {NOTHING: f"the fixed number {1 / size:.4g}", ROWS: "twice the number of rows"}
        found["wrong-divisor"] = f"it is divided by {divisor.get(scale.divisor, scale.divisor)}. Divide by len(y)"
    elif not near(size, *usual):
        found["mismatch"] = f"it is {size:.4g} times the mean over the rows. Look for a stray factor"
    return found


def _whole(tracks: Sequence[Track], part: slice, rounds: bool) -> bool:
    """A clipped gradient is whole too, so whole steps count only in code that rounds."""
    choices = [[track.seen for track in tracks if rounds], [track.at for track in tracks if track.after is not None]]
    return any(
        arrays and all(np.allclose(a[:, part], a[:, part].round(), rtol=0, atol=1e-9) for a in arrays)
        for arrays in choices
    )


def part_mistakes(tracks: Sequence[Track], part: slice, account: Account | None, rounds: bool) -> dict[str, str]:
    """`rounds` says whether the code has anything that could round a step down to nothing."""
    if account is None:
        still = not any(track.seen[:, part].any() for track in tracks)
        if still and part == BIAS:
            return {"bias-not-updated": ADVICE["bias-not-updated"]}
        if rounds if still else _whole(tracks, part, rounds):
            return {"integer": ADVICE["integer"]}
        name, formula = ("w", "error times x") if part == WEIGHTS else ("b", "error")
        wrong = "never moves" if still else "has the wrong gradient"
        return {"mismatch": f"{name} {wrong}. Its gradient is the mean of the {formula}, where error = prediction - y"}
    found = scale_mistakes(account.scale, (1, 2) if account.cost == "half-mse" else (1,))
    if account.formula == "no b":
        found["mismatch"] = UNUSED_BIAS
    shown = {
        "broadcast": account.formula.startswith("mean"),
        "missing-x": account.formula == "no x",
        "not-simultaneous": account.order,
        "not-reset": account.piles_up,
    }
    return found | {id: ADVICE[id] for id, present in shown.items() if present}


def mistakes(tracks: Sequence[Track], w: Account | None, b: Account | None, text: str) -> dict[str, str]:
    of_w, of_b = (part_mistakes(tracks, p, a, bool(ROUNDS.search(text))) for p, a in ((WEIGHTS, w), (BIAS, b)))
    found = of_b | of_w if tracks[0].probe.bias else of_w
    if "broadcast" in found:  # the table's n extra terms are not a mistake of their own
        return {id: found[id] for id in ("broadcast", "sign", "not-simultaneous", "not-reset") if id in found}
    if "integer" in of_w:
        found.pop("bias-not-updated", None)
    if w and b and not found and not near(w.scale.factor, b.scale.factor):
        return {"mismatch": f"dw uses {w.scale.factor:.3g}/n but db uses {b.scale.factor:.3g}/n. Use the same for both"}
    return found


def first_difference(tracks: Sequence[Track], cost: str) -> str:
    for track in tracks:
        truth = sums(track, "logistic" if cost == "logistic" else "half-mse") / track.probe.rows * (1 + (cost == "mse"))
        differs = ~(abs(track.seen - truth) <= TOLERANCE * abs(truth).max())
        for k, j in np.argwhere(differs)[:1]:
            name = "db" if j == track.probe.width else f"dw[{j}]"
            w = ", ".join(f"{value:.4g}" for value in track.at[k, :-1])
            gives = f"it gives {name} =" if track.after is None else f"its step amounts to {name} ="
            b = f" and b = {track.at[k, -1]:.4g}" * track.probe.bias
            return (
                f" On {track.probe.rows} {track.probe.name}, at w = [{w}]{b}, "
                f"{gives} {track.seen[k, j]:.6g}, where the true value is {truth[k, j]:.6g}."
            )
    return ""
