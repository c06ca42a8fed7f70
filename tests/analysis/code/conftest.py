from textwrap import dedent

import pytest


@pytest.fixture
def write(tmp_path):
    def write(text, name="mine.py"):
        path = tmp_path / name
        path.write_text("import numpy as np\n" + dedent(text) if name.endswith(".py") else text)
        return str(path)

    return write
