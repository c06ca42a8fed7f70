"""The engine's threads and numba's cache, each in a process of its own."""

import os
import subprocess
import sys

import pytest

LONG_RUN = """
import numpy as np
from gdtui import Descent
x = np.random.default_rng(0).normal(size=(500, 2))
descent = Descent(x, x @ [1, 2], batch_size=1)
print(descent.step(400_000).w)
"""
FORKED = """
import multiprocessing
def child(_):
    return descent.step(400_000).w, Descent(x, x @ [1, 2], batch_size=1).step(800_000).w
with multiprocessing.get_context("fork").Pool(1) as pool:
    print(pool.map_async(child, [0]).get(60) == [child(0)])
"""


def python(code, **environment):
    command = [sys.executable, "-c", code]
    return subprocess.run(command, env=os.environ | environment, capture_output=True, text=True, check=True).stdout


@pytest.mark.skipif(not hasattr(os, "fork"), reason="there is no fork here")
def test_a_forked_child_can_go_on_with_a_batch_run_and_start_its_own():
    assert python(LONG_RUN + FORKED).endswith("True\n")


def test_a_damaged_cache_is_compiled_again(tmp_path):
    expected = python(LONG_RUN, NUMBA_CACHE_DIR=str(tmp_path))
    [index], [code] = tmp_path.rglob("*descend*.nbi"), tmp_path.rglob("*evaluate*.nbc")
    index.write_bytes(b"")
    code.write_bytes(code.read_bytes()[:1000])
    assert python(LONG_RUN, NUMBA_CACHE_DIR=str(tmp_path)) == expected
    assert index.stat().st_size > 0 and code.stat().st_size > 1000
