"""From a large CSV to converged weights, as whole processes, against pandas and scikit-learn.

Also the slowest kinds of table, and the longest that each keeps its reader from being cancelled.
"""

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

WRITE_OTHERS = """
import sys, numpy as np, pandas
rng, folder = np.random.default_rng(0), sys.argv[1]
amounts = [f"${cents / 100:,.2f}" for cents in (100_000 + 9 * rng.permutation(1_000_000)).tolist()]
pandas.DataFrame({"price": amounts, "y": rng.integers(100, size=len(amounts))}).to_csv(f"{folder}/money", index=False)
frame = pandas.DataFrame(rng.normal(50, 10, (200_000, 5)).round(5), columns=list("abcdy"))
frame.to_excel(f"{folder}/sheet.xlsx", index=False, engine="openpyxl")
frame.to_json(f"{folder}/json", orient="records")
frame.to_csv(f"{folder}/bz2", index=False, compression="bz2")
wide = pandas.DataFrame(rng.normal(size=(3000, 2000)).round(4)).add_prefix("x")
wide.to_csv(f"{folder}/wide", index=False)
wide.to_parquet(f"{folder}/parquet")
"""

READ = """
import sys, time, numpy as np
from gdtui.tables.reader import read_table
from gdtui.tables.table import Source
times = [time.perf_counter()]
read_table(Source(sys.argv[1]), lambda _: times.append(time.perf_counter()))
times.append(time.perf_counter())
print(np.diff(times).max())
"""

PANDAS_MONEY = """
import sys, pandas
pandas.read_csv(sys.argv[1])["price"].str.replace("$", "").str.replace(",", "").astype(float)
"""

PANDAS_SHEET = "import sys, pandas; pandas.read_excel(sys.argv[1], engine='calamine')"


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
    yield from plain_csv()
    yield from other_tables()


def other_tables() -> Iterator[tuple[str, float, str]]:
    tables = {
        "money": "1,000,000 different currency cells",
        "sheet.xlsx": "200,000 x 5 spreadsheet",
        "json": "200,000 x 5 JSON",
        "bz2": "200,000 x 5 CSV in bzip2",
        "wide": "3,000 x 2,000 CSV",
        "parquet": "3,000 x 2,000 Parquet",
    }
    with tempfile.TemporaryDirectory() as folder:
        run("-c", WRITE_OTHERS, folder)
        for name, script, target in ("money", PANDAS_MONEY, ">= 2"), ("sheet.xlsx", PANDAS_SHEET, ">= 1"):
            path = str(Path(folder, name))
            ours, theirs = zip(*((run("-c", READ, path), run("-c", script, path)) for _ in range(3)), strict=True)
            yield f"{tables[name]}: times faster than pandas", min(theirs)[0] / min(ours)[0], target
        for name, what in tables.items():
            gap = float(subprocess.check_output([sys.executable, "-c", READ, str(Path(folder, name))]))
            yield f"{what}: longest gap between calls of progress, in seconds", gap, "<= 0.15"


def plain_csv() -> Iterator[tuple[str, float, str]]:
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
