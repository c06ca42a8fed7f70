"""JSON, .npy, ARFF, and compressed files."""

import bz2
import gzip
import io
import json
import lzma
import pickle
import random
import zipfile
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest

from gdtui.errors import InputError
from gdtui.tables import limits

FRAME = pd.DataFrame({"area": [41.5, 55.125, 62, 70], "rooms": [1, 2, 2, 3], "price": [1210.5, 1580, 1655.75, 1990]})
RECORDS = FRAME.to_dict("records")
ARFF = "% flats\n@RELATION flats\n@attribute area real\n@Attribute 'rooms' INTEGER\n@attribute price numeric\n@DATA\n"


def saved(save, *arguments, **options):
    save(file := io.BytesIO(), *arguments, **options)
    return file.getvalue()


def zipped(content, others=()):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name in ["flats/table", "__MACOSX/._table", "README.txt", *others]:
            archive.writestr(name, content)
    return file.getvalue()


FORMATS = {
    "csv": FRAME.to_csv(index=False).encode(),
    "parquet": FRAME.to_parquet(),
    "xlsx": saved(FRAME.to_excel, index=False, engine="openpyxl"),
    "npy": saved(np.save, FRAME.to_records(index=False)),
    "arff": (ARFF + FRAME.to_csv(index=False, header=False)).encode(),
    "json lines": FRAME.to_json(orient="records", lines=True).encode(),
    "json in utf-16": json.dumps(RECORDS, indent=2).encode("utf-16"),
    "json columns of lists": json.dumps(FRAME.to_dict("list")).encode(),
    "json rows": json.dumps([list(FRAME), *FRAME.to_numpy().tolist()]).encode(),
    "json wrapped": json.dumps({"count": 4, "result": {"flats": RECORDS}}).encode(),
    "json with named rows": FRAME.set_axis(list("abcd")).to_json().encode(),
    **{name: FRAME.to_json(orient=name).encode() for name in ["records", "columns", "index", "split", "table"]},
}
PACKERS = [gzip.compress, bz2.compress, lzma.compress, zipped]


@pytest.mark.parametrize("pack", [bytes, *PACKERS], ids=["plain", "gzip", "bzip2", "xz", "zip"])
@pytest.mark.parametrize("name", FORMATS)
def test_every_format_gives_the_same_table(read, name, pack):
    table = read(pack(FORMATS[name]))
    assert (table.features, table.target) == (("area", "rooms"), "price")
    assert np.array_equal(np.column_stack([table.x, table.y]), FRAME)


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_long_files(read, pack):
    matrix = np.random.default_rng(0).normal(size=(9000, 3))
    matrix[:3000, 0] = np.nan
    rows = "".join(",".join(map(repr, row)) + "\n" for row in matrix.tolist())
    records = [dict(zip("abc", row, strict=True)) for row in matrix.tolist()]
    arrays = [saved(np.save, array) for array in (matrix, np.asfortranarray(matrix), matrix.astype(">f8"))]
    for content in [*arrays, *map(str.encode, [rows, ARFF + rows.replace("nan", "?"), json.dumps(records)])]:
        table = read(pack(content))
        assert np.array_equal(np.column_stack([table.x, table.y]), matrix[3000:])


def test_nested_and_missing_json_values(read):
    records = [{"size": {"area": i}, "tags": ["a", i], "lift": i > 1, "price": f"${i}.50"} for i in range(4)]
    table = read(json.dumps([*records, {"size": None, "price": 1}]))
    assert (table.features, table.rows_dropped) == (("size.area", "lift"), 1)
    assert table.y.tolist() == [0.5, 1.5, 2.5, 3.5]


def test_dates_and_bytes_in_an_array_are_text(read):
    kinds = [("day", "M8[ns]"), ("city", "S4"), ("x", "i2"), ("price", "f4")]
    content = saved(np.save, np.array([("2024-01-01", "Bern", 1, 2), ("2024-01-02", "Oslo", 3, 5)], kinds))
    assert read(content).features == ("x",)
    assert read(content, features=("city",)).features == ("city=Oslo",)


def test_each_kind_of_arff_attribute_and_row(read):
    content = """@relation r
        @attribute class {0,1}
        @attribute 'Fläche in m²' real
        @attribute note string
        @attribute built date "yyyy"
        @attribute doors {2, 4, 'a lot'}
        @data
        1, 41.5, 'it\\'s 5%, or so', 1990, 4 % checked
        0, ?, "b", 1991, 2
        {1 7, 4 'a lot'}
        {}
    """
    table = read(content)
    assert (table.features, table.rows_dropped) == (("Fläche in m²",), 1)
    assert (table.x[:, 0].tolist(), table.y.tolist()) == ([41.5, 7, 0], [1, 0, 0])
    assert read(content, features=("doors",)).features == ("doors=4", "doors=a lot")


REFUSED = {
    "line 2, character 7 is not valid JSON": '{"x": 1, "y": 2}\n{"x": }',
    "line 1, character 1 is not valid JSON": "// flats\n" + json.dumps(RECORDS),
    "2 tables, train, test": json.dumps({"train": RECORDS, "test": RECORDS}),
    "'y' has 1 value": '{"x": [1, 2], "y": [1]}',
    "JSON is not a table": "[1, 2, 3]",
    "this JSON": "[" * 100_000,
    "no data rows": "[]",
    "line 2, column 'x': '7O'": '[{"x": 1, "y": 2}, {"x": "7O", "y": 2}, {"x": 3, "y": 2}]',
    "line 8 has 2 cells": ARFF + "1,2,3\n1,2\n",
    "line 7 is not a sparse row": ARFF + "{3 1}\n",
    "line 2 is not an ARFF attribute": "@relation r\n@attribute bag relational\n",
    "pickled objects": saved(np.save, np.array([[1, None]])),
    "a pickle": pickle.dumps(RECORDS),
    "shape (3,)": saved(np.save, np.ones(3)),
    "shape (2, 2, 2)": saved(np.save, np.ones((2, 2, 2))),
    "complex": saved(np.save, np.ones((2, 2), complex)),
    ".npy file cannot be read": FORMATS["npy"][:-9],
    "50,000,000 rows": saved(
        np.lib.format.write_array_header_1_0, {"descr": "<f8", "fortran_order": False, "shape": (10**12, 2)}
    ),
    "2 files, flats/table, test.csv": zipped(FORMATS["csv"], ["test.csv"]),
    "cut short": gzip.compress(FORMATS["csv"])[:-9],
    "compressed twice": gzip.compress(gzip.compress(FORMATS["csv"])),
}


@pytest.mark.parametrize("part", REFUSED)
def test_refusals_name_the_cause(refusal, part):
    assert part in refusal(REFUSED[part])


@pytest.mark.parametrize("pack", PACKERS)
@pytest.mark.parametrize(
    ("limit", "line", "part"),
    [("ROWS", "1,2\n", "rows"), ("UNPACKED", "1,2\n", "after unpacking"), ("WHOLE_TEXT", "[1, 2]\n", "of JSON")],
)
def test_limits_hold_after_unpacking(refusal, monkeypatch, pack, limit, line, part):
    monkeypatch.setattr(limits, limit, 50_000)
    shares = []
    assert part in refusal(pack(line.encode() * 200_000), progress=shares.append)
    assert not any(shares)


@pytest.mark.parametrize("name", ["csv", "npy", "arff", "json lines", "table", "split", "columns", "json rows"])
def test_damaged_files_give_finite_numbers_or_a_refusal(read, name):
    rng = random.Random(0)
    for _ in range(150):
        content = bytearray(rng.choice([bytes, bytes, bytes, gzip.compress, zipped])(FORMATS[name]))
        content[rng.randrange(len(content))] = rng.choice(b'[]{}",:0 9\n%')
        with suppress(InputError):
            assert np.isfinite(read(bytes(content)).x).all()
