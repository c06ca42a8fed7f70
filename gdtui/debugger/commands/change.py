"""Commands that change a run."""

import re
from typing import Any

from gdtui.analysis.forecast import best_alpha, sound_alpha
from gdtui.debugger.commands import script
from gdtui.debugger.commands.open import OPTIONS, opened, reread
from gdtui.debugger.commands.registry import Reply, command, unquoted
from gdtui.debugger.commands.runs import setting_text
from gdtui.debugger.opening import TABLE_OPTIONS
from gdtui.debugger.reports import state_reply
from gdtui.debugger.workspace import Workspace
from gdtui.engine.activations import ACTIVATIONS
from gdtui.engine.costs import COSTS
from gdtui.engine.defaults import default_alpha, suited
from gdtui.engine.optimizers import OPTIMIZERS
from gdtui.engine.optimizers import OPTIONS as HYPERPARAMETERS
from gdtui.engine.settings import SETTINGS, START, Settings, number
from gdtui.errors import InputError, unknown
from gdtui.figures import figure, listed, next_rung


def _change(workspace: Workspace, message: str = "", **changes: Any) -> Reply:
    descent = workspace.descent
    old, runs, before = descent.run_number, len(descent.runs), descent.settings
    descent.set(**changes)
    if descent.settings.design != before.design:
        message = _new_start(before, descent.settings)
    elif "scale" in changes and descent.model.boosting:
        message = "A tree splits the same rows at any scale, so this changes nothing."
    elif "scale" in changes and (descent.settings.l1 or descent.settings.l2):
        message = "The penalty acts on the weights as they are descended, so scaling moves the optimum too."
    if len(descent.runs) > runs:
        message += f" This is now run {runs + 1}; run {old} is kept."
    return state_reply(workspace, message.strip())


def _new_start(old: Settings, new: Settings) -> str:
    also = [f"alpha {figure(new.alpha)}"] if new.alpha != old.alpha else []
    if new.scale and not old.scale:
        also.append("scaling on")
    return f"That takes a new start, with {listed(also)}." if also else "That takes a new start."


@command("Change", "alpha X|best|up|down", ["best", "up", "down"])
def alpha(workspace: Workspace, value: str) -> Reply:
    """Set the learning rate: to a number, the fastest stable one, or the next along 1, 2, 5."""
    descent = workspace.descent
    if workspace.script:
        return script.set_rate(workspace, value)
    if value == "best":
        note = "" if best_alpha(descent) else "No best alpha is known for this setup, so this is a safe one."
        return _change(workspace, note, alpha=sound_alpha(descent))
    if value in ("up", "down"):
        return _change(workspace, alpha=next_rung(descent.settings.alpha, value == "up"))
    if value.isalpha() and value.lower() not in ("nan", "inf"):
        hint = str(unknown("alpha", value, ["best", "up", "down"])).replace("choose from", "give a number above 0, or")
        raise InputError(hint)
    return _change(workspace, alpha=value)


@command("Change", "scale [on|off]", ["on", "off"])
def scale(workspace: Workspace, value: str) -> Reply:
    """Turn standard scaling on or off. The fitted line stays, and the bowl changes around it."""
    return _change(workspace, scale=value or not workspace.descent.settings.scale)


def _set_words(workspace: Workspace) -> list[str]:
    return [*workspace.descent.model.parameters.symbols, *OPTIONS, *OPTIMIZERS, *COSTS, *ACTIVATIONS]


@command("Change", "set NAME VALUE", _set_words)
def set_(workspace: Workspace, text: str) -> Reply:
    """Set a parameter, such as w, w[2] or b, or a SETUP option, such as optimizer."""
    name, value = [*re.split(r"\s*=\s*|\s+", text, maxsplit=1), ""][:2]
    typed, name, value = name, name.lower().removeprefix("--"), unquoted(value)
    option, parameters = name.replace("-", "_"), workspace.descent.model.parameters
    if not value:
        raise InputError("set needs a name and a value, as in 'set w 5' or 'set optimizer adam'")
    if workspace.script:
        return script.set_parameter(workspace, typed, value)
    if typed != name and typed in workspace.features:  # such as a column named W
        option = ""
    if option in ("w", "start_w"):
        return _change(workspace, workspace.namesake(name), **{option: re.sub(r"\s*,\s*|\s+", ",", value)})
    if option == "alpha":
        return alpha(workspace, value)
    if option in SETTINGS or option in START:
        return _change(workspace, **{option: value})
    if option == "formula":
        return opened(workspace, None, {"formula": value})
    if option in TABLE_OPTIONS:
        return reread(workspace, option, value)
    name, value = re.split(r"\s*=\s*|\s+(?=\S+$)", text, maxsplit=1)  # a column's name can have spaces in it
    try:
        j = workspace.index(unquoted(name))
    except InputError:
        raise unknown("parameter or option", name, [*parameters.symbols, *workspace.features, *OPTIONS]) from None
    theta = workspace.descent.theta
    is_block = not parameters.numbered and unquoted(name) in parameters.shapes
    theta[parameters.block_at(j).span if is_block else j] = number(parameters.symbol(j), value)
    w, b = parameters.w_and_b(theta)
    return _change(workspace, "" if parameters.is_weight(j) else workspace.namesake(name), w=w, b=b)


def _set_together(workspace: Workspace, words: list[str]) -> Reply:
    descent, old = workspace.descent, workspace.descent.settings
    if len(words) % 2:
        raise InputError("setup takes names and values in pairs, as in 'setup optimizer adam alpha default'")
    changes: dict[str, object] = {
        name.replace("-", "_"): text for name, text in zip(words[::2], words[1::2], strict=True)
    }
    if changes.get("alpha") == "default":
        new = suited(descent.run.problem, old.changed(changes | {"alpha": old.alpha}), old, changes)
        model = descent.run.problem.model(new)
        theta = model.adopt(descent.theta, descent.model) if new.design == old.design else model.start
        changes["alpha"] = default_alpha(model, new, theta)
    rate = old.changed(changes).alpha
    return _change(workspace, "" if rate == old.alpha else f"Alpha is now {figure(rate)}.", **changes)


@command("Change", "setup [NAME VALUE]...")
def setup(workspace: Workspace, text: str) -> Reply:
    """Show the optimizer, the cost, the model and the rest, as a menu on the screen; or change several at once."""
    if text:
        return _set_together(workspace, text.split())
    data, settings = workspace.descent.model.data, workspace.descent.settings
    menus: dict[str, list[Any]] = {"optimizer": list(OPTIMIZERS)}
    if data:
        penalties = [0, 0.001, 0.01, 0.1, 1, 10, 100, 1000]
        sizes = ["full", *(size for size in (1, 2, 8, 16, 32, 64, 128, 256) if size < data.rows)]
        menus |= {"cost": list(COSTS), "batch_size": sizes, "l2": penalties, "l1": penalties}
        menus |= {"scale": ["off", "on"], "bias": ["off", "on"], "seed": [0, 1, 2, 42]}
        menus |= {"layers": ["none", "4", "8", "32", "8,8", "16,16", "32,32", "8,8,8,8"], "activation": [*ACTIVATIONS]}
        menus |= {"boost": [0, 1, 2, 3, 4, 6], "degree": [1, 2, 3, 5, 9, 15], "validation": [0, 0.1, 0.2, 0.3, 0.5]}
    menus["schedule"] = ["none", "alpha*0.99**epoch", "alpha/(1+step/100)"]
    menus |= {name: list(option.metadata["menu"]) for name, option in HYPERPARAMETERS.items()}
    rows = []
    for name, menu in menus.items():
        value = getattr(settings, name)
        if value is None or isinstance(value, bool | tuple):
            value = setting_text(name, value)
        rows.append({"name": name.replace("_", "-"), "value": value, "choices": menu})
    return Reply("setup", {"settings": rows})
