"""A user's script under the debugger, against the same script by itself."""

import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import time_terminal

from gdtui import Debugger

STEPS = 200_000
SCRIPT = f"""
import time
import numpy as np
rng = np.random.default_rng(0)
X = rng.normal(size=(1500, 4))
y, w, b = X @ [1, 2, 3, 4] + 1, np.zeros(4), 0.0
started = time.perf_counter()
for i in range({STEPS}):
    error = X @ w + b - y
    loss = np.mean(error**2)
    w -= 1e-5 * X.T @ error / 1500
    b -= 1e-5 * error.mean()
print(time.perf_counter() - started)
"""


def plain(path):
    return float(subprocess.run([sys.executable, path], capture_output=True, check=True).stdout)


def debugged(path, *commands):
    debugger = Debugger(path)
    for command in commands:
        debugger.execute(command)
    started = time.perf_counter()
    assert debugger.execute("continue").data["step"] == STEPS
    return time.perf_counter() - started


def first_frame(command, text):
    launched = time.perf_counter()
    app = time_terminal.spawn([sys.executable, "-m", "gdtui", *command], "120x40")
    app.expect_exact(text)
    app.close(force=True)
    return time.perf_counter() - launched


def measure():
    with tempfile.TemporaryDirectory() as folder:
        path, start = Path(folder, "train.py"), Path(folder, "start.py")
        path.write_text(SCRIPT)
        start.write_text(SCRIPT.partition("started")[0])
        cases = {
            "no breakpoint": (),
            "recorded values": ("break loss > 1e9", "break w[0] > 50"),
            "a variable": ("break i < 0",),
        }
        rounds = [(plain(path), [debugged(path, *commands) for commands in cases.values()]) for _ in range(3)]
        alone = min(seconds for seconds, _ in rounds)
        yield "a step of the script by itself, in microseconds", alone / STEPS * 1e6, "about 15"
        for k, case in enumerate(cases):
            target = "none" if case == "a variable" else "at most 1.3"
            yield f"continue over the script by itself: {case}", min(each[k] for _, each in rounds) / alone, target
        waits = []
        for _ in range(5):
            launched = time.perf_counter()
            subprocess.run([sys.executable, start], check=True)
            waits.append(-(time.perf_counter() - launched) + first_frame([str(path)], "loss"))
        yield (
            "seconds to the first frame, beyond those that the script takes to its loop",
            statistics.median(waits),
            "at most 0.5",
        )
