import builtins
import os
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import settings

from gdtui import Debugger

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def private_surroundings(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state")))
    for name in ("NO_COLOR", "TEXTUAL_THEME", "COLUMNS", "LINES", "LC_ALL"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("LANG", "C.UTF-8")


@pytest.fixture
def table():
    """Three uneven, correlated features, a target, and a class that no line separates."""
    rng = np.random.default_rng(1)
    x = rng.normal(size=(60, 3)) @ [[1, 0.4, 0], [0, 2, 0.3], [0, 0, 0.5]] + [0.5, -1, 0]
    y = x @ [2, -1, 0.1] + 3 + rng.normal(size=60)
    return x, y, 1.0 * (y + 2 * rng.normal(size=60) > 5)


@pytest.fixture
def script():
    """Run commands on a source or a debugger, and return the last one's JSON."""

    def run(source, *lines, **setup):
        debugger = source if isinstance(source, Debugger) else Debugger(source, **setup)
        return [debugger.execute(line) for line in lines][-1].plain

    return run


@pytest.fixture
def csv(tmp_path):
    def write(name="own.csv", **columns):
        rows = [",".join(columns), *(",".join(map(str, row)) for row in zip(*columns.values(), strict=True))]
        (tmp_path / name).write_text("\n".join(rows) + "\n")
        return str(tmp_path / name)

    return write


@pytest.fixture
def gdtui(tmp_path):
    """Run the real program."""

    def run(*arguments, stdin=""):
        command = [sys.executable, "-m", "gdtui", *map(str, arguments)]
        return subprocess.run(command, input=stdin, capture_output=True, text=True, cwd=tmp_path, timeout=120)

    return run


@pytest.fixture
def windows(monkeypatch):
    """Windows' rule that a file which is open can be neither renamed nor deleted."""
    opened, real_open = [], builtins.open

    def remembering(*arguments, **options):
        opened.append(real_open(*arguments, **options))
        return opened[-1]

    def refusing(action):
        def act(*paths, **options):
            busy = {os.path.realpath(file.name) for file in opened if not (file.closed or isinstance(file.name, int))}
            if busy & set(map(os.path.realpath, paths)):
                raise PermissionError(13, "The file is being used by another process")
            return action(*paths, **options)

        return act

    monkeypatch.setattr(builtins, "open", remembering)
    for name in ("replace", "rename", "unlink"):
        monkeypatch.setattr(os, name, refusing(getattr(os, name)))
