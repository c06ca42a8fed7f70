"""Delimited text, as people save and type it."""

import io
import random
from contextlib import suppress

import numpy as np
import pytest

from gdtui.errors import InputError
from gdtui.tables.reader import read_table
from gdtui.tables.table import Source

ROWS = [[41.5, 1, 1210.5], [55, 2, 1580], [62.25, 2, 1655.75], [70, 3, 1990], [48.5, 1, 1302.25]]
BODY = "".join(f"{area},{rooms},{price}\n" for area, rooms, price in ROWS)
CLEAN = "area,rooms,price\n" + BODY
GERMAN = CLEAN.replace(",", ";").replace(".", ",")


def values(table):
    return np.column_stack([table.x, table.y]).tolist()


def each_line(pattern, text=CLEAN):
    return "".join(pattern.format(line, i or "") + "\n" for i, line in enumerate(text.splitlines()))


SAME = {
    "clean": CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "doubled line ends": CLEAN.replace("\n", "\r\r\n"),
    "no last line end": CLEAN.strip(),
    "dos end of file": CLEAN + "\x1a",
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "utf-32": CLEAN.encode("utf-32"),
    "bars": CLEAN.replace(",", "|"),
    "padded": CLEAN.replace(",", " , "),
    "spaces": each_line("  {} ").replace(",", "    "),
    "spaces and a tab": each_line("{}").replace(",", "  ").replace("  1", "\t1").replace("  price", "\tprice"),
    "doubled tabs and spaces": CLEAN.replace(",", " \t\t"),
    "aligned text with spaces": each_line("New York  {}").replace(",", "   ").replace("New York", "city", 1),
    "quoted": each_line('"{}"').replace(",", '", "'),
    "decimal commas": GERMAN,
    "decimal commas and tabs": GERMAN.replace(";", "\t"),
    "decimal commas and spaces": GERMAN.replace(";", " "),
    "quoted decimal commas": each_line('"{}"', GERMAN).replace(";", '","'),
    "sep line": "sep=;\n" + GERMAN,
    "title": "Rents, March 2024\n\n" + CLEAN,
    "title among spaces": "Rents in March\n" + CLEAN.replace(",", " "),
    "details": "Source,Agency,\nRows,5,\n,,\n" + CLEAN,
    "many comments": "# a remark, of sorts\n" * 40 + CLEAN,
    "group names": "flat,,money\n" + CLEAN,
    "units": "area,rooms,price\nm²,count,(USD)\n" + BODY,
    "no units": "area,rooms,price\n-,-,-\n" + BODY,
    "comments": "# made by hand\n" + CLEAN.replace("70,", "# checked\n70,"),
    "savetxt": "# " + CLEAN.replace(",", " "),
    "markdown": each_line("| {} |", "area,rooms,price\n---,---,---\n" + BODY).replace(",", " | "),
    "empty rows": CLEAN.replace("70,", ",,\n \n70,") + ",,\n",
    "empty columns": each_line(",{},,"),
    "separator after the data only": "area,rooms,price\n" + each_line("{},", BODY),
    "separator after the names only": "area,rooms,price,\n" + BODY,
    "row numbers": each_line("{1},{0}"),
    "row numbers of R": each_line("{1} {0}").replace(",", " "),
    "write.table": '"area" "rooms" "price"\n' + each_line('"1{1}" {0}', BODY).replace(",", " "),
    "write.table of a sample": "area,rooms,price\n"
    + "".join(f'"{label}",{line}\n' for label, line in zip([9, 2, 2.1, 40, 7], BODY.split(), strict=True)),
    "write.table without quotes": "area\trooms\tprice\n" + each_line("1{1},{0}", BODY).replace(",", "\t"),
    "percent comments": "% flats, sold, lately\n" + CLEAN.replace("70,", "% checked, twice, today\n70,"),
    "comment below the names": CLEAN.replace(",", " ").replace("price\n", "price\n# measured last year\n"),
    "row turned into a comment": CLEAN.replace("70,", "# 1,2,3\n70,"),
    "names in a percent comment": "% Some flats\n% " + CLEAN.replace(",", " "),
    "savetxt with units": "# area rooms price\n# m2 count USD\n" + BODY.replace(",", " "),
    "savetxt with a remark": "# area rooms price\n# measured last spring in Oslo\n" + BODY.replace(",", " "),
    "comments by the hundred": "% one of many\n" * 300 + CLEAN.replace(",", ";"),
    "total": each_line("flat,{}") + "Total,277.25,9,7738.5\n",
    "text over two lines": each_line('{},"a, b\nc"'),
    "address over two lines": each_line('{},"12, High St, 4\nFlat, 7, Leeds, 5, UK"'),
    "inches": each_line('{},a 5" nail'),
    "text with other separators": each_line("{},a; b | c"),
}


@pytest.mark.parametrize("content", SAME.values(), ids=SAME)
def test_gives_the_result_of_the_clean_file(read, content):
    table = read(content)
    assert (table.features, table.target, table.rows_dropped) == (("area", "rooms"), "price", 0)
    assert values(table) == ROWS


@pytest.mark.parametrize("content", [BODY, "Rents\n" + BODY, BODY.replace(",", ";").replace(".", ",")])
def test_without_a_header_the_first_row_is_data(read, content):
    assert values(read(content)) == ROWS


@pytest.mark.parametrize("header", ["0,1,2", "0,1,price", "2022,2023,2024", "area,2023,2024"])
def test_names_may_be_numbers(read, header):
    table = read(f"{header}\n1.5,2.5,3.5\n4.0,5.5,6.5\n")
    assert [*table.features, table.target] == header.split(",")
    assert len(table.y) == 2


@pytest.mark.parametrize(
    ("encoding", "names", "money"),
    [
        ("cp1252", "Fläche;Größe", "{} €"),
        ("cp1252", "area;price", "£{}"),
        ("cp1252", "superficie m²;coût", "{}\xa0€"),
        ("cp1252", "año;tamaño", "{}"),
        ("utf-8", "α;m²", "€{}"),
        ("cp1250", "powierzchnia;wartość", "{} zł"),
        ("cp1251", "площадь;цена", "{}"),
        ("shift_jis", "部屋の面積;家賃の価格", "{}"),
        ("utf-16-le", "площадь;цена", "{} ₽"),
    ],
)
def test_encodings(read, encoding, names, money):
    table = read((names + "\n" + "".join(f"{i},5;{money.format(i)}\n" for i in range(9))).encode(encoding))
    assert [*table.features, table.target] == names.split(";")
    assert table.y.tolist() == list(range(9))


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["$1,210.50", "-$5", "($1,000,000)", "7-"], [1210.5, -5, -1e6, -7]),
        (["$1,210", "$980"], [1210, 980]),
        (["1.210,50 €", "−3 €", "2.000 €"], [1210.5, -3, 2000]),
        (["1\xa0210,5", "12 000"], [1210.5, 12000]),
        (["1'210.5", "12,34,567"], [1210.5, 1234567]),
        (["12%", "7.5 %", "0"], [12, 7.5, 0]),
        (["41.5 m²", "55 m²"], [41.5, 55]),
        (["1,5e3", "+2E-2", ",5"], [1500, 0.02, 0.5]),
        (["0.125", "1.250"], [0.125, 1.25]),
        (["１２", "3."], [12, 3]),
        (["Yes", "no", " TRUE "], [1, 0, 1]),
    ],
)
def test_spellings_of_numbers(read, cells, expected):
    assert read("x;y\n" + "".join(f"{i};{cell}\n" for i, cell in enumerate(cells))).y.tolist() == expected


@pytest.mark.parametrize(
    ("content", "point", "comma"),
    [
        ("x;y\n1;1,234\n2;2,500\n", 1234, 1.234),
        ("x;y\n1;1.234\n2;980\n", 1.234, 1234),
        ("x\ty\n1\t1.234\n2\t980\n", 1.234, 1234),
        ('x,y\n1,"1,234"\n2,980\n', 1234, 1.234),
    ],
)
def test_an_ambiguous_value_needs_the_option(read, refusal, content, point, comma):
    message = refusal(content)
    assert "line 2, column 'y'" in message and "234'" in message and "--decimal" in message
    assert (read(content, decimal=".").y[0], read(content, decimal=",").y[0]) == (point, comma)


def test_another_column_settles_the_mark_even_if_unused(read):
    assert read("a;x;y\n0,5;1;1.234\n1,5;2;980\n", target="y", features=("x",)).y.tolist() == [1234, 980]


@pytest.mark.parametrize(
    ("content", "parts"),
    [
        (CLEAN.replace("70,", "7O.0,"), ["line 5", "'area'", "'7O.0'"]),
        (CLEAN.replace("70,", "7O,"), ["line 5", "'7O'"]),
        (CLEAN.replace("70,", "7_0,"), ["line 5", "'7_0'"]),
        (CLEAN.replace("70,", '"70,5",'), ["line 5", "'70,5'"]),
        (CLEAN.replace("70,", "70%,"), ["line 5", "'70%'"]),
        (CLEAN.replace("70,", "\x1b[31m,"), ["line 5", r"\x1b"]),
        (CLEAN.replace("1990", "-inf"), ["line 5", "'price'", "finite"]),
        (CLEAN.replace("1990", "1e999"), ["line 5", "'1e999'"]),
        ("x,y\n7O,1\n8O,2\n5,3\n6,4\n", ["line 2", "'7O'"]),
        (BODY.replace("41.5", "4l.5"), ["line 1", "'4l.5'"]),
        ("x,y\n1O.5,2O.5\n1,2\n3,4\n5,7\n", ["line 2", "'1O.5'"]),
        ("name,x,y\nAnn,1,l0\nBob,3,4\nCy,5,7\n", ["line 2", "'l0'"]),
        ("x,y\n1,$2\n3,€4\n5,$6\n", ["line 3", "'€4'"]),
        ("x,y\n1,2%\n3,0.04\n5,6%\n", ["line 3", "'0.04'"]),
        (CLEAN.replace("70,3,", "70,"), ["line 5 has 2 cells where 3"]),
        (CLEAN.replace("41.5,1,", "41.5,"), ["line 2 has 2 cells where 3"]),
        (CLEAN.replace("1990", "1,990"), ["line 5 has 4 cells where 3"]),
        (each_line("{},").replace("70,3,", "70,"), ["line 5 has 3 cells where 4"]),
        ("x,y\n1,5,20\n2,5,30\n4,5,31\n", ["line 2 has 3 cells where 2"]),
        (BODY.replace("41.5,1,1210.5", "41.5"), ["line 1 has 1 cell where 3"]),
        (each_line("{},a").replace("1990,a", '1990,"a'), ["line 5", "quote"]),
        ("area,rooms,price\n", ["no data rows"]),
        ("", ["empty"]),
        ("x\n1\n2\n", ["no column left to be a feature"]),
        ("Dear all,\nthis is a letter.\n", ["table.csv: "]),
        ("<html><table>", ["not a table"]),
        (random.Random(0).randbytes(5000), ["not a table"]),
        ("x,y\n#N/A\n1,2\n3,4\n", ["line 2 has 1 cell"]),
        (CLEAN.replace("70,", "####,"), ["line 5", "'####'"]),
    ],
    ids=lambda value: value[0] if isinstance(value, list) else "",
)
def test_refusals_name_the_cause(refusal, content, parts):
    message = refusal(content)
    assert all(part in message for part in parts), message


def test_a_pipe(monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(GERMAN.encode("utf-16"))))
    assert values(read_table(Source("-"))) == ROWS


def test_damaged_files_give_finite_numbers_or_a_refusal(read):
    rng = random.Random(1)
    texts = [text for text in SAME.values() if isinstance(text, str)]
    for _ in range(400):
        text = rng.choice(texts)
        for _ in range(rng.randint(1, 4)):
            at = rng.randrange(len(text) + 1)
            text = text[:at] + rng.choice([*',;\n" .-#e²', "", "NA"]) + text[at + rng.choice([0, 1, 9, 99]) :]
        with suppress(InputError):
            assert np.isfinite(values(read(text))).all()


def octave(name, rows, kind="matrix"):
    return (
        f"# name: {name}\n# type: {kind}\n# rows: 5\n# columns: 3\n" + each_line(" {}", rows).replace(",", " ") + "\n\n"
    )


@pytest.mark.parametrize(
    "content",
    [
        "# Created by Octave 8.4.0, Mon Mar 04 10:00:00 2024 UTC\n" + octave("flats", BODY),
        *(
            comments + BODY.replace(",", " ")
            for comments in ["% Five flats\n", "%Five flats\n", "# made by hand\n", "% Five small flats\n% invented\n"]
        ),
        "% flats, invented\n" + BODY,
    ],
)
def test_comments_are_neither_names_nor_data(read, content):
    table = read(content)
    assert (table.features, values(table)) == (("column 1", "column 2"), ROWS)


@pytest.mark.parametrize("name", ["% fat", "%fat", "# of rooms", "[kg]", "#"])
def test_a_name_may_start_with_a_sign(read, name):
    for body in (BODY, each_line("{},", BODY)):
        assert read(f"{name},b,price\n" + body).features == (name, "b")


@pytest.mark.parametrize("first", [octave("a", BODY), octave("a", "1,2\n3,4"), "# name: a\n# type: scalar\n8\n\n"])
def test_several_octave_variables_are_refused_by_name(refusal, first):
    assert "variables, a, b;" in refusal(first + octave("b", BODY))


def test_a_comment_between_two_blocks_is_pointed_out(read):
    assert "first on line 7" in " ".join(read(BODY + "\n% garages\n" + BODY).notes)


@pytest.mark.parametrize("separator", ",;\t")
@pytest.mark.parametrize(("opening", "closing"), [('"as new', 'screen 55"'), ('"', '"')])
def test_stray_quotes_lose_no_rows(refusal, separator, opening, closing):
    content = f"x,note,y\n1,a,2\n2,{opening},3\n3,b,5\n4,{closing},7\n5,c,8\n"
    assert "line 3 has a stray quote" in refusal(content.replace(",", separator))


@pytest.mark.parametrize("features", [None, ("area",)])
def test_points_that_group_thousands_beside_decimal_points(read, refusal, features):
    content = "area,value,fee\n41.5,1.234.567,12.500\n55.5,1.580.000,950\n"
    assert read(content, target="fee", features=features).y.tolist() == [12500, 950]
    assert "--decimal" in refusal(content.replace("950", "3.125"), target="fee", features=features)
