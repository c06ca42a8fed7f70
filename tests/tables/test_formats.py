"""Spreadsheets and Parquet."""

import datetime
import io
import zipfile
from decimal import Decimal

import numpy as np
import openpyxl
import pandas as pd
import pytest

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
    with zipfile.ZipFile(archive := io.BytesIO(), "w") as file:
        file.writestr("a.txt", "1,2")
    assert "not a spreadsheet" in refusal(archive.getvalue())
    assert "not a spreadsheet" in refusal(workbook(Flats=FLATS)[:900])
    assert "empty" in refusal(workbook(Empty=[]))
    assert "cannot be read" in refusal(b"PAR1 and no more")
    assert "no data rows" in refusal(pd.DataFrame({"x": [], "y": []}).to_parquet())
