"""Each scenario runs twice in one child, and must print what it prints under plain Python."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

import gdtui

TWICE = """
import pathlib, sys
from gdtui.scripts.recorder import scratch
scratch.install(sys.argv[2])
for run in range(2):
    scratch.reset()
    exec(sys.argv[1], {})
"""
START = "import glob, os, shutil, tempfile\nfrom pathlib import Path\n"
END = """
for folder, folders, files in sorted(os.walk('.')):
    print(folder, sorted(folders), [(name, os.path.getsize(os.path.join(folder, name))) for name in sorted(files)])
print(sorted(glob.glob('**/*.txt', recursive=True)), sorted(map(str, Path().rglob('*'))), sorted(os.listdir()))
"""
SCENARIOS = {
    "write": """
with open('a.txt', 'a') as file: file.write('more')
with open('data/b.txt', 'r+') as file: file.write('X')
Path('new.txt').write_text('new'); Path('empty').touch(); os.chmod('a.txt', 0o600)
os.close(os.open('data/deep/c.txt', os.O_WRONLY | os.O_TRUNC))
print(Path('a.txt').read_text(), Path('data/b.txt').read_text(), Path('new.txt').exists())
""",
    "delete": """
os.remove('a.txt'); shutil.rmtree('data'); print(os.path.exists('data/b.txt'))
os.makedirs('data/deep'); Path('data/deep/d.txt').write_text('d')
""",
    "move": """
shutil.copytree('data', 'copy'); os.rename('data', 'moved'); shutil.move('a.txt', 'moved')
shutil.copy2('copy/b.txt', 'a.txt'); Path('copy/deep/c.txt').replace('moved/b.txt')
""",
    "errors": """
for wrong in (
    lambda: open('no/x', 'w'), lambda: open('a.txt', 'x'), lambda: os.mkdir('data'), lambda: os.rmdir('data'),
    lambda: os.remove('no'), lambda: open('data', 'w'), lambda: os.rename('no', 'x'), lambda: open('no'),
    lambda: os.makedirs(''), lambda: os.listdir('no'),
):
    try: wrong()
    except OSError as error: print(type(error))
""",
    "chdir": """
os.mkdir('out'); os.chdir('out'); Path('x.txt').write_text(Path('../a.txt').read_text())
Path('../a.txt').write_text('changed'); print(Path.cwd().name, Path.cwd().parent.name)
""",
    "links": """
os.symlink(os.path.abspath('a.txt'), 'link'); Path('link').write_text('through'); print(Path('a.txt').read_text())
os.link('data/b.txt', 'hard'); Path('hard').write_text('both')
""",
    "temporary": """
import io
with tempfile.TemporaryDirectory() as folder, tempfile.NamedTemporaryFile() as file, tempfile.TemporaryFile():
    Path(folder, 'x').write_text('real')
    with io.FileIO(folder + '/x') as unpatched, io.FileIO(file.name): print(unpatched.read())
    os.replace(folder + '/x', 'a.txt')
with tempfile.NamedTemporaryFile(dir='.', delete=False) as file: file.write(b'near')
os.replace(file.name, 'data/b.txt'); print(os.path.exists(folder))
with open(os.devnull, 'w') as file: file.write('gone')
""",
    "standard library": """
import bz2, logging, sqlite3, zipfile
logging.FileHandler('a.txt', 'w').close()
with bz2.open('x.bz2', 'wb') as file: file.write(b'x')
with zipfile.ZipFile('x.zip', 'w') as file: file.write('data/b.txt')
db = sqlite3.connect('x.db'); db.execute('create table t (x)'); db.commit(); db.close()
""",
    "numpy and pandas": """
import numpy as np, pandas as pd
np.save('w', [1.0]); np.savetxt('a.txt', [2.0]); np.ones(2).tofile('raw')
table = pd.DataFrame({'x': [1]}); table.to_csv('data/t.csv'); table.to_parquet('t.parquet')
table.to_feather('t.feather'); table.to_orc('t.orc'); print(pd.read_feather('t.feather'), pd.read_orc('t.orc'))
print(np.load('w.npy'), np.loadtxt('a.txt'), pd.read_csv('data/t.csv'), pd.read_parquet('t.parquet'))
""",
}


def python(folder, *arguments):
    environment = {**os.environ, "PYTHONPATH": str(Path(gdtui.__file__).parents[1])}
    command = [sys.executable, "-c", *arguments]
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, timeout=60)
    assert done.returncode == 0, done.stderr
    return done.stdout


def contents(folder):
    return {path: (path.stat().st_mode, path.stat().st_mtime_ns, path.stat().st_size) for path in folder.rglob("*")}


@pytest.fixture
def project(tmp_path):
    (tmp_path / "project/data/deep").mkdir(parents=True)
    for name in ("a.txt", "data/b.txt", "data/deep/c.txt"):
        (tmp_path / "project" / name).write_text(name)
    return tmp_path / "project"


@pytest.mark.parametrize("name", SCENARIOS)
def test_same_as_plain_python_and_nothing_changes(project, tmp_path, name):
    script = START + SCENARIOS[name] + END
    before = contents(project)
    printed = python(project, TWICE, script, tmp_path / "scratch")
    assert contents(project) == before
    assert printed == 2 * python(project, script)


def test_reading_makes_no_folder(project, tmp_path):
    python(project, TWICE, START + "Path('a.txt').read_text()" + END, tmp_path / "scratch")
    assert not (tmp_path / "scratch").exists()
