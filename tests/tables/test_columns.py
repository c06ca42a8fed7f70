"""Choosing columns, text as numbers, and gaps."""

import io

import pandas as pd
import pytest

from gdtui.errors import InputError
from gdtui.tables.reader import preview, read_table
from gdtui.tables.table import Source

FLATS = """\
id, Area ,"size, m2",lift,city,pet,price,remark
7,41.5,10,yes,Rome,dog,1210,
3,55,11,no,Oslo,cat,1580,fine
9,62,?,no,Bern,cat,1655,
4,70,13,Yes,oslo,dog,1990,
"""


def test_the_default_choice_is_made_and_told(read):
    table = read(FLATS)
    assert (table.target, table.features) == ("price", ("Area", "size, m2", "lift"))
    assert table.x.tolist() == [[41.5, 10, 1], [55, 11, 0], [70, 13, 1]]
    assert table.rows_dropped == 1
    assert table.notes == (
        "Target: price. Features: Area, size, m2, lift.",
        "Left out: id (row numbers or ids), city (text), pet (text), remark (text).",
        "Dropped 1 row of 4 for gaps in size, m2 (1).",
        "Yes is 1 and no is 0 in lift.",
    )


@pytest.mark.parametrize("name", ["", "ID", "PassengerId", "flat_id", "No.", "Unnamed: 0", "#", "№", "index"])
def test_ids_are_left_out_only_if_distinct_and_whole(read, name):
    assert read(f"{name},x,y\n1,1,2\n2,3,5\n").features == ("x",)
    assert len(read(f"{name},x,y\n1,1,2\n1,3,5\n").features) == 2
    assert len(read(f"{name},x,y\n1.5,1,2\n2,3,5\n").features) == 2


@pytest.mark.parametrize("name", ["x", "paid", "year", "number of rooms", "SNR"])
def test_other_distinct_whole_numbers_are_features(read, name):
    assert read(f"{name},y\n1,2\n2,5\n").features == (name,)


def test_columns_go_by_name_in_any_case_or_by_number(read):
    table = read(FLATS, target=" PRICE", features=("area", "Size", " M2", "1"))
    assert table.features == ("Area", "size, m2", "id")
    assert read(FLATS, features=("price",), target="2").target == "Area"
    assert read(FLATS, features=("price",)).target == "lift"


def test_repeated_names_are_told_apart(read):
    assert read("a,a,a\n1,2,3\n", target="a (2)").features == ("a", "a (3)")


def test_text_becomes_indicators_as_in_pandas(read):
    table = read(FLATS, features=("city", "area"))
    cities = pd.read_csv(io.StringIO(FLATS))["city"].str.title()
    assert table.features == ("city=Oslo", "city=Rome", "Area")
    assert table.x[:, :2].tolist() == pd.get_dummies(cities, drop_first=True).to_numpy(float).tolist()
    assert table.rows_dropped == 0  # the gap is in an unused column


def test_a_level_whose_rows_are_dropped_gets_no_indicator(read):
    assert read(FLATS, features=("city", "3")).features == ("city=Rome", "size, m2")


def test_a_target_with_two_values(read):
    table = read(FLATS, target="pet", features=("area",))
    assert table.y.tolist() == [1, 0, 0, 1]
    assert "In pet, 'dog' is 1 and 'cat' is 0." in table.notes


@pytest.mark.parametrize("cells", [["1st", "3rd", "3rd", "2nd", "3rd"], ["F", "M", "F", "F", "F"]])
def test_text_that_resembles_numbers_or_flags(read, cells):
    assert read("c,x,y\n" + "".join(f"{cell},1,2\n" for cell in cells)).features == ("x",)


def test_a_last_row_called_average_is_kept_if_that_is_a_level(read):
    assert len(read("grade,x,y\naverage,1,2\ngood,2,3\naverage,3,5\n").y) == 3


def test_own_words_and_numbers_for_gaps(read):
    table = read("x;y\n1,5;unknown\n2,5;-200,0\n-200;3\n4,5;6\n5,5;7\n", missing=("Unknown", "-200"))
    assert (table.y.tolist(), table.rows_dropped) == ([6, 7], 3)


def test_a_first_row_of_gaps_is_counted(read):
    assert read("x,y\nNA,NA\n1,2\n3,4\n").rows_dropped == 1


@pytest.mark.parametrize(
    ("options", "part"),
    [
        ({"target": "prise"}, "did you mean 'price'?"),
        ({"features": ("9",)}, "from 1 to 8"),
        ({"target": "price", "features": ("7",)}, "both the target and a feature"),
        ({"target": "city", "features": ("area",)}, "exactly two values"),
        ({"features": ("remark", "3"), "missing": ("11",)}, "every row has a gap"),
        ({"sheet": "1"}, "no sheets"),
        ({"decimal": ";"}, "--decimal takes"),
    ],
)
def test_bad_choices(refusal, options, part):
    assert part in refusal(FLATS, **options)


def test_a_typo_in_an_unused_column_does_no_harm(read):
    assert len(read(FLATS.replace("41.5", "4l.5"), features=("lift",)).y) == 4


def test_preview_shows_the_top_even_with_a_typo(tmp_path):
    path = tmp_path / "flats.csv"
    path.write_text(FLATS.replace("41.5", "4l.5"))
    seen = preview(Source(str(path)), rows=1)
    assert seen.rows == (("7", "4l.5", "10", "yes", "Rome", "dog", "1210", ""),)
    assert (seen.names[1], seen.target, seen.features) == ("Area", "price", ("Area", "size, m2", "lift"))
    assert preview(Source(str(path), features=("CITY",))).features == ("city",)


def test_a_wrong_name_gets_the_nearest(tmp_path):
    (tmp_path / "flats.csv").touch()
    for name, part in [("diabetis", "'diabetes'"), (tmp_path / "flat.csv", "flats.csv"), (tmp_path, "folder")]:
        with pytest.raises(InputError, match=part):
            read_table(Source(str(name)))


def with_column(cells):
    return "c,x,price\n" + "".join(f"{cell},{i},2\n" for i, cell in enumerate(cells.split("/")))


@pytest.mark.parametrize(
    "cells",
    [
        "Y/Y/N/Y/P/Y/N/Y",
        "yes/no/yes/no/yes/no/maybe",
        "1Fam/1Fam/2fmCon/1Fam/Duplex/1Fam/1Fam/1Fam",
        "1Story/2Story/1Story/2Story/SLvl/1Story",
        "0/1/2/3+/0/1/0",
        "2/3/4/5more/2/3",
        "<1/1/2/3/2/>3",
        "1/2/1/2/3-5/6 or more",
        "7/8/9/10/J/Q/7/8/J/Q/9",
    ],
)
def test_categories_are_text(read, cells):
    assert read(with_column(cells)).features == ("x",)
    assert len(read(with_column(cells), features=("c",)).features) == len(set(cells.split("/"))) - 1


@pytest.mark.parametrize(
    ("cells", "typo"),
    [
        ("yes/no/yes/no/yes/no/yse", "yse"),
        ("1/2/2/3+/1/4/3", "3+"),
        ("1/2/2/l/1/l/3", "l"),
        ("10/20/10/2O/20/2O/10", "2O"),
        ("1/2/unknown/2/1/unknown/3", "unknown"),
        ("41.5/55/62.25/70+/48.5", "70+"),
        ("5kg/5kg/10kg/10kg/1Okg/5kg", "1Okg"),
    ],
)
def test_typos_are_not_categories(refusal, cells, typo):
    assert f"column 'c': '{typo}'" in refusal(with_column(cells))


@pytest.mark.parametrize(
    ("header", "target"),
    [
        ("Target,a,b", "Target"),
        ("a,LABEL,b", "LABEL"),
        ("class,a,b", "class"),
        ("Y,a,b", "Y"),
        ("x,y,Z", "Z"),
        ("label,x,y", "label"),
        ("class,target,b", "target"),
        ("y1,classes,b", "b"),
    ],
)
def test_a_name_can_mark_the_target(read, header, target):
    table = read(f"{header}\n1,2,3\n4,5,7\n")
    assert (table.target, table.features) == (target, tuple(name for name in header.split(",") if name != target))


def test_a_marked_column_that_is_text_or_a_feature_is_not_the_target(read):
    assert read("label,a,b\ncat,1,2\ndog,3,5\n").target == "b"
    assert read("y,a,b\n0,1,2\n1,3,5\n", features=("y",)).target == "b"
