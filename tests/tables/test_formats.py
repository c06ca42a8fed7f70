"""Spreadsheets and Parquet."""

import datetime
import io
import re
import zipfile
from decimal import Decimal

import numpy as np
import openpyxl
import pandas as pd
import pytest

from gdtui.tables.grid import HEAD_ROWS

FLATS = [[], [], [None, "Rents"], [None, "day", "area", "lift", "price"]] + [
    [None, datetime.date(2024, 3, i), i + 0.125, i % 2 == 0, f"{i}.210,5 €"] for i in range(1, 4)
]


def workbook(**sheets):
    book = openpyxl.Workbook(write_only=True)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(file := io.BytesIO())
    return file.getvalue()


@pytest.mark.parametrize("decimal", [None, ","])
def test_the_first_sheet_with_a_table(read, decimal):
    table = read(workbook(Empty=[], Cover=[["Report", 2024]], Flats=FLATS), decimal=decimal)
    assert table.x.tolist() == [[1.125, 0], [2.125, 1], [3.125, 0]]
    assert table.y.tolist() == [1210.5, 2210.5, 3210.5]
    assert any("sheet 'Flats'" in note for note in table.notes)


def test_a_sheet_by_name_or_number(read, refusal):
    content = workbook(Flats=FLATS, Long=[["x", "y"], *([i, i / 8] for i in range(4500))])
    for sheet in (" long", "2"):
        assert np.array_equal(read(content, sheet=sheet).y, np.arange(4500) / 8)
    assert "did you mean 'Flats'?" in refusal(content, sheet="flat")


def test_a_typo_has_the_row_number_of_the_sheet(refusal):
    assert "line 8, column 'area': '7O'" in refusal(workbook(Flats=[*FLATS, [None, None, "7O", True, 5]]))


def test_parquet(read):
    rng = np.random.default_rng(0)
    rows = 5000
    frame = pd.DataFrame(
        {
            "single": rng.normal(size=rows).astype("float32"),
            "count": pd.array([None if i % 7 == 3 else i for i in range(rows)], "UInt16"),
            "flag": rng.random(rows) < 0.5,
            "money": [Decimal(1000 + i) / 1000 for i in range(rows)],
            "city": pd.Categorical(rng.choice(["Bern", "Oslo"], rows)),
            "day": pd.date_range("2020", periods=rows),
            "y": rng.normal(size=rows),
        },
        index=rng.permutation(rows),
    )
    content, kept = frame.to_parquet(row_group_size=1300), frame.dropna()
    table = read(content)
    assert np.array_equal(table.x, kept[["single", "count", "flag", "money"]].to_numpy(float))
    assert np.array_equal(table.y, kept["y"])
    assert np.array_equal(read(content, features=("city",)).x[:, 0], frame["city"] == "Oslo")


def test_infinity_in_parquet(refusal):
    frame = pd.DataFrame({"x": np.arange(3000.0), "y": 1.0})
    frame.loc[2499, "x"] = np.inf
    assert "line 2500, column 'x'" in refusal(frame.to_parquet())


def test_damaged_and_empty_files(refusal):
    assert "not a spreadsheet" in refusal(workbook(Flats=FLATS)[:900])
    assert "empty" in refusal(workbook(Empty=[]))
    assert "cannot be read" in refusal(b"PAR1 and no more")
    assert "no data rows" in refusal(pd.DataFrame({"x": [], "y": []}).to_parquet())


@pytest.mark.parametrize("state", ["hidden", "veryHidden"])
def test_a_hidden_sheet_is_read_only_by_name(read, refusal, state):
    def hiding_rates(content):
        book = openpyxl.load_workbook(io.BytesIO(content))
        book.active = 1
        book["Rates"].sheet_state = state
        book.save(file := io.BytesIO())
        return file.getvalue()

    rates = [["year", "rate"], [1, 2], [3, 4]]
    content = hiding_rates(workbook(Rates=rates, Flats=FLATS))
    assert (read(content).target, read(content, sheet="Rates").target) == ("price", "rate")
    assert "hidden one: Rates" in refusal(hiding_rates(workbook(Rates=rates, Cover=[["Report"]])))


def with_formulas(saved='"><f>A2</f><v/>'):
    """A sheet whose last column is formulas, each written in this way."""
    source = zipfile.ZipFile(io.BytesIO(workbook(Cover=[], Flats=[["a", "b", "c"], [1, 2, "=A2"], [3, 5, "=A2"]])))
    with zipfile.ZipFile(file := io.BytesIO(), "w") as copy:
        for name in source.namelist():
            copy.writestr(name, re.sub(r'"><f>A2</f><v ?(/>|></v>)', saved, source.read(name).decode()))
    return file.getvalue()


@pytest.mark.parametrize("saved", ['"><f>A2</f><v/>', '"><f>A2</f>', '"><f>A2</f><v>0</v>'])
def test_formulas_without_values_are_refused_where_used(read, refusal, saved):
    content = with_formulas(saved)
    assert "line 2, column 'c': '=…' is a formula" in refusal(content)
    assert "formula" in refusal(content, target="a")
    assert read(content, target="b", features=("a",)).y.tolist() == [2, 5]


def test_formulas_with_values_are_read(read):
    assert read(with_formulas('"><f>A2</f><v>0.5</v>')).y.tolist() == [0.5, 0.5]
    assert read(with_formulas('" t="str"><f>A2</f><v></v>')).target == "b"


def test_unsaved_formulas_without_a_name_or_in_a_total(read, refusal):
    assert "formula" in refusal(workbook(Flats=[[None, 1, 2, "=B1"], [None, 3, 5, "=B2"]]))
    rows = [["flat", "a", "b"], ["x", 1, 2], ["y", 3, 5], ["Total", "=SUM(B2:B3)", "=SUM(C2:C3)"]]
    assert read(workbook(Flats=rows)).y.tolist() == [2, 5]


@pytest.mark.parametrize("index", [["flat"], ["flat", "floor"]])
def test_a_pandas_index_in_parquet_is_used_only_by_name(read, index):
    frame = pd.DataFrame({"flat": [1.5, 1.5, 9], "floor": [1, 1, 2], "area": [4, 5, 7], "price": [1, 2, 4]})
    content = frame.set_index(index).to_parquet()
    table = read(content)
    assert table.target == "price" and set(table.features) == {"floor", "area"} - set(index)
    assert read(content, features=("flat",)).x[:, 0].tolist() == [1.5, 1.5, 9]
    assert read(frame.rename_axis("n").to_parquet()).features == ("flat", "floor", "area")


@pytest.mark.parametrize("count", [HEAD_ROWS - 1, HEAD_ROWS, 2 * HEAD_ROWS - 1, 2 * HEAD_ROWS])
def test_a_total_that_is_alone_in_the_last_batch(read, count):
    rows = [[f"flat {k}", k % 7, k / 2] for k in range(count)]
    table = read(workbook(Flats=[["flat", "a", "y"], *rows, ["Total", 9, 9]]))
    assert table.y.tolist() == [k / 2 for k in range(count)]
