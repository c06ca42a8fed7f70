import pytest

from gdtui import Debugger, InputError
from gdtui.errors import unknown

NAMES = ["alpha", "batch-size", "momentum", "optimizer", "scale", "seed", "start-w", "start-b", "cost", "bias"]


@pytest.mark.parametrize(
    ("typed", "meant"),
    [("alhpa", "alpha"), ("Optimiser", "optimizer"), ("batch", "batch-size"), ("sede", "seed"), ("costs", "cost")],
)
def test_a_slip_is_put_right(typed, meant):
    assert str(unknown("setting", typed, NAMES)).endswith(f"did you mean '{meant}'?")


@pytest.mark.parametrize("typed", ["validation", "dropout", "epochs"])
def test_another_word_is_not_taken_for_a_slip(typed):
    assert str(unknown("setting", typed, NAMES)).endswith(f"choose from {', '.join(NAMES)}")


def test_no_far_fetched_setting_or_option_is_offered(gdtui):
    with pytest.raises(InputError, match="choose from"):
        Debugger().execute("set dropout 0.5")
    assert "did you mean" not in gdtui("run", "--dropout", "0.5").stderr.lower()
    assert "--validation" in gdtui("run", "--validaton", "0.5").stderr
