"""The audit of `why`, on more runs than the tests have time for, and how long an answer takes."""

import sys
import tempfile
import time
from itertools import product
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

import textbook
from audit import SETUPS, audit

from gdtui import Debugger


def seconds_for_why(source, **setup):
    debugger, start = Debugger(source, **setup), time.perf_counter()
    debugger.execute("why")
    return time.perf_counter() - start


def measure():
    with tempfile.TemporaryDirectory() as folder:
        wrong, counts = audit(range(10_000, 10_000 + 6 * len(SETUPS)), folder, patience=500_000)
    for statement in wrong:
        print(statement)
    yield f"wrong statements, in {counts['runs']} runs", len(wrong), "0"
    cured, forecast = counts["cured"] / counts["misbehaving"], counts["forecast"] / counts["converging"]
    yield f"of {counts['misbehaving']} that misbehave, % with a cause and a working fix", 100 * cured, ">= 95"
    yield f"of {counts['converging']} that converge, % with a forecast", 100 * forecast, ">= 80"
    tables = [("diabetes", "mse"), ("diabetes", "mae"), ("cancer", "logistic")]
    times = sorted(
        seconds_for_why(source, cost=cost, optimizer=optimizer, batch_size=size, scale=scale)
        for (source, cost), optimizer, size, scale in product(tables, textbook.OPTIMIZERS, [None, 32], [False, True])
    )
    yield "seconds for why on diabetes and cancer: the median setup", times[len(times) // 2], "<= 0.5"
    yield "seconds for why on diabetes and cancer: the slowest setup", times[-1], "<= 0.5"
