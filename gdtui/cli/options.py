"""The SETUP options, shared by every program that opens a SOURCE."""

import os
import sys
from collections.abc import Callable, Iterable
from dataclasses import Field
from typing import Any, TypeVar

import click

from gdtui.engine.activations import ACTIVATIONS
from gdtui.engine.costs import COSTS
from gdtui.engine.optimizers import OPTIMIZERS, OPTIONS

F = TypeVar("F", bound=Callable[..., Any])


def _one_of(names: Iterable[str]) -> str:
    *others, last = names
    return f"{', '.join(others)} or {last}."


def _hyperparameter(option: Field[Any]) -> Any:
    about = option.metadata["about"]
    told = f"{about}." if option.default is None else f"{about} ({option.default:g})."
    return click.option("--" + option.name.replace("_", "-"), metavar="X", help=told)


# Values stay text here: the engine checks them, with the same words for every interface.
TABLE = (
    click.option("-y", "--target", metavar="COLUMN", help="The column to predict, by name or number."),
    click.option("-x", "--features", metavar="A,B", help="The columns to predict it from."),
    click.option("--missing", metavar="TEXT", multiple=True, help="Also count this value as a gap."),
    click.option("--sheet", metavar="NAME", help="The sheet of a workbook."),
    click.option("--decimal", metavar=".|,", help="The decimal mark, where it is ambiguous."),
)
SCRIPT = (
    click.option("--python", metavar="PATH", help="The Python that runs a script. By default, the active one."),
    click.option("--loop", metavar="LINE", help="The loop that is meant, if a script has several."),
    click.option("--wait", metavar="SECONDS", help="How long a script may take for one step, or to begin."),
)
SETUP = (
    click.argument("source", required=False),
    *TABLE,
    click.option("--alpha", metavar="X", help="The learning rate. By default, one that works."),
    click.option("--scale/--no-scale", default=None, help="Standardise the features."),
    click.option("--bias/--no-bias", default=None, help="Fit an intercept, b."),
    click.option("--start-w", metavar="1,2", help="The starting weights."),
    click.option("--start-b", metavar="X", help="The starting bias."),
    click.option("--cost", metavar="NAME", help=_one_of(COSTS)),
    click.option("--l1", metavar="X", help="The lasso penalty."),
    click.option("--l2", metavar="X", help="The ridge penalty."),
    click.option("--optimizer", metavar="NAME", help=_one_of(OPTIMIZERS)),
    *map(_hyperparameter, OPTIONS.values()),
    click.option("--batch-size", metavar="N", help="Rows for each step. By default, all."),
    click.option("--schedule", metavar="EXPR", help="The rate at each step, from alpha, step and epoch."),
    click.option("--degree", metavar="N", help="Add the features' powers and products, up to this degree."),
    click.option("--validation", metavar="SHARE", help="Hold out this share of the rows, such as 0.2."),
    click.option("--layers", metavar="8,8", help="A neural network, with these hidden layers."),
    click.option("--activation", metavar="NAME", help=_one_of(ACTIVATIONS)),
    click.option("--boost", metavar="DEPTH", help="Gradient boosting, with trees of this depth."),
    click.option("--seed", metavar="N", help="For batches, held-out rows, trees and a network's start (42)."),
    click.option("--formula", metavar="TEXT", help="A cost in w, or in w and b, instead of data."),
    click.option("--code", metavar="FILE", help="Step with your own gradient or cost. This runs your code."),
    *SCRIPT,
    click.option("--resume", is_flag=True, help="Bring back the latest work, or the latest on SOURCE."),
)
ASCII = click.option(
    "--ascii",
    "plain",
    is_flag=True,
    callback=lambda context, option, value: value or not speaks_utf8(),
    help="Write only 7-bit characters. Automatic when the terminal is not UTF-8.",
)
JSON = click.option("--json", "as_json", is_flag=True, help="Print one line of JSON for each result.")
LESSON = click.option("--lesson", metavar="NAME", help="Follow a lesson, instead of opening SOURCE.")


def options(*decorators: Callable[[Any], Any]) -> Callable[[F], F]:
    def apply(function: F) -> F:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return apply


def speaks_utf8() -> bool:
    """Python takes the C locale for UTF-8, and says so only by turning on its UTF-8 mode unasked."""
    if sys.stdout is None or "utf" not in (sys.stdout.encoding or "utf-8").lower():
        return False
    locale = os.environ.get("LC_ALL") or os.environ.get("LANG", "")
    return not (sys.flags.utf8_mode and locale in ("C", "POSIX", "") and os.name == "posix" and sys.stdout.isatty())
