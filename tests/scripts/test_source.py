import ast
import json

import pytest

from gdtui.scripts.recorder.source import Unreadable, read


@pytest.fixture
def notebook(tmp_path):
    def make(*cells, **metadata):
        path = tmp_path / "book.ipynb"
        code = [{"cell_type": "code", "source": cell.splitlines(keepends=True)} for cell in cells]
        path.write_text(json.dumps({"cells": code, "metadata": metadata}))
        return read(str(path))

    return make


def run(source):
    names = {"get_ipython": list}
    exec(compile(source.tree, source.path, "exec"), names)
    return names


@pytest.mark.parametrize("content", [b"# coding: latin-1\r\nx = '\xe9'\r\n", "\ufeff\nx = 'é'".encode()])
def test_encodings(tmp_path, content):
    (tmp_path / "train.py").write_bytes(content)
    source = read(str(tmp_path / "train.py"))
    assert run(source)["x"] == "é"
    assert source.text.split("\n")[1] == "x = 'é'"
    assert source.where(2) == "train.py, line 2"


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.py", b"x = 1\ny = = 2", "a.py, line 2: syntax error"),
        ("a.py", b"return 1", "line 1: syntax error"),
        ("a.py", b"x = 1\0", "null bytes"),
        ("a.py", b"x = 1\nprint 'cost', x", "line 2: this looks like Python 2"),
        ("a.py", b"try: pass\nexcept ValueError, e: raise E, 'no'", "Python 2"),
        ("a.py", b"x = '\xe9'", "cannot read a.py as text"),
        ("a.py", None, "cannot read"),
        ("a.ipynb", b"x = 1", "not a Jupyter notebook"),
        ("a.ipynb", b"[1]", "not a Jupyter notebook"),
    ],
)
def test_unreadable(tmp_path, name, content, message):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    with pytest.raises(Unreadable, match=message):
        read(str(tmp_path / name))


def test_magics(notebook):
    source = notebook(
        "%matplotlib inline\n!echo it's \\\n  (long\nlen?\nfiles = !ls\nhere = %pwd\npip install numpy",
        "%%time\na = 1\nif a:\n    !ls\n    %time b = a + 1\nc = %time b + 1",
        "%%capture out\nd = (7\n% 4\n!= 0)\ne = '''\n!kept\n'''",
        "  f = 1\n  f += 1",
        "from __future__ import annotations\ng: unknown = 1",
    )
    assert source.skipped == []
    assert [run(source)[name] for name in "abcdefg"] == [1, 2, 3, True, "\n!kept\n", 2, 1]
    total = next(node for node in ast.walk(source.tree) if ast.unparse(node) == "b = a + 1")
    assert ast.get_source_segment(source.text, total) == "b = a + 1"
    assert source.where(total.lineno) == "book.ipynb, cell 2, line 5"


def test_skipped_cells(notebook):
    source = notebook("%%bash\nx=2", "y = = 1", "print 'old'", "x = 1\nprint(x)")
    assert run(source)["x"] == 1
    assert [note.split(":")[0] for note in source.skipped] == [
        "book.ipynb, cell 1",
        "book.ipynb, cell 2, line 1",
        "book.ipynb, cell 3, line 1",
    ]


def test_notebooks_not_in_python_3(notebook):
    with pytest.raises(Unreadable, match="cell 2, line 1: this looks like Python 2"):
        notebook("x = 1", "print x", kernelspec={"name": "python2"})
    with pytest.raises(Unreadable, match="in R, not Python"):
        notebook("x <- 1", kernelspec={"language": "R"})


def test_format_3(tmp_path):
    cells = [{"cell_type": "heading", "source": ["Title"]}, {"cell_type": "code", "input": ["x = 1"]}]
    (tmp_path / "old.ipynb").write_text(json.dumps({"worksheets": [{"cells": cells}]}))
    source = read(str(tmp_path / "old.ipynb"))
    assert source.where(source.tree.body[0].lineno) == "old.ipynb, cell 2, line 1"
