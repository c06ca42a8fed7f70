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
