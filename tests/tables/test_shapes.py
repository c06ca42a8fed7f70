"""Long columns of written numbers, which are read by their shapes."""

import random
from decimal import Decimal

import numpy as np
import pytest

from gdtui.errors import InputError
from gdtui.tables import column
from gdtui.tables.shapes import read_by_shape

GERMAN = str.maketrans(",.", ".,")
STYLES = {
    "dollars": lambda value: f"${value:,}",
    "accountant": lambda value: f"(${-value:,})" if value < 0 else f"${value:,}",
    "ledger": lambda value: f"{-value:,}-" if value < 0 else f"{value:,}",
    "euros": lambda value: f"{value:,} €".translate(GERMAN),
    "swiss": lambda value: f"CHF {value:,}".replace(",", "'"),
    "percent": lambda value: f"{value}%".replace("-", "−"),
    "area": lambda value: f"{value} m²",
    "digit in the unit": lambda value: f"{value} m2",
    "exponent": lambda value: f"{value:e} kg",
}


def table_of(cells):
    return "a;y\n" + "".join(f"{cell};1\n" for cell in cells)


@pytest.mark.parametrize("style", STYLES.values(), ids=STYLES)
def test_every_value_is_correctly_rounded(read, style):
    rng = random.Random(0)
    sizes = [10 ** rng.randrange(22) for _ in range(3000)]
    values = [Decimal(rng.randrange(-size, size)).scaleb(-rng.randrange(6)) for size in sizes]
    assert read(table_of(map(style, values))).x[:, 0].tolist() == [float(value) for value in values]


def test_a_shape_is_read_once():
    asked = []
    values = read_by_shape([str(i) for i in range(100, 1000)], lambda shape: asked.append(shape) or float(shape))
    assert (asked, values.tolist()) == (["111"], list(range(100, 1000)))


@pytest.mark.parametrize("missing", [(), ("usd 12",), ("-200",)])
@pytest.mark.parametrize("pattern", ["${:,.2f}", "{:,.1f}", "{:.0f}%", "USD {:.0f}", "{:.2f} kg"])
def test_odd_cells_fare_as_they_do_one_by_one(read, monkeypatch, pattern, missing):
    def outcome(content):
        try:
            table = read(content, missing=missing)
        except InputError as error:
            return str(error)
        return table.x.tobytes(), table.notes

    usual = [pattern.format(i * 12.25) for i in range(150)]
    odd = [
        "",
        "NA",
        "0,125",
        "$0,125",
        "€5",
        "5",
        "-0",
        "-0.0",
        "7O",
        "1e999",
        "1e0",
        "１２",
        "USD 12",
        "-200",
        '"1\n2"',
    ]
    contents = [table_of([*usual, cell, *usual[:9]]) for cell in odd]
    by_shape = [*map(outcome, contents)]
    monkeypatch.setattr(column, "read_by_shape", lambda cells, _: np.full(len(cells), np.nan))
    assert by_shape == [*map(outcome, contents)]
