import pytest

from gdtui.errors import InputError
from gdtui.tables.reader import read_table
from gdtui.tables.table import Source


@pytest.fixture
def read(tmp_path):
    """Save text or bytes as a file, and read it with these options."""

    def read(content, progress=None, **options):
        path = tmp_path / "table.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(Source(str(path), **options), progress)

    return read


@pytest.fixture
def refusal(read):
    """The one printable line with which a file is refused."""

    def refusal(content, **options):
        with pytest.raises(InputError) as caught:
            read(content, **options)
        assert str(caught.value).isprintable()
        return str(caught.value)

    return refusal
