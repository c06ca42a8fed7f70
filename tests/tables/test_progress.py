"""Every stage of a reading tells its caller how far it is, and can be cancelled."""

import gzip
import io
import json
import os
import signal
import subprocess
import sys
import threading

import numpy as np
import openpyxl
import pandas as pd
import pytest

from gdtui.errors import InputError
from gdtui.tables import formulas, progress
from gdtui.tables.reader import preview, read_table
from gdtui.tables.table import Source

FRAME = pd.DataFrame({"a": np.arange(6500) / 8, "n": np.arange(6500) % 7, "y": np.arange(6500) * -1.5})


def saved(save, *arguments, **options):
    save(file := io.BytesIO(), *arguments, **options)
    return file.getvalue()


CSV = FRAME.to_csv(index=False)
FORMATS = {
    "csv": CSV,
    "gzip": gzip.compress(CSV.encode()),
    "xlsx": saved(FRAME.to_excel, index=False, engine="openpyxl"),
    "parquet": FRAME.to_parquet(),
    "npy": saved(np.save, FRAME.to_numpy()),
    "arff": "".join(f"@attribute {name} real\n" for name in FRAME) + "@data\n" + CSV.partition("\n")[2],
    "json lines": FRAME.to_json(orient="records", lines=True),
    **{orient: FRAME.to_json(orient=orient) for orient in ["records", "columns", "split", "values"]},
}


@pytest.fixture(autouse=True)
def always_due(monkeypatch):
    """So that the calls do not depend on the speed of the machine."""
    monkeypatch.setattr(progress, "monotonic", iter(range(10**12)).__next__)
    monkeypatch.setattr(progress, "sleep", lambda _: None)


def raising(error, after=0):
    calls = iter(range(10**12))

    def cancel(_):
        if next(calls) >= after:
            raise error

    return cancel


@pytest.mark.parametrize("name", FORMATS)
def test_shares_rise_on_the_callers_thread(read, name):
    calls = []
    table = read(FORMATS[name], lambda share: calls.append((share, threading.get_ident())))
    shares, threads = map(list, zip(*calls, strict=True))
    assert np.array_equal(np.column_stack([table.x, table.y]), FRAME)
    assert shares == sorted(shares) and (shares[0], shares[-1]) == (0, 1)
    assert set(threads) == {threading.get_ident()}


@pytest.mark.parametrize("kind", [ValueError, OSError, InputError, KeyboardInterrupt])
@pytest.mark.parametrize("name", FORMATS)
def test_a_cancel_is_not_taken_for_damage(read, name, kind):
    for after in 0, 1, 2, 20:
        with pytest.raises(kind, match=r"^stop$"):
            read(FORMATS[name], raising(kind("stop"), after))


def test_a_preview_and_a_frame_can_be_cancelled():
    with pytest.raises(LookupError):
        preview(Source("rent"), progress=raising(LookupError))
    with pytest.raises(LookupError):
        read_table(Source("-"), raising(LookupError), FRAME)


def test_a_long_frame_of_objects():
    cells = [None if i % 9 == 4 else i / 4 for i in range(45_000)]
    frame = pd.DataFrame({"a": pd.Series(cells, dtype=object), "y": 1.5})
    assert read_table(Source("-"), frame=frame).x[:, 0].tolist() == [cell for cell in cells if cell is not None]
    assert frame["a"].dtype == object


def test_work_in_the_background_ends_with_its_wait():
    ended = threading.Event()

    def endless():
        try:
            while True:
                progress.check_for_cancel()
        finally:
            ended.set()

    with pytest.raises(LookupError), progress.reporting(raising(LookupError)):
        progress.wait_for(endless, daemon=True)
    assert ended.wait(60)


@pytest.mark.skipif(os.name == "nt", reason="sends SIGINT")
def test_ctrl_c_ends_the_wait_for_a_silent_pipe():
    script = """
import signal
from gdtui.tables.reader import Source, read_table
signal.signal(signal.SIGINT, signal.default_int_handler)
try:
    read_table(Source("-"), lambda share: print(share, flush=True))
except KeyboardInterrupt:
    raise SystemExit(130)
"""
    with subprocess.Popen([sys.executable, "-c", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert process.stdout.readline()
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 130


@pytest.mark.parametrize("piece", [7, 1000])
def test_a_formula_is_found_wherever_the_sheet_is_cut(read, refusal, monkeypatch, piece):
    monkeypatch.setattr(formulas, "PIECE", piece)
    book = openpyxl.Workbook()
    for row in range(3, 60):
        for column, value in enumerate(["a", "b", "c"] if row == 3 else [row, row / 4, 1], 3):
            book.active.cell(row, column, value)
    book.active["E50"] = "=C50"
    assert "line 50, column 'c': '=…'" in refusal(saved(book.save))
    assert read(saved(book.save), target="b", features=("a",)).y.tolist() == [row / 4 for row in range(4, 60)]


def test_late_surprises_among_rows_of_values(read, refusal):
    rows = [["a", "y"], *([i, i / 8] for i in range(7000))]
    rows[2500], rows[4500] = [None, 1], ["# checked", "twice"]
    table = read(json.dumps(rows))
    assert (table.rows_dropped, table.x[:, 0].tolist()) == (1, [i for i in range(7000) if i not in (2499, 4499)])
    assert "line 3001, column 'a': '7O'" in refusal(json.dumps([*rows[:3000], ["7O", 1], *rows[3000:]]))
    assert "line 3001 has 3 cells" in refusal(json.dumps([*rows[:3000], [1, 2, 3], *rows[3000:]]))
