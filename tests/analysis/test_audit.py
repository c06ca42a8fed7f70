"""`why` on random runs, across every cost, optimizer and batch size. The benchmarks have a larger audit."""

import pytest
from audit import SETUPS, audit


@pytest.mark.parametrize("part", range(2))
def test_no_statement_is_wrong_and_silence_is_rare(tmp_path, part):
    wrong, counts = audit(range(part, len(SETUPS), 2), tmp_path, patience=60_000)
    assert wrong == []
    assert counts["cured"] >= 0.95 * counts["misbehaving"] > 20
    assert counts["forecast"] >= 0.8 * counts["converging"] > 0
