import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gdtui import InputError
from gdtui.expressions import FUNCTIONS, parse


def value(text, **names):
    return parse(text, [*names, "w[1]"])({name: np.float64(x) for name, x in names.items()})


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1 + 2 * 3 ** 2", 19),
        ("-2^2", -4),
        ("7 // 2 + 7 % 2", 4),
        ("1 < 2 < 3", 1),
        ("1 < 3 < 2", 0),
        ("not 1 > 2 and (0 or 3)", 1),
        ("max(1, 5, 2) - min(4, 3)", 2),
        ("log(e) + cos(pi)", 0),
        ("9**9**9", math.inf),
        ("1" + "0" * 400, math.inf),
        ("0/0 != 1", 0),
    ],
)
def test_arithmetic(text, expected):
    assert value(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "__import__('os')",
        "w.real",
        "'a' * 9",
        "[w]",
        "lambda: 1",
        "w << 2",
        "w[w]",
        "w[-1]",
        "(w := 1)",
        "abs(w, w)",
        "abs(*w)",
        "1j",
        "",
        "\0",
        "(" * 5000,
        "(" * 240 + "1" + ")" * 240,
        "-" * 400 + "1",
        "0<(0<(0<1<2)<2)<2",
    ],
)
def test_anything_else_is_refused(text):
    with pytest.raises(InputError):
        value(text, w=1)


def test_mistakes_get_the_nearest_choice():
    with pytest.raises(InputError, match="'mes'; did you mean 'mse'"):
        value("mes < 1", mse=1)
    with pytest.raises(InputError, match="write =="):
        value("w = 1", w=1)


@pytest.mark.parametrize(
    "text",
    [f"{name}(w * w{', 0.3' * (len(rule.slopes) - 1)})" for name, rule in FUNCTIONS.items()]
    + ["w ** w", "2 ** w / (1 + w)", "(-w) ** 3", "3 % w", "w * (w > 0)"],
)
def test_derivatives_match_finite_differences(text):
    slope = parse(text, ["w"]).derivative("w")({"w": np.float64(0.67)})
    assert slope == pytest.approx((value(text, w=0.67 + 1e-6) - value(text, w=0.67 - 1e-6)) / 2e-6, abs=1e-8)


def test_a_polynomials_derivative_is_exact():
    slope = parse("w**4 - 3*w**2 + w + w**0", ["w"]).derivative("w")
    assert slope({"w": np.array([0.0, 2.0, -1.5])}).tolist() == [1, 21, -3.5]


@given(
    st.lists(st.sampled_from([*"w1.e()[],+-*/<=>^ '\\", "**", "abs", "max", "and", "not", "if", "9e99"])).map("".join)
)
def test_any_text_gives_a_number_or_a_clear_error(text):
    try:
        expression = parse(text, ["w"])
    except InputError as error:
        assert "\n" not in str(error)
    else:
        assert all(isinstance(e({"w": np.float64(2)}), float) for e in (expression, expression.derivative("w")))
