"""Random keys and resizes, over every example, cost and optimizer. GDTUI_KEYS=1000 makes it a long test."""

import asyncio
import os
import random
import re

import numpy as np
import pytest
from rich.style import Style
from textual.events import Click
from textual.widgets import OptionList

from gdtui import Debugger
from gdtui.engine.costs import COSTS
from gdtui.engine.optimizers import OPTIMIZERS
from gdtui.tables.examples import EXAMPLES
from gdtui.tui import headless
from gdtui.tui.app import DebuggerApp
from gdtui.tui.keymap import KEYS

PRESSES = int(os.environ.get("GDTUI_KEYS", 25))
SIZES = [(1, 1), (7, 3), (59, 40), (60, 20), (72, 21), (80, 24), (80, 24), (120, 40), (300, 20), (160, 50), (300, 100)]
LINES = [f"alpha {alpha}" for alpha in ("1e-320", "1e-150", "0.1", "1e5", "1e150", "1e308", "best")]
LINES += [f"set cost {cost}" for cost in COSTS] + [f"set optimizer {name}" for name in OPTIMIZERS]
LINES += [
    "set batch-size 2",
    "set batch-size full",
    "set l1 0.1",
    "set l2 1e9",
    "set l1 0",
    "set bias off",
    "set w 1e140",
]
LINES += ["continue 300", "step 300", "sweep steps 20", "watch 1/w", "break cost > prev_cost", "compare", "bowl"]
LINES += ["set layers 3,2", "set layers none", "set boost 2", "set boost 0", "set degree 3", "set validation 0.3"]
LINES += ["set activation sigmoid", "set schedule alpha*(1-step/20)", "worst", "confusion", "tree", "predict 1", "r2"]
LINES += [
    "sweep l1 steps 5",
    "sweep degree 1 2 steps 5",
    "view network",
    "view fit",
    "view residuals",
    "view confusion",
]
# Without a limit, `c` can take a hundred million steps; and what `play` does depends on the clock.
PLAIN = (
    [key.keys[0] for key in KEYS if key.command not in ("quit", "continue", "play")] + ["s"] * 10 + ["enter", "v", "v"]
)


async def click_somewhere(app, pilot, rng):
    offset = rng.randrange(app.size.width), rng.randrange(app.size.height - 1 or 1)  # the last line has "q quit"
    await pilot.click(offset=offset, times=rng.choice([1, 1, 2, 3]))


def test_a_click_on_a_row_that_has_just_gone():
    app = DebuggerApp(Debugger("rent"))

    async def drive():
        async with app.run_test() as pilot:
            await pilot.press("o")
            await headless.settle(app, pilot)
            for rows in app.screen.query(OptionList):
                rows.post_message(
                    Click(rows, 1, 1, 0, 0, 1, False, False, False, style=Style.from_meta({"option": 99}))
                )
            await pilot.press("down", "enter")
            await headless.settle(app, pilot)

    asyncio.run(drive())
    assert app.debugger.workspace.origin.name == "rent4"


@pytest.mark.parametrize(
    "source", [*EXAMPLES, (1e-150, 1e-150), (1e150, 1e150), (1e-150, 1e150), (1e150, 1e-150)], ids=str
)
def test_no_crash_hang_warning_or_nan(source, csv):
    rng = random.Random(str(source))
    if isinstance(source, tuple):
        a, b, y = np.random.default_rng(0).normal(size=(3, 30))
        source = csv(a=a * source[0], b=(b + 5) * source[0], y=np.sign(a + y) * source[1])
    app = DebuggerApp(Debugger(source), plain=rng.random() < 0.2)

    async def drive():
        async with app.run_test() as pilot:
            for _ in range(PRESSES):
                chance = rng.random()
                if chance < 0.1:
                    await pilot.resize_terminal(*rng.choice(SIZES))
                elif chance < 0.2:
                    await click_somewhere(app, pilot, rng)
                elif chance < 0.4:
                    app.worker.post(rng.choice(LINES))
                else:
                    covered = len(app.screen_stack) > 1 or app.line.display
                    app.post_message(
                        next(headless.key_events(["escape" if covered and chance < 0.7 else rng.choice(PLAIN)]))
                    )
                async with asyncio.timeout(120):
                    await headless.settle(app, pilot)
                shown = headless.text_of(headless.shown(app))
                assert app.worker.is_alive()
                assert not re.search(r"\b(nan|inf)\b", shown.replace("C=inf", ""), re.IGNORECASE), shown

    asyncio.run(drive())
