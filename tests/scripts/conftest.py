import pytest

from gdtui import Debugger


@pytest.fixture
def opened(tmp_path):
    def open_(text, **options):
        (tmp_path / "train.py").write_text(text)
        return Debugger(tmp_path / "train.py", **options)

    return open_
