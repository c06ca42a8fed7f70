"""From a large CSV to converged weights, as whole processes, against pandas and scikit-learn."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

WRITE = """
import sys, numpy as np, pyarrow as pa, pyarrow.csv
rng = np.random.default_rng(0)
x = rng.normal(50, 10, (4, int(sys.argv[2])))
y = [3, -2, 0.5, 1] @ x + rng.normal(0, 5, x.shape[1])
pyarrow.csv.write_csv(pa.table(dict(zip("abcdy", [*x, y]))), sys.argv[1])
"""

SCRIPT = """
import sys, pandas
from sklearn.linear_model import LinearRegression
frame = pandas.read_csv(sys.argv[1])
print(LinearRegression().fit(frame.iloc[:, :-1], frame.iloc[:, -1]).coef_)
"""


def run(*arguments: str) -> tuple[float, float]:
    """The seconds and the peak memory of one Python process."""
    start = time.perf_counter()
    with subprocess.Popen([sys.executable, *arguments], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
        errors = process.stderr.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(errors.decode())
    return time.perf_counter() - start, usage.ru_maxrss


def measure() -> Iterator[tuple[str, float, str]]:
    with tempfile.TemporaryDirectory() as folder:
        path = str(Path(folder, "big.csv"))
        gdtui = ("-m", "gdtui", "run", path, "--scale", "-c", "continue")

        run("-c", WRITE, path, "1_000_000")  # in a process of its own: a child's peak memory starts at its parent's
        size = os.path.getsize(path)
        ours, theirs = zip(*((run(*gdtui), run("-c", SCRIPT, path)) for _ in range(5)), strict=True)
        (seconds, memory), (their_seconds, their_memory) = min(ours), min(theirs)
        yield "1,000,000 x 5 CSV to weights: times faster than pandas + scikit-learn", their_seconds / seconds, ">= 2"
        yield "1,000,000 x 5 CSV to weights: their memory over ours", their_memory / memory, "> 1"

        run("-c", WRITE, path, "10_000_000")
        growth = os.path.getsize(path) / size
        more_seconds, more_memory = min(run(*gdtui) for _ in range(2))
        yield "1 to 10 million rows: growth of the file over growth of time", growth * seconds / more_seconds, ">= 1"
        yield "1 to 10 million rows: growth of the file over growth of memory", growth * memory / more_memory, ">= 1"
