"""The screen in a real pseudo-terminal at 120x40, beside a plain Textual app with two plots."""

import os
import select
import statistics
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import time_terminal

from gdtui import Debugger

GDTUI = [sys.executable, "-m", "gdtui"]
PLAIN = [sys.executable, str(Path(__file__).with_name("plain_app.py"))]


def medians(*commands, rounds=5):
    """Taken in turns, so that a slow moment of the machine hits each alike."""
    runs = [[time_terminal.measure(command) for command in commands] for _ in range(rounds)]
    return [{key: statistics.median(run[key] for run in each) for key in each[0]} for each in zip(*runs, strict=True)]


def started():
    app = time_terminal.spawn(GDTUI, "120x40")
    time_terminal.read_until_silent(app, silence=1.5, patience=10)
    return app


def seconds_until(command, text):
    launched = time.perf_counter()
    app = time_terminal.spawn(command, "120x40")
    app.expect_exact(text)
    seconds = time.perf_counter() - launched
    app.close(force=True)
    return seconds


def idle():
    """Bytes and milliseconds of processor time, in three seconds."""
    app = started()

    def used():
        return sum(int(path.read_text().split()[0]) for path in Path(f"/proc/{app.pid}/task").glob("*/schedstat")) / 1e6

    before = used()
    written = time_terminal.read_until_silent(app, silence=3, patience=3)
    spent = used() - before
    app.close(force=True)
    return sum(len(data) for _, data in written), spent


def lag(bytes_a_second):
    """Seconds from the last of 150 held keys to the last byte, through a link of this speed."""
    app, keys = started(), 150
    start = last_byte = last_key = time.perf_counter()
    while keys or time.perf_counter() - last_byte < 1:
        if keys and time.perf_counter() - start > (150 - keys) / 30:
            os.write(app.fileno(), b"sssssSSSSS"[keys % 10 : keys % 10 + 1])  # to and fro, where each step changes much
            keys, last_key = keys - 1, time.perf_counter()
        if select.select([app], [], [], 0.002)[0]:
            time.sleep(len(os.read(app.fileno(), 200)) / bytes_a_second)
            last_byte = time.perf_counter()
    app.close(force=True)
    return max(last_byte - last_key, 0)


def measure():
    with tempfile.TemporaryDirectory() as folder:
        os.environ["XDG_STATE_HOME"] = folder
        ours, plain = medians(GDTUI, PLAIN, rounds=7)
        yield "launch to the first frame, over the plain app's", ours["start_ms"] / plain["start_ms"], "<= 1.25"
        ratios = [seconds_until(GDTUI, "Cost bowl") / seconds_until(PLAIN, "MSE") for _ in range(7)]
        yield "launch to the first plots, over the plain app's", statistics.median(ratios), "no target"
        yield "key to finished paint, over the plain app's", ours["key_ms"] / plain["key_ms"], "<= 0.5"
        yield "bytes for each step", ours["bytes_per_key"], "<= 3,000"
        written, spent = idle()
        yield "idle for 3 s: bytes", written, "0"
        yield "idle for 3 s: ms of processor time", spent, "about 0"
        yield "a held key: seconds until the screen is current", lag(1e9), "<= 0.5"
        yield "a held key at 20 kB a second: seconds until the screen is current", lag(20_000), "<= 0.5"

        rng, cases = np.random.default_rng(0), {}
        for name, rows, width in (("a million rows", 1_000_000, 1), ("50 features", 2000, 50)):
            x = rng.normal(60, 20, (rows, width))
            cases[name] = str(Path(folder, f"{width}.csv"))
            pd.DataFrame(np.c_[x, 9 * x.sum(axis=1) + rng.normal(200, 90, rows)]).add_prefix("c").to_csv(
                cases[name], index=False
            )
        cases["100 million steps"] = str(Path(folder, "long.gdtui"))
        debugger = Debugger("rent", alpha=1e-7)
        debugger.execute("step 1e8")
        debugger.execute(f"save {cases['100 million steps']}")
        rent, *others = medians(GDTUI, *([*GDTUI, path] for path in cases.values()), rounds=3)
        for name, other in zip(cases, others, strict=True):
            yield f"key to paint with {name}, over that on rent", other["key_ms"] / rent["key_ms"], "<= 1.5"
