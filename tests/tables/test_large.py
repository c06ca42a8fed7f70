"""Files of many blocks, where pyarrow must agree with the careful reader, and the limits."""

import numpy as np
import pytest

from gdtui.tables import arrow, delimited, limits

DATA = np.random.default_rng(0).normal(0, 1000, (1500, 3))
LINES = ["a,b,y", *(",".join(map(repr, row)) for row in DATA.tolist())]


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr(delimited, "HEAD", 1024)
    monkeypatch.setattr(delimited, "BLOCK", 8192)
    monkeypatch.setattr(delimited, "WORTH_ARROW", 0)


def text(changes=(), pattern="{}"):
    """The table with some lines, counted from 1, replaced."""
    changes = dict(changes)
    return "".join(changes.get(number, pattern.format(line)) + "\n" for number, line in enumerate(LINES, 1))


REGULAR = {
    "commas": text(),
    "crlf and padding": text().replace("\n", "\r\n").replace(",", ", "),
    "german": text(pattern="{},,").replace(",", ";").replace(".", ","),
    "spaces": text(pattern="  {} ").replace(",", "   "),
    "utf-16": text(pattern="{},цена").replace(",", "\t").encode("utf-16"),
    "utf-8": text(pattern='{},"цена, ₽"'),
}


@pytest.mark.parametrize("content", REGULAR.values(), ids=REGULAR)
def test_regular_files_are_read_exactly_and_by_pyarrow(read, monkeypatch, content):
    parse, parsed = arrow.parse_block, []
    monkeypatch.setattr(arrow, "parse_block", lambda *args: parsed.append(parse(*args)) or parsed[-1])
    table = read(content)
    assert np.array_equal(np.column_stack([table.x, table.y]), DATA)
    assert len(parsed) > 5 and all(parsed)


def test_quoted_line_ends_and_a_total(read):
    table = read(text(pattern='"x\ny",{}') + "Total,1,2,3\n")
    assert np.array_equal(table.y, DATA[:, 2])


def test_late_gaps_are_counted_and_empty_rows_are_not(read):
    table = read(text({300: "1,,3", 500: ",,", 700: "", 900: "NA,?,n/a", 1100: "1,lost,3"}), missing=("lost",))
    assert table.rows_dropped == 3
    assert np.array_equal(table.y, np.delete(DATA[:, 2], [298, 498, 698, 898, 1098]))


@pytest.mark.parametrize("line", ["1,2O,3", "1,inf,3", "1,2", "1,2,3,4", '1,2,"3'])
def test_a_late_fault_has_its_line(refusal, line):
    assert "line 1200" in refusal(text({400: "", 1195: "", 1200: line}))


def test_a_late_fault_among_amounts_of_money_has_its_line(refusal):
    assert "line 3003," in refusal("x,y\n" + "1,$2\n" * 3000 + "\n1,$2x\n")


def test_what_a_column_holds_may_show_late(read):
    table = read("a;b;y\n" + "1;;2\n" * 3000 + "1,5;7;2\n" * 3000 + "1.234;8;2\n")
    assert (table.features, table.rows_dropped) == (("a", "b"), 3000)
    assert table.x[[0, -1]].tolist() == [[1.5, 7], [1234, 8]]


def test_progress_rises_and_can_cancel(read):
    shares = []
    read(text(), shares.append)
    assert len(shares) > 5 and shares == sorted(shares) and shares[-1] == 1
    with pytest.raises(ZeroDivisionError):
        read(text(), lambda _: 1 / 0)


def test_too_many_rows_are_refused_long_before_the_end(refusal, monkeypatch):
    monkeypatch.setattr(limits, "ROWS", 500)
    shares = []
    assert "limit of 500 rows" in refusal(text(), progress=shares.append)
    assert not any(shares)


def test_more_columns_than_rows(read):
    assert read((",".join(["1.5"] * 601) + "\n") * 2).x.shape == (2, 600)


def test_limits(refusal):
    assert "2,000 features" in refusal(",".join(["1"] * 2002))
    assert "10,000 columns" in refusal(",".join(["1"] * 10_001))
    assert "characters in a line" in refusal("1," * 600_000)
    assert "500 different" in refusal("t,y\n" + "".join(f"name{i},{i}\n" for i in range(900)), features=("t",))


@pytest.mark.parametrize("separator", ",;\t")
def test_an_inch_mark_above_cells_of_two_lines(read, separator):
    content = "x,note,y\n" + ('1,55" screen,2\n' + '3,"""quiet"" and\nsunny\n",4\n' * 700) * 3
    assert read(content.replace(",", separator)).y.tolist() == ([2] + [4] * 700) * 3


def test_late_stray_quotes_and_octave_variables(refusal):
    content = "x,note,y\n" + "1,a,2\n" * 3000 + '1,"a,2\n1,a",2\n'
    assert "line 3002 has a stray quote" in refusal(content)
    assert "a, b" in refusal("".join(f"# name: {name}\n# type: matrix\n" + " 1 2\n" * 3000 for name in "ab"))


@pytest.mark.parametrize(("early", "late"), [(["N", "Y"], "P"), (["0", "1"], "3+"), (["1Fam", "1Fam"], "Duplex")])
def test_a_category_may_show_late(read, early, late):
    cells = [*early * 2000, late, *early]
    content = "c,x,y\n" + "".join(f"{cell},{i},2\n" for i, cell in enumerate(cells))
    assert read(content).features == ("x",)
    table = read(content, features=("c",))
    assert table.x.tolist() == [[f"c={cell}" == name for name in table.features] for cell in cells]
    assert f"c={late}" in table.features
