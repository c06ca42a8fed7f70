"""The built-in tables."""

import subprocess
import sys
from pathlib import Path
from runpy import run_path

import numpy as np
import pytest
from sklearn.datasets import load_breast_cancer, load_diabetes

from gdtui.errors import InputError
from gdtui.tables.reader import preview, read_table
from gdtui.tables.table import Source

DATA = Path(__file__).parents[2] / "data"


def test_the_script_writes_the_shipped_files(tmp_path):
    run_path(str(DATA / "make_tables.py"))["write"](tmp_path)
    written, shipped = ({path.name: path.read_text() for path in folder.glob("*.csv")} for folder in (tmp_path, DATA))
    assert written == shipped


def test_the_public_tables_are_those_of_scikit_learn():
    x, y = load_diabetes(scaled=False, return_X_y=True)
    table = read_table(Source("diabetes"))
    assert np.array_equal(table.x, x) and np.array_equal(table.y, y)
    x, y = load_breast_cancer(return_X_y=True)
    table = read_table(Source("cancer"))
    assert np.array_equal(table.x, x[:, :2]) and np.array_equal(table.y, y)
    assert np.array_equal(read_table(Source("cancer", features=tuple(map(str, range(1, 31))))).x, x)


def test_rent_suits_its_alpha():
    rows = np.column_stack([read_table(Source("rent")).x, np.ones(500)])
    assert 0.0002 < 2 / np.linalg.eigvalsh(2 * rows.T @ rows / 500).max() < 0.001


def test_rent4_follows_its_recipe():
    table = read_table(Source("rent4"))
    fit = np.linalg.lstsq(np.column_stack([table.x, np.ones(500)]), table.y)[0]
    assert fit == pytest.approx([55, 7.5, -28, 90, 180], rel=0.2)


def test_other_columns_of_a_built_in():
    assert read_table(Source("rent", features=("metro_km",))).target == "narx_usd"
    assert read_table(Source("rent", target="xonalar")).features == ("maydon_m2",)
    assert "narx_usd" in read_table(Source("rent", target="maydon_m2")).features
    assert preview(Source("far-start")).rows == (("1", "1"), ("2", "3"), ("3", "5"), ("4", "7"))
    with pytest.raises(InputError, match="no table"):
        read_table(Source("saddle"))


def test_a_built_in_needs_no_heavy_import(tmp_path):
    script = "import sys; from gdtui.tables.reader import *; read_table(Source('rent')); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script], text=True, cwd=tmp_path).split()
    assert not {"pandas", "pyarrow", "chardet", "sklearn", "python_calamine"} & set(modules)
