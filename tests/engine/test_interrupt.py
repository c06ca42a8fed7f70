import threading

import numpy as np
import pytest

from gdtui import Debugger
from gdtui.engine.interrupt import Interrupt, Interrupted, patiently


def test_a_wait_for_a_library_ends_while_its_call_goes_on():
    interrupt, may_end = Interrupt(), threading.Event()

    def work():
        interrupt.set()
        may_end.wait(60)

    with interrupt.listening(), pytest.raises(Interrupted):
        patiently(work)
    may_end.set()


def test_a_patient_call_gives_its_result_or_its_error():
    assert patiently(divmod, 7, 2) == (3, 1)
    with pytest.raises(ZeroDivisionError):
        patiently(divmod, 7, 0)


@pytest.mark.parametrize("line", ["set l2 0.1", "scale on", "set degree 2"])
def test_an_interrupted_edit_changes_nothing(csv, monkeypatch, line):
    x = np.random.default_rng(0).normal(size=(4, 30))
    debugger, twin = (Debugger(csv(a=x[0], b=x[1], c=x[2], y=x[3]), l2=0.01) for _ in range(2))
    before = debugger.execute("step 3").plain

    def interrupt_now():
        debugger.descent.interrupt.set()
        raise Interrupted

    with monkeypatch.context() as patch:
        patch.setattr("gdtui.engine.models.bowl.check_current", interrupt_now)
        assert "nterrupted" in debugger.execute(line).message
    assert (debugger.execute("state").plain["w"], len(debugger.descent.runs)) == (before["w"], 1)
    twin.execute("step 3")
    assert debugger.execute(line).plain == twin.execute(line).plain
