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


def first_frame(path):
    launched = time.time()
    app = time_terminal.spawn([sys.executable, "-m", "gdtui", str(path)], "120x40")
    app.expect_exact("loss")
    shown = time.time()
    app.close(force=True)
    return launched, shown


def measure():
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "train.py")
        path.write_text(SCRIPT)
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
        marker = Path(folder, "reached")
        touch = f"import os\nif not os.path.exists({str(marker)!r}): os.system('touch {marker}')\nstarted ="
        path.write_text(SCRIPT.replace("started =", touch))
        waits = []
        for _ in range(5):
            marker.unlink(missing_ok=True)
            launched, shown = first_frame(path)
            waits.append((shown - marker.stat().st_mtime, shown - launched))
        after_loop, after_launch = map(statistics.median, zip(*waits, strict=True))
        yield "seconds from the script's reaching its loop to the first frame", after_loop, "at most 0.5"
        yield "seconds from launch to the first frame", after_launch, "none"
